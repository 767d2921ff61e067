"""Which checkpoints there are, and what their cards say. Nothing here imports torch."""

import json
import os
from pathlib import Path

from safetensors import SafetensorError, safe_open

from igpl_engine.data.old_memory import CARD_KEY
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import ARCHITECTURES, FORMAT_VERSION, Card
from igpl_engine.networks.upgrades import upgraded_card
from igpl_engine.runtime import paths

SUFFIX = ".safetensors"


def trained_models_dir() -> Path:
    return paths.home() / "models"


def list_models(folder: Path | None = None) -> dict[str, Path]:
    """The shipped models and then those trained into `folder`, by name."""
    shipped = {name: paths.site_dir() / "models" / f"{name}{SUFFIX}" for name in ARCHITECTURES}
    trained = sorted((folder or trained_models_dir()).glob(f"*{SUFFIX}"))
    return shipped | {path.stem: path for path in trained if path.stem not in shipped}


def find_model(name: str | os.PathLike[str]) -> Path:
    known = list_models()
    path = known[name] if isinstance(name, str) and name in known else Path(name).expanduser()
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        raise IgplError(
            f"There is no model {str(name)!r}. Choose {', '.join(known)}, or give a checkpoint's path."
        )
    return path


def read_card(path: Path) -> Card:
    try:
        with safe_open(path, "numpy") as file:
            fields = json.loads(file.metadata()[CARD_KEY])
        if fields["format_version"] <= FORMAT_VERSION:
            return Card(**upgraded_card(fields))
    except (SafetensorError, IgplError, OSError, ValueError, KeyError, TypeError):
        raise damaged(path) from None
    raise IgplError(f"{path.name} was saved by a newer IGPL Explorer. Upgrade to open it.")


def damaged(path: Path) -> IgplError:
    return IgplError(
        f"{path.name} is damaged or is not an IGPL Explorer checkpoint. Copy it afresh, or train it again."
    )

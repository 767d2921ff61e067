"""Adding, renaming and deleting the user's own models. Nothing here imports torch."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock

from igpl_engine.arguments import public
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.networks.library import SUFFIX, list_models, trained_models_dir
from igpl_engine.runtime.writing import move

_NAME = re.compile(r"[^\W_](?:[\w .+-]{0,58}[\w+])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


def add_model(save: Callable[[Path], object], stem: str, folder: Path | None = None) -> Path:
    """Have `save` write a checkpoint under the first free name of stem-1, stem-2 and so on."""
    with _changing(folder) as place:
        paths = (place / f"{stem}-{number}{SUFFIX}" for number in count(1))
        save(path := next(path for path in paths if not path.exists()))
    return path


@public
def delete_model(name: str, folder: Path | None = None) -> None:
    """Delete one that was trained into `folder`, even if it is damaged."""
    with _changing(folder) as place:
        _own(name, place).unlink()


@public
def rename_model(name: str, new_name: str, folder: Path | None = None) -> str:
    """Rename one that was trained into `folder`, and give the name that it now has. Nothing is replaced."""
    new_name = new_name.strip()
    if not _NAME.fullmatch(new_name) or _WINDOWS_DEVICE.fullmatch(new_name):
        raise IgplError(
            f"{new_name!r} cannot be a model's name. Use up to 60 letters, digits, spaces and . + - _, "
            "and start with a letter or a digit."
        )
    with _changing(folder) as place:
        path = _own(name, place)
        taken = [*(other for other in list_models(place) if other != name), *ARCHITECTURES.values()]
        if new_name.casefold() in map(str.casefold, taken):  # some disks ignore case
            raise IgplError(f"There is a model named {new_name!r} already. Choose another name.")
        move(path, place / f"{new_name}{SUFFIX}")
    return new_name


def _own(name: str, folder: Path) -> Path:
    if name in ARCHITECTURES:
        raise IgplError(f"{name} comes with IGPL Explorer. Only models that you trained can be changed.")
    own = {other: path for other, path in list_models(folder).items() if other not in ARCHITECTURES}
    if name not in own:
        choice = f"Choose {', '.join(own)}." if own else "There are none."
        raise IgplError(f"You have no trained model {name!r}. {choice}")
    return own[name]


@contextmanager
def _changing(folder: Path | None) -> Iterator[Path]:
    folder = folder or trained_models_dir()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            yield folder
    except OSError as error:
        raise IgplError(f"Cannot change the models in {folder}: {error.strerror or error}.") from error

"""Where the product reads and writes. Nothing is ever written into the checkout."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).resolve().parents[1]


def home() -> Path:
    """The folder of profiles, trained models, the user's own tables and caches."""
    return Path(os.environ.get("IGPL_HOME") or user_data_path("igpl")).expanduser()


def data_dir() -> Path:
    """The folder where named data sets are looked for and downloaded to."""
    return Path(os.environ.get("IGPL_DATA_DIR") or user_data_path("igpl") / "datasets").expanduser()


def site_dir() -> Path:
    """The folder of `app.py`, `pages/` and `models/`: inside an installed package, or the checkout."""
    installed = _PACKAGE / "site"
    return installed if (installed / "pages").is_dir() else _PACKAGE.parent

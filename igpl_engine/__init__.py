"""Inductive recommendation: a graph neural network rates a pair from the subgraph around it."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from igpl_engine.errors import IgplError as IgplError
from igpl_engine.errors import UnknownItemsWarning as UnknownItemsWarning

__version__ = "0.3.0"

# torch's threads would spin while they wait for each other, and on a busy machine take the core from the one
# that they wait for. OpenMP reads this when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# NumPy's would spin for a tenth of a second after each product. This is 2^18 cycles instead.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")

if TYPE_CHECKING:
    from igpl_engine.core.dataset import Dataset as Dataset
    from igpl_engine.data.loading import load_dataset as load_dataset
    from igpl_engine.data.saved_tables.additions import add_ratings as add_ratings
    from igpl_engine.data.saved_tables.catalogue import load_catalogue as load_catalogue
    from igpl_engine.evaluation.evaluate import evaluate as evaluate
    from igpl_engine.networks.checkpoint import load_model as load_model
    from igpl_engine.networks.model import Model as Model
    from igpl_engine.networks.own.data import SubgraphDataset as SubgraphDataset
    from igpl_engine.profiles.importing import read_profile as read_profile
    from igpl_engine.profiles.profile import Profile as Profile
    from igpl_engine.recommend.activity import Activity as Activity
    from igpl_engine.recommend.filters import Filters as Filters
    from igpl_engine.recommend.recommender import Recommender as Recommender
    from igpl_engine.signals.signal import Signal as Signal
    from igpl_engine.training.loop import train as train

# Imported on first use, so that `igpl --help` and the data readers never wait for torch.
_MODULES = {
    "add_ratings": "data.saved_tables.additions",
    "Dataset": "core.dataset",
    "load_catalogue": "data.saved_tables.catalogue",
    "load_dataset": "data.loading",
    "Profile": "profiles.profile",
    "read_profile": "profiles.importing",
    "load_model": "networks.checkpoint",
    "Model": "networks.model",
    "SubgraphDataset": "networks.own.data",
    "evaluate": "evaluation.evaluate",
    "Activity": "recommend.activity",
    "Filters": "recommend.filters",
    "Recommender": "recommend.recommender",
    "Signal": "signals.signal",
    "train": "training.loop",
}

__all__ = ["IgplError", "UnknownItemsWarning"]
__all__ += _MODULES


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)

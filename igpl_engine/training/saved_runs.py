"""Where the command and the app keep a run until it ends, and its model after. Nothing here imports torch."""

import hashlib
import json
from pathlib import Path

from igpl_engine.core.dataset import Dataset
from igpl_engine.data.library import usable_name
from igpl_engine.datasets.named import NAMED
from igpl_engine.networks.design import Card
from igpl_engine.training.recipe import Recipe


def saved_run(folder: Path, recipe: Recipe, dataset: Dataset, start: Card | None) -> Path:
    """Named after all that decides the run, so the same training finds it and no other does."""
    parts = recipe.model_dump(), dataset.fingerprint, repr(dataset.scale), start and start.weights_hash
    return folder / f"{hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]}.training"


def finished_run(run: Path) -> Path:
    """Where the run's model waits if it could not be saved."""
    return run.with_name(f"{run.name}.finished")


def model_stem(recipe: Recipe, dataset: Dataset) -> str:
    """A new model's name, before its number."""
    data = dataset.name if dataset.name in NAMED else usable_name(dataset.name).replace(" ", "-")
    return f"{recipe.architecture}-{data}"

"""Trained models kept by recipe and training data, so that experiments never train the same thing twice."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from filelock import BaseFileLock, FileLock

from igpl_engine import paths
from igpl_engine.core.columns import GENRES
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.experiments.recipes import describe
from igpl_engine.networks.checkpoint import load_model
from igpl_engine.networks.library import SUFFIX
from igpl_engine.networks.model import Model
from igpl_engine.training.loop import train
from igpl_engine.training.recipe import Recipe


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def data_hash(dataset: Dataset, genres: bool) -> str:
    """Of all that a network sees of a data set, which never includes its test split."""
    scale = [float(value or 0) for value in astuple(dataset.scale)]
    return digest(dataset.fingerprint, scale, dataset.items[GENRES].tolist() if genres else None)


def claim(path: Path) -> BaseFileLock:
    """The right to write a file. Entering raises Timeout at once if another process has it."""
    return FileLock(_cache() / "locks" / digest(str(path.resolve())), blocking=False)


def trained(dataset: Dataset, recipe: Recipe, device: str, on_step: Callable[[float], None]) -> Model:
    """The kept model, or else a new one, trained on from where an earlier attempt stopped."""
    name = f"{recipe.architecture}.{digest(describe(recipe), data_hash(dataset, recipe.genres))}"
    path = _cache() / f"{name}{SUFFIX}"
    with suppress(IgplError):  # missing or damaged
        return load_model(path)
    with claim(path):
        with suppress(IgplError):  # another process may just have finished it
            return load_model(path)
        model = train(
            dataset.with_split(dataset.arrays),
            recipe=recipe,
            device=device,
            on_progress=lambda progress: on_step(progress.fraction),
            resume=_cache() / f"{recipe.architecture}.{digest(name, recipe.model_dump())}.unfinished",
        )
        model.save(path)
    return model


def _cache() -> Path:
    return paths.home() / "cache" / "experiments"

"""Trained models kept by recipe and training data, so that the same thing is never trained twice."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from filelock import BaseFileLock, FileLock

from igpl_engine.core.columns import GENRES, ITEM, TITLE
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.methods.method import Method
from igpl_engine.methods.probe import agree, probe
from igpl_engine.networks.library import SUFFIX
from igpl_engine.runtime import paths
from igpl_engine.runtime.writing import write_whole
from igpl_engine.training.keeping import finished_run

if TYPE_CHECKING:
    from igpl_engine.networks.model import Model


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def data_hash(dataset: Dataset, method: Method) -> str:
    """Of all that the method sees of a data set, which never includes its test split."""
    scale = [float(value or 0) for value in astuple(dataset.scale)]
    genres = dataset.items[GENRES].tolist() if method.recipe.get("genres") else None
    context = [_context_hash(dataset)] if method.reads_context or method.recipe.get("features") else []
    return digest(dataset.fingerprint, scale, genres, *context)


def claim(path: Path) -> BaseFileLock:
    """The right to write a file. Entering raises Timeout at once if another process has it."""
    return FileLock(_cache() / "locks" / digest(str(path.resolve())), blocking=False)


def kept_model(method: Method, train: Callable[..., "Model"]) -> "Model":
    """The model kept for this method and its data, unless the method has changed since.

    Else `train` makes one. It takes `resume` and `keep` as `igpl.train` does.
    """
    from igpl_engine.networks.checkpoint import load_model

    name = f"{method.name}.{digest(method.recipe, data_hash(method.dataset, method))}"
    path, stamp, unfinished = (_cache() / f"{name}{end}" for end in (SUFFIX, ".probe.json", ".unfinished"))
    behaviour = [value for output in sorted(method.outputs) for value in probe(method, output)]

    def is_current() -> bool:
        with suppress(OSError, ValueError, TypeError):
            return agree(json.loads(stamp.read_bytes()), behaviour)
        return False

    if is_current():
        with suppress(IgplError):  # missing or damaged
            return load_model(path)
    with claim(path):
        if not is_current():
            path.unlink(missing_ok=True)
            unfinished.unlink(missing_ok=True)
            finished_run(unfinished).unlink(missing_ok=True)
            write_whole(stamp, json.dumps(behaviour).encode())
        with suppress(IgplError):  # another process may just have finished it
            return load_model(path)
        return train(resume=unfinished, keep=lambda model: model.save(path))


def _context_hash(dataset: Dataset) -> str:
    columns = dataset.items.drop(columns=[ITEM, TITLE]).astype("str")
    hashed = hashlib.sha256(pd.util.hash_pandas_object(columns, index=False).to_numpy().tobytes())
    for column in (dataset.arrays.timestamps, dataset.arrays.weights):
        hashed.update(b"-" if column is None else column.tobytes())
    return f"{hashed.hexdigest()} {dataset.times_are_order}"


def _cache() -> Path:
    return paths.home() / "cache" / "experiments"

"""Trained models kept by recipe and training data, so that the same thing is never trained twice."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import BaseFileLock, FileLock

from igpl_engine.core.columns import GENRES
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.experiments import hooks
from igpl_engine.experiments.probe import agree, probe
from igpl_engine.methods.method import Method
from igpl_engine.methods.networks import NetworkMethod
from igpl_engine.networks.library import SUFFIX
from igpl_engine.runtime import paths
from igpl_engine.runtime.writing import write_whole
from igpl_engine.training.saved_runs import finished_run

if TYPE_CHECKING:
    from igpl_engine.networks.model import Model


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def data_hash(dataset: Dataset, method: Method, output: str) -> str:
    """Of all that these results owe to a data set, which never includes its test split."""
    scale = [float(value or 0) for value in astuple(dataset.scale)]
    genres = dataset.items[GENRES].tolist() if hooks.recipe(method, output).get("genres") else None
    context = [dataset.content_hash] if hooks.reads_context(method, output) else []
    return digest(dataset.fingerprint, scale, genres, *context)


def claim(path: Path) -> BaseFileLock:
    """The right to write a file. Entering raises Timeout at once if another process has it."""
    return FileLock(_cache() / "locks" / digest(str(path.resolve())), blocking=False)


def kept_model(output: str, method: NetworkMethod, train: Callable[..., "Model"]) -> "Model":
    """The model kept for this method and its data, unless the method has changed since.

    Else `train` makes one. It takes `resume` and `keep` as `igpl.train` does.
    """
    from igpl_engine.networks.checkpoint import load_model

    key = digest(output, hooks.recipe(method, output), method.has_test, method.dataset.content_hash)
    name = f"{method.name}.{key}"
    path, stamp, unfinished = (_cache() / f"{name}{end}" for end in (SUFFIX, ".probe.json", ".unfinished"))
    behaviour = probe(method, output)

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


def _cache() -> Path:
    return paths.home() / "cache" / "experiments"

"""Data sets and recommenders, loaded once and shared. None of them is ever changed."""

import gc
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock, Thread
from typing import TYPE_CHECKING

import streamlit as st

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.prepared import derived
from igpl_engine.data.library import Library
from igpl_engine.datasets.named import FilmSources, load_films, load_named

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

_DATA_SETS, _RECOMMENDERS = 6, 6  # the second for each data set
_starting = Lock()
_has_gpu: Future[bool] = Future()  # only torch can tell, so it is known once a first model has loaded


class Loading(Future["Recommender"]):
    signals: float | None = None  # how far the data set's signals are, while they are first worked out

    def report(self, done: int, total: int) -> None:
        self.signals = done / total


@st.cache_resource(max_entries=_DATA_SETS, show_spinner="Loading the data set…")
def named_dataset(name: str) -> Dataset:
    return load_named(name)


@st.cache_resource(max_entries=2, show_spinner="Loading the films…")
def films(sources: FilmSources) -> Dataset:
    return load_films(sources)


def saved_table(root: Path, name: str, revision: str) -> Dataset:
    """Only a table's latest revision is kept. An earlier one goes, with all that was worked out from it."""
    latest = _latest(root, name)
    with latest.lock:
        if latest.dataset is None or latest.revision != revision:
            with st.spinner("Loading your table…"):
                if latest.dataset is not None:
                    latest.dataset = None
                    gc.collect()  # a data set and its recommenders refer to each other
                latest.dataset, latest.revision = Library(root).open(name), revision
        return latest.dataset


@dataclass
class _Latest:
    dataset: Dataset | None = None
    revision: str = ""
    lock: Lock = field(default_factory=Lock)


@st.cache_resource(max_entries=_DATA_SETS, show_spinner=False)
def _latest(root: Path, name: str) -> _Latest:
    return _Latest()


def devices(chosen: str | None) -> dict[str, str]:
    """The devices on offer, with their labels. A GPU that was chosen stays unless it is known to be gone."""
    is_offered = _has_gpu.result() if _has_gpu.done() else chosen == "cuda"
    return {"auto": "Automatic", "cpu": "CPU"} | ({"cuda": "GPU"} if is_offered else {})


def recommender_soon(dataset: Dataset, checkpoint: Path, device: str) -> Loading:
    """Start loading in the background, unless that has begun already."""
    changed = checkpoint.stat().st_mtime_ns if checkpoint.exists() else 0
    with _starting:
        return _starter(dataset)(checkpoint, changed, device)


@derived
def _starter(dataset: Dataset) -> Callable[[Path, int, str], Loading]:
    return lru_cache(_RECOMMENDERS)(partial(_start, dataset))


def _start(dataset: Dataset, checkpoint: Path, changed: int, device: str) -> Loading:
    """On a daemon thread, so that Ctrl-C does not wait for the compiler."""
    loading = Loading()

    def run() -> None:
        try:
            loading.set_result(_warmed(dataset, checkpoint, device, loading))
        except Exception as error:
            loading.set_exception(error)
        _look_for_gpu()

    Thread(target=run, name="loading", daemon=True).start()
    return loading


def _look_for_gpu() -> bool:
    from igpl_engine.runtime.devices import visible_gpus

    with suppress(InvalidStateError):
        _has_gpu.set_result(bool(visible_gpus()))
    return _has_gpu.result()


def _warmed(dataset: Dataset, checkpoint: Path, device: str, loading: Loading) -> "Recommender":
    """A recommender that has made one list, so that its kernels are compiled before the first click."""
    from igpl_engine.films.series import series_of
    from igpl_engine.graph.events import events_of
    from igpl_engine.graph.rating_graph import graph_of
    from igpl_engine.runtime.precompile import compile_ahead

    compile_ahead()
    # The graph is built by kernels, which leave the interpreter free for the imports and the series.
    events, building = events_of(dataset), Thread(target=graph_of, args=[dataset], daemon=True)
    building.start()
    from igpl_engine.networks.checkpoint import load_model
    from igpl_engine.recommend.recommender import Recommender

    series_of(dataset, events.item_counts)
    building.join()
    device = "auto" if device == "cuda" and not _look_for_gpu() else device
    recommender = Recommender(dataset, load_model(checkpoint), device, on_progress=loading.report).ready()
    loading.signals = None
    item = dataset.item_ids[dataset.arrays.items[0] if len(dataset.arrays) else 0]
    history = {item: dataset.scale.high} if dataset.has_ratings else [item]
    if recommender.model.card.ranks:
        recommender.recommend(history, 1)
    else:  # a whole list would take these networks too long
        recommender.score(history, dataset.item_ids[:1])
    return recommender

"""Data sets and recommenders, loaded once and shared. None of them is ever changed."""

import shutil
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock, Thread
from typing import TYPE_CHECKING

import streamlit as st

from igpl_engine.core.dataset import Dataset
from igpl_engine.data.library import Library
from igpl_engine.datasets.named import load_named

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

_DATA_SETS, _RECOMMENDERS = 6, 12
_starting = Lock()


@st.cache_resource(max_entries=_DATA_SETS, show_spinner="Loading the data set…")
def named_dataset(name: str) -> Dataset:
    return load_named(name)


@st.cache_resource(max_entries=_DATA_SETS, show_spinner="Loading your table…")
def saved_table(root: Path, name: str, revision: str) -> Dataset:
    return Library(root).open(name)


@cache
def devices() -> dict[str, str]:
    """The devices on offer, with their labels. Looking for the GPU's driver spares importing torch."""
    return {"auto": "Automatic", "cpu": "CPU"} | ({"cuda": "GPU"} if shutil.which("nvidia-smi") else {})


def recommender_soon(dataset: Dataset, checkpoint: Path, device: str) -> "Future[Recommender]":
    """Start loading in the background, unless that has begun already."""
    changed = checkpoint.stat().st_mtime_ns if checkpoint.exists() else 0
    with _starting:
        return _start(dataset, checkpoint, changed, device)


@lru_cache(_RECOMMENDERS)
def _start(dataset: Dataset, checkpoint: Path, changed: int, device: str) -> "Future[Recommender]":
    return _in_background(lambda: _warmed(dataset, checkpoint, device))


def _in_background(work: Callable[[], "Recommender"]) -> "Future[Recommender]":
    """On a daemon thread, so that Ctrl-C does not wait for the compiler."""
    future: Future[Recommender] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def _warmed(dataset: Dataset, checkpoint: Path, device: str) -> "Recommender":
    """A recommender that has made one list, so that its kernels are compiled before the first click."""
    from igpl_engine.networks.checkpoint import load_model
    from igpl_engine.recommend.recommender import Recommender

    recommender = Recommender(dataset, load_model(checkpoint), device)
    one_rating = {dataset.item_ids[dataset.arrays.items[0]]: dataset.scale.high}
    if recommender.model.card.ranks:
        recommender.recommend(one_rating, 1)
    else:  # a whole list would take these networks too long
        recommender.score(one_rating, dataset.item_ids[:1])
    return recommender

"""ML-1M's clicks: IGPL+ beside EASE and ALS, and with the shortcuts of large data forced on it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import igpl_engine as igpl
from benchmarks.timing import duration, median_seconds, rng, seconds, show
from igpl_engine.evaluation.cases import ListCases, list_cases
from igpl_engine.evaluation.tuning import with_settings
from igpl_engine.experiments import protocols
from igpl_engine.methods.als import Als
from igpl_engine.methods.matrices import history_matrix
from igpl_engine.methods.method import Method
from igpl_engine.methods.networks import Checkpoint
from igpl_engine.methods.registry import make_method
from igpl_engine.recommend.batch import recommend_all
from igpl_engine.signals.families import ease, walks
from igpl_engine.signals.signals import Signals, built_in
from igpl_engine.signals.store import Preparation

_NAME, _TOP = "ml-1m-clicks", 20
# As the clicks experiment chose them on a validation part.
_RIVALS: dict[str, dict[str, float]] = {"ease": {"penalty": 1000}, "als": {"confidence": 1.5, "penalty": 30}}
# ml-32m has this many ratings, and the items that EASE is fitted among hold about this share of them.
_LARGE, _HEAD_SHARE = 32_000_000, 0.85


def main() -> None:
    dataset = igpl.load_dataset(_NAME)
    igpl.Recommender(igpl.load_dataset()).recommend({"1": 5})  # loads the kernels
    show("ML-1M, every test user", ["Method", "NDCG@20", "Fitting", "One list"], _methods(dataset))
    show("ML-1M, as users call it", ["", "Time"], _calls())


def _methods(dataset: igpl.Dataset) -> Iterator[list[str]]:
    cases = list_cases(protocols.clicks(dataset))
    rivals = [with_settings(make_method(name), settings) for name, settings in _RIVALS.items()]
    methods: list[tuple[str, Callable[[igpl.Dataset], Method]]] = [
        ("IGPL+ as shipped", Checkpoint(ruled=False).fitted),
        ("The same, with the shortcuts of 32 million ratings", _with_shortcuts),
        *((one.label, one.fitted) for one in rivals),
    ]
    for label, fit in methods:
        began = perf_counter()
        fitted = fit(dataset.with_split(dataset.arrays))
        fitted.top(cases.queries[:1], cases.allowed)
        fitting = perf_counter() - began
        yield [label, _ndcg(fitted, cases), duration(fitting), _one_list(fitted, cases)]


def _with_shortcuts(dataset: igpl.Dataset) -> Method:
    """EASE covers, and a history's walk may visit, the same shares of the events as they do there."""
    counts = np.sort(np.bincount(dataset.arrays.items))[::-1]
    head = int(np.searchsorted(np.cumsum(counts), _HEAD_SHARE * counts.sum()))
    steps = walks.MOST_STEPS * len(dataset.arrays) // _LARGE
    with patch.object(ease, "HEAD", head), patch.object(walks, "MOST_STEPS", steps):
        Signals(dataset, built_in(), Preparation())
    return Checkpoint(ruled=False).fitted(dataset)


def _ndcg(fitted: Method, cases: ListCases) -> str:
    lists = [listed.items for listed in fitted.top(cases.queries, cases.allowed, _TOP)]
    return f"{cases.gains(lists).ndcg.value:.4f}"


def _one_list(fitted: Method, cases: ListCases) -> str:
    some = [[cases.queries[row]] for row in rng.choice(len(cases.queries), 200)]
    if not isinstance(fitted, Als):
        return duration(median_seconds(lambda query: fitted.top(query, cases.allowed), some))
    # At its best: implicit's own call, on a row that is made beforehand.
    rows = [sparse.csr_matrix(history_matrix(fitted.dataset, [query.history], "rating")) for (query,) in some]
    with threadpool_limits(1, "blas"):
        return duration(median_seconds(partial(fitted.model.recommend, 0, recalculate_user=True), rows))


def _calls() -> Iterator[list[str]]:
    for name in ("Ready the first time", "Ready from the cache"):
        dataset, began = igpl.load_dataset(_NAME), perf_counter()
        recommender = igpl.Recommender(dataset.with_split(dataset.arrays)).ready()
        yield [name, duration(perf_counter() - began)]
    users = rng.choice(dataset.user_ids, 200).tolist()
    yield ["`recommend`, for a user", duration(median_seconds(recommender.recommend, users))]
    with TemporaryDirectory() as folder:
        taken = seconds(recommend_all, recommender, Path(folder, "lists.parquet"))
    yield [
        "Every user's list, into a file",
        f"{duration(taken)}: {len(dataset.user_ids) / taken:,.0f} a second",
    ]

"""What the shortcuts cost in accuracy, beside two libraries that fold a new user in."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter

import numpy as np

import igpl_engine as igpl
from benchmarks.timing import duration, rng, show
from igpl_engine.evaluation.cases import list_cases
from igpl_engine.evaluation.tuning import best_settings, validation_cases, with_settings
from igpl_engine.experiments import protocols
from igpl_engine.experiments.plans import REVEALED
from igpl_engine.methods.networks import Checkpoint
from igpl_engine.methods.registry import make_method


def main() -> None:
    # The shipped model has met ml-latest-small's people, so only ML-100K's NDCG is fair to the others.
    for name, users in (("ml-100k", 100), ("ml-latest-small", 40)):
        split = protocols.without_fold(
            protocols.all_ratings(igpl.load_dataset(name)), int(rng.integers(5)), users
        )
        header = [
            "Method",
            *(f"NDCG@10, {words}" for words in REVEALED.values()),
            "Exact top 10 kept",
            "Time",
        ]
        show(f"Lists for {users} held-out users of {name}", header, _rows(split))


def _rows(fold: igpl.Dataset) -> Iterator[list[str]]:
    splits = [protocols.newcomers(fold, revealed) for revealed in REVEALED]
    known, columns = splits[0].known, [list_cases(split) for split in splits]
    validations = [validation_cases(split, 500) for split in splits]
    ours = {
        "IGPL+, every item": Checkpoint(exact=True, ruled=False),
        "IGPL+, shortlist": Checkpoint(ruled=False),
    }
    rivals = {method.label: method for method in map(make_method, ("als", "most-liked", "ease"))}
    exact: list[np.ndarray] = []
    for name, method in (ours | rivals).items():
        gains, made, times = [], [], []
        for cases, settings in zip(columns, best_settings(method, validations), strict=True):
            fitted, lists = with_settings(method, settings).fitted(known), []
            for query in cases.queries:
                began = perf_counter()
                lists.append(fitted.top([query], cases.allowed)[0].items)
                times.append(perf_counter() - began)
            made += lists
            gains.append(f"{cases.gains(lists).ndcg.value:.3f}")
        exact = exact or made
        kept = np.mean([np.isin(best, listed).mean() for best, listed in zip(exact, made, strict=True)])
        yield [name, *gains, f"{kept:.1%}" if name in ours else "–", duration(median(times))]

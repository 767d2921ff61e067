"""What the shortcuts cost in accuracy, beside two libraries that fold a new user in."""

from collections.abc import Iterator
from functools import partial
from statistics import median
from time import perf_counter

import numpy as np

import igpl_engine as igpl
from benchmarks.rivals import Als
from benchmarks.timing import duration, rng, show
from igpl_engine.core.dataset import RatingArrays
from igpl_engine.experiments import lists, splits
from igpl_engine.experiments.plans import REVEALED


def main() -> None:
    # The shipped model has met ml-latest-small's people, so only ML-100K's NDCG is fair to the others.
    for name, users in (("ml-100k", 100), ("ml-latest-small", 40)):
        split = splits.without_fold(splits.all_ratings(igpl.load_dataset(name)), int(rng.integers(5)), users)
        header = [
            "Method",
            *(f"NDCG@10, {words}" for words in REVEALED.values()),
            "Exact top 10 kept",
            "Time",
        ]
        show(f"Lists for {users} held-out users of {name}", header, _rows(split))


def _rows(split: igpl.Dataset) -> Iterator[list[str]]:
    assert split.test_arrays is not None
    known = split.with_split(split.arrays)
    people = {revealed: splits.newcomers(split.test_arrays, revealed) for revealed in REVEALED}
    default, tuned = igpl.Recommender(known), lists.tune_ease(known)
    ours: dict[str, lists.Lister] = {
        "IGPL+, every item": partial(_own_list, default, True),
        "IGPL+, shortlist": partial(_own_list, default, False),
        "IGPL+, among 100 neighbours": partial(_own_list, igpl.Recommender(known, neighbours=100), False),
    }
    rivals: dict[str, lists.Lister] = {"implicit ALS": Als(known), "Most liked": lists.most_liked(known)}
    methods = {name: dict.fromkeys(REVEALED, lister) for name, lister in (ours | rivals).items()}
    methods["EASE"] = {revealed: lists.Ease(known, *setting) for revealed, setting in tuned.items()}
    exact: list[np.ndarray] = []
    for name, listers in methods.items():
        gains, made, times = [], [], []
        for revealed, group in people.items():
            for person in group:
                began = perf_counter()
                made.append(listers[revealed](person.revealed))
                times.append(perf_counter() - began)
            gains.append(f"{lists.judge(made[-len(group) :], group, split)['ndcg']:.3f}")
        exact = exact or made
        kept = np.mean([np.isin(best, listed).mean() for best, listed in zip(exact, made, strict=True)])
        yield [name, *gains, f"{kept:.1%}" if name in ours else "–", duration(median(times))]


def _own_list(recommender: igpl.Recommender, exact: bool, revealed: RatingArrays) -> np.ndarray:
    ids = recommender.dataset.item_ids
    mine = dict(zip(ids.take(revealed.items), revealed.values.tolist(), strict=True))
    return ids.get_indexer(recommender.recommend(mine, exact=exact).item)

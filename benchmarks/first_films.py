"""Do the first films that we ask about give a better list than the best-known films do?

Held-out users answer from their real ratings. A film that they did not rate counts as "have not seen it",
which tells the model nothing. Every film that a user rated in answer, to either side, is left out of both of
their lists and of what those should find.
"""

from collections.abc import Iterator

import numpy as np

import igpl_engine as igpl
from benchmarks.timing import show
from igpl_engine.core.liking import is_liked
from igpl_engine.core.metrics import list_gains
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.recommend.first_to_rate import first_to_rate
from igpl_engine.recommend.rankers.base import Ranker

# The method was chosen on the bundled data's even users. These are odd ones, a quarter of all at a time.
_FOLDS = (slice(1, None, 4), slice(3, None, 4))
# The most films shown, and the most ratings given.
_PROTOCOLS = {"Five ratings, skipping the unseen": (120, 5), "Five films shown": (5, 5)}


def main() -> None:
    header = ["Data set", "Answers", "Users", "NDCG@10, best known", "NDCG@10, ours", "Difference"]
    rows = (row for name in ("bundled", "ml-100k") for row in _rows(igpl.load_dataset(name)))
    show("The first films to rate", [*header, "Films shown (median)"], rows)


def _rows(dataset: igpl.Dataset) -> Iterator[list[str]]:
    results: dict[str, list[np.ndarray]] = {name: [] for name in _PROTOCOLS}
    for fold in _FOLDS:
        users = np.arange(len(dataset.user_ids))[fold]
        known = dataset.with_split(dataset.arrays.take(~np.isin(dataset.arrays.users, users)))
        ranker = igpl.Recommender(known, cache=False).ranker
        orders = np.argsort(-ranker.events.item_counts, kind="stable"), first_to_rate(known)
        for history in map(events_of(dataset).history, users):
            for name, (shown, given) in _PROTOCOLS.items():
                results[name] += _interview(ranker, history, [order[:shown] for order in orders], given)
    for name, outcomes in results.items():
        gains, shown = np.array(outcomes).transpose(1, 2, 0)
        gap = gains[1] - gains[0]
        yield [
            dataset.name,
            name,
            str(len(gap)),
            *(f"{side.mean():.3f}" for side in gains),
            f"{gap.mean():+.3f} ± {1.96 * gap.std() / len(gap) ** 0.5:.3f}",
            " and ".join(f"{np.median(side):g}" for side in shown),
        ]


def _interview(ranker: Ranker, history: History, orders: list[np.ndarray], given: int) -> list[np.ndarray]:
    """Each order's NDCG, over the number of films that it showed. Nothing if no liked film is left."""
    places = [np.flatnonzero(np.isin(order, history.items))[:given] for order in orders]
    answered = [order[own] for order, own in zip(orders, places, strict=True)]
    allowed = np.ones(len(ranker.dataset.items), bool)
    allowed[np.concatenate(answered)] = False
    liked = history.items[is_liked(history.ratings, ranker.dataset.scale) & allowed[history.items]]
    if not len(liked):
        return []
    answers = [history.take(np.isin(history.items, items)) for items in answered]
    lists = [ranker.top(History(one.items, one.ratings), allowed, 10).items for one in answers]
    shown = [
        own[-1] + 1 if len(own) == given else len(order) for order, own in zip(orders, places, strict=True)
    ]
    return [np.array([list_gains(lists, [liked, liked]).ndcg, shown])]

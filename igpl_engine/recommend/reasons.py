"""Why a score is what it is: how far it drops when each of the person's events is taken away."""

import numpy as np

from igpl_engine.graph.history import History
from igpl_engine.recommend.rankers.base import Ranker


def effects(ranker: Ranker, history: History, items: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each item, positions in the history and the exact effect of each, largest first.

    A short history is tried whole, and a long one only where an effect is likeliest.
    """
    tried = _worth_trying(ranker, history, items)
    positions = np.flatnonzero(tried.any(0)).tolist()
    requests = [(history.without(position), items[tried[:, position]]) for position in positions]
    whole, *lacking = ranker.scores([(history, items), *requests])
    drops = np.zeros(tried.shape)
    for position, scores in zip(positions, lacking, strict=True):
        drops[tried[:, position], position] = whole[tried[:, position]] - scores
    results = []
    for row in range(len(items)):
        own = np.flatnonzero(tried[row])
        own = own[np.argsort(-drops[row, own], kind="stable")]
        results.append((own, drops[row, own]))
    return results


def _worth_trying(ranker: Ranker, history: History, items: np.ndarray) -> np.ndarray:
    """A mask [items, history], of the events that the model reads for each item."""
    tried = ranker.reads(history, items)
    length = int(tried.any(0).sum())
    if not length or length <= (tries := ranker.tries(length)):
        return tried
    estimate = ranker.estimated_influence(history, items) * tried
    tried &= estimate > 0
    if ranker.shares_tries:
        estimate = np.tile((estimate / (estimate.max(1, keepdims=True) + 1e-9)).sum(0), (len(items), 1))
    likeliest = np.zeros_like(tried)
    np.put_along_axis(likeliest, np.argsort(-estimate, axis=1, kind="stable")[:, :tries], True, axis=1)
    return tried & likeliest

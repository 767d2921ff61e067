"""How good ratings and lists are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

TOP = 10


class ListGains(NamedTuple):
    """A figure for each list."""

    ndcg: np.ndarray
    recall: np.ndarray


def rmse(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def list_gains(lists: Sequence[np.ndarray], relevant: Sequence[np.ndarray], top: int = TOP) -> ListGains:
    """NDCG and recall of each list's first `top` items, with a gain of 1 for each relevant one.

    Each list needs a relevant item. An item that is named as relevant twice counts once.
    """
    hits, wanted = np.zeros((len(lists), top)), np.zeros(len(lists), np.intp)
    for row, (listed, items) in enumerate(zip(lists, relevant, strict=True)):
        good = set(items.tolist())
        wanted[row] = len(good)
        hits[row, : len(listed)] = [item in good for item in listed[:top].tolist()]
    discounts = 1 / np.log2(np.arange(top) + 2)
    ideal = np.cumsum(discounts)[np.minimum(wanted, top) - 1]
    return ListGains(hits @ discounts / ideal, hits.sum(1) / wanted)


def ndcg(listed: np.ndarray, relevant: np.ndarray, top: int = TOP) -> float:
    return float(list_gains([listed], [relevant], top).ndcg[0])

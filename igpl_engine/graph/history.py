"""What one person has rated or met, in dense ids."""

from typing import NamedTuple

import numpy as np

NEW_USER = -1


class History(NamedTuple):
    """A person's ratings, laid over the graph without changing it.

    `user` is their node if they have one. That node is then left out of every subgraph, and the
    history takes its place. Each item is in it once.
    """

    items: np.ndarray
    ratings: np.ndarray  # NaN where the item was met and not rated
    user: int = NEW_USER
    times: np.ndarray | None = None  # int64, larger is later; equal times have no order
    weights: np.ndarray | None = None  # the summed weights, or the number, of the events with each item
    recency: float = 1.0  # from 0 to 1: how far the times count
    is_basket: bool = False  # the items are in one open basket, and the rest of it is asked for

    def without(self, position: int) -> "History":
        return self.take(np.arange(len(self.items)) != position)

    def take(self, rows: np.ndarray) -> "History":
        times, weights = (column if column is None else column[rows] for column in (self.times, self.weights))
        return self._replace(items=self.items[rows], ratings=self.ratings[rows], times=times, weights=weights)

    def then(self, later: "History") -> "History":
        """This history followed by another. An item in both adds up its weights, and keeps its later time
        and its later rating, if it has one.
        """
        parts = (self, later)
        items, places = np.unique(np.concatenate([self.items, later.items]), return_inverse=True)
        ratings, weights = np.full(len(items), np.nan, np.float32), np.zeros(len(items), np.float32)
        times = None if all(part.times is None for part in parts) else np.zeros(len(items), np.int64)
        for part, rows in zip(parts, np.split(places, [len(self.items)]), strict=True):
            ratings[rows] = np.where(np.isnan(part.ratings), ratings[rows], part.ratings)
            weights[rows] += 1 if part.weights is None else part.weights
            if times is not None:
                after = times.max(initial=0) + (part is later)
                times[rows] = np.maximum(times[rows], after if part.times is None else part.times)
        return History(items, ratings, self.user, times, weights, self.recency)

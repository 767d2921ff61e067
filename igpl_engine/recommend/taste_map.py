"""A flat map of a catalogue: its best-known items, placed so that alike ones lie near each other."""

from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.items import renown
from igpl_engine.graph.events import events_of
from igpl_engine.signals.likeness import Likeness

_ITEMS, _NEIGHBOURS, _STEPS = 600, 15, 300


class TasteMap(NamedTuple):
    likeness: Likeness
    items: np.ndarray  # rows of the catalogue, the best known first
    points: np.ndarray  # [items, 2], within -1 and 1

    def place(self, items: np.ndarray) -> np.ndarray:
        """A point for any items. One that is not on the map goes among those that are most like it.

        It is NaN if none is like it at all.
        """
        weights = _nearest(self.likeness.between(items, self.items))
        points = self.points[weights.argmax(1)]
        for _ in range(5):  # to the nearest crowd of them, as the mean of two crowds is an empty place
            pulls = weights / (0.01 + _squared_distances(points, self.points)) ** 2
            with np.errstate(invalid="ignore"):
                points = pulls @ self.points / pulls.sum(1, keepdims=True)
        turns = 2.4 * items  # a step aside, so that none hides another
        points += 0.035 * np.column_stack([np.cos(turns), np.sin(turns)])
        rows, known = np.nonzero(items[:, None] == self.items)
        points[rows] = self.points[known]
        return points


def taste_map(dataset: Dataset, likeness: Likeness) -> TasteMap:
    """It is made once for each data set."""

    def make() -> TasteMap:
        fame = renown(dataset.items, events_of(dataset).item_counts)
        items = np.argsort(-fame, kind="stable")[:_ITEMS]
        alike = likeness.between(items, items)
        np.fill_diagonal(alike, 0)
        return TasteMap(likeness, items, _t_sne(_nearest(alike)))

    return dataset.prepared.get(TasteMap, make)


def _nearest(likeness: np.ndarray) -> np.ndarray:
    """Weights for the few greatest of each row, which fall with their rank."""
    ranks = np.argsort(np.argsort(-likeness, axis=1, kind="stable"), axis=1)
    return np.where((ranks < _NEIGHBOURS) & (likeness > 0), 1 / (ranks + 2), 0)


def _t_sne(weights: np.ndarray) -> np.ndarray:
    """Van der Maaten and Hinton's t-SNE: points whose near neighbours are those with high weights."""
    count = len(weights)
    wanted = ((weights + weights.T) / max(2 * weights.sum(), 1e-9)).astype(np.float32)
    points = np.random.default_rng(0).normal(0, 1e-2, (count, 2)).astype(np.float32)
    speed = np.zeros_like(points)
    for step in range(_STEPS):
        closeness = 1 / (1 + _squared_distances(points, points))
        np.fill_diagonal(closeness, 0)
        exaggeration = 4 if step < _STEPS // 3 else 1
        forces = (exaggeration * wanted - closeness / max(closeness.sum(), 1e-9)) * closeness
        speed = 0.8 * speed + count / exaggeration * (forces @ points - forces.sum(1, keepdims=True) * points)
        points += speed
    low, high = points.min(0), points.max(0)
    return ((2 * points - low - high) / np.maximum(high - low, 1e-9)).astype(np.float64)


def _squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (points[:, :1] - others[:, 0]) ** 2 + (points[:, 1:] - others[:, 1]) ** 2

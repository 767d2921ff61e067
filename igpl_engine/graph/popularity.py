"""How popular each item is."""

import time

import numpy as np

from igpl_engine.core.dataset import DAY, Dataset
from igpl_engine.core.metrics import is_relevant
from igpl_engine.graph.rating_graph import RatingGraph

HALF_LIFE_DAYS = 30.0


def liked_counts(graph: RatingGraph) -> np.ndarray:
    """For each item, the ratings above the data set's mean; where all are equal, every rating."""
    adjacency = graph.adjacency
    liked = adjacency.ratings[: graph.n_ratings] > np.float32(adjacency.mean)
    if not liked.any():
        return graph.item_degrees
    return np.bincount(adjacency.neighbours[: graph.n_ratings][liked] - graph.n_users, None, graph.n_items)


def recent_counts(dataset: Dataset, half_life_days: float = HALF_LIFE_DAYS) -> np.ndarray:
    """Each high rating, or event with no rating, counts 2^(−age / half-life), aged from the last event."""
    events = dataset.arrays
    assert events.timestamps is not None
    latest = min(events.timestamps.max(initial=0), time.time())  # one wrong clock must not make all else old
    ages = (latest - events.timestamps) / (DAY * half_life_days)
    weights = np.exp2(-ages.clip(0, 1000)) * is_relevant(events.values, dataset.scale)
    return np.bincount(events.items, weights, len(dataset.items))

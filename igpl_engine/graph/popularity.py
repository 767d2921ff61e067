"""How popular each item is."""

import time

import numpy as np

from igpl_engine.core.columns import POPULARITY
from igpl_engine.core.dataset import DAY, Dataset
from igpl_engine.core.items import numbers_of
from igpl_engine.core.liking import is_liked
from igpl_engine.graph.events import events_of

HALF_LIFE_DAYS = 30.0


def liked_counts(dataset: Dataset) -> np.ndarray:
    """For each item, the users who liked it; where nobody liked anything, all of its users."""
    events = events_of(dataset)
    liked = events.pairs.items[is_liked(events.pairs.values, dataset.scale)]
    return np.bincount(liked, minlength=events.n_items) if len(liked) else events.item_counts


def popularity_scores(dataset: Dataset, lately: bool = False) -> np.ndarray:
    """The scores for someone with no history: the log of an item's likes, of all time or `lately`.

    Cold items go by their outside popularity, and stay under the score that one like gives.
    """

    def build() -> np.ndarray:
        sizes = np.log1p(np.nan_to_num(numbers_of(dataset.items, POPULARITY)))
        cold = np.log(2) * (events_of(dataset).item_counts == 0) * sizes / (sizes.max(initial=0) + 1)
        return np.log1p(recent_counts(dataset) if lately else liked_counts(dataset)) + cold

    return dataset.prepared.get((popularity_scores, lately), build)


def recent_counts(dataset: Dataset, half_life_days: float = HALF_LIFE_DAYS) -> np.ndarray:
    """Each user who liked an item counts 2^(−age / half-life), once, however often they came back to it."""
    events = events_of(dataset).pairs
    assert events.timestamps is not None
    latest = min(events.timestamps.max(initial=0), time.time())  # one wrong clock must not make all else old
    ages = (latest - events.timestamps) / (DAY * half_life_days)
    weights = np.exp2(-ages.clip(0, 1000)) * is_liked(events.values, dataset.scale)
    return np.bincount(events.items, weights, len(dataset.items))

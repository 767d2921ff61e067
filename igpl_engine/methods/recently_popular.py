"""The same list for everyone: what people have liked lately."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.metrics import is_relevant
from igpl_engine.graph.rating_graph import History
from igpl_engine.methods.method import Method
from igpl_engine.methods.registry import register

_DAY = 86_400  # seconds


@register
@dataclass(eq=False)
class RecentlyPopular(Method):
    """Each high rating, or event with no rating, counts 2^(−age / half-life). The last event is new."""

    name, label, about = "recently-popular", "Recently popular", "What people liked lately"
    reads_context = True

    half_life_days: float = 30

    def obstacle(self, dataset: Dataset) -> str:
        return "" if dataset.has_dates else "needs dates"

    def choices(self, dataset: Dataset) -> dict[str, Sequence[Any]]:
        return {"half_life_days": (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)}

    def fit(self, dataset: Dataset) -> None:
        events = dataset.arrays
        assert events.timestamps is not None
        ages = (float(events.timestamps.max()) - events.timestamps) / (_DAY * self.half_life_days)
        weights = np.exp2(-np.minimum(ages, 1000)) * is_relevant(events.values, dataset.scale)
        self.counts = np.bincount(events.items, weights, len(dataset.items))

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        return self.counts

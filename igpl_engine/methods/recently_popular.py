"""The same list for everyone: what people have liked lately."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.graph.popularity import HALF_LIFE_DAYS, recent_counts
from igpl_engine.methods.method import Method
from igpl_engine.methods.registry import register


@register
@dataclass(eq=False)
class RecentlyPopular(Method):
    """Likings and plain events, each fading with its age."""

    name, label, about = "recently-popular", "Recently popular", "What people liked lately"

    half_life_days: float = HALF_LIFE_DAYS

    def obstacle(self, dataset: Dataset) -> str:
        return "" if dataset.has_dates else "needs dates"

    def choices(self, dataset: Dataset) -> dict[str, Sequence[Any]]:
        return {"half_life_days": (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)}

    def fit(self, dataset: Dataset) -> None:
        self.counts = recent_counts(dataset, self.half_life_days)

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        return self.counts

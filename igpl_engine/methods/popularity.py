"""The same list for everyone, by the popularity that the items' own file gives, such as votes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from igpl_engine.core.columns import POPULARITY
from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.methods.method import NEW, Method
from igpl_engine.methods.registry import register


@register
@dataclass(eq=False)
class Popularity(Method):
    name, label, about = "popularity", "Popularity alone", "By the items' popularity column"
    tasks = frozenset({NEW, "cold"})

    def obstacle(self, dataset: Dataset) -> str:
        has_counts = POPULARITY in dataset.items and dataset.items[POPULARITY].notna().any()
        return "" if has_counts else "needs a popularity column in the items' file"

    def fit(self, dataset: Dataset) -> None:
        self.counts = dataset.items[POPULARITY].to_numpy(float, na_value=0)

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        return self.counts

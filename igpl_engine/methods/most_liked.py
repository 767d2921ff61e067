"""The same list for everyone: the items with the most high ratings, or the most people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.graph.popularity import liked_counts
from igpl_engine.methods.method import Method
from igpl_engine.methods.registry import register


@register
@dataclass(eq=False)
class MostLiked(Method):
    name, label, about = "most-liked", "Most liked", "The same for everyone"

    def fit(self, dataset: Dataset) -> None:
        self.counts = liked_counts(dataset)

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        return self.counts

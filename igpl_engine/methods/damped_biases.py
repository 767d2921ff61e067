"""The mean rating, plus a user's and an item's usual lean."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.graph.rating_graph import graph_of
from igpl_engine.methods.method import LISTS, RATINGS, Method
from igpl_engine.methods.registry import register


@register
@dataclass(eq=False)
class DampedBiases(Method):
    name, label, about = "damped-biases", "Damped biases", "By each item's damped mean rating"
    outputs = frozenset({RATINGS, LISTS})

    def obstacle(self, dataset: Dataset) -> str:
        return "" if dataset.has_ratings else "needs ratings"

    def fit(self, dataset: Dataset) -> None:
        rated = dataset.arrays.rated()
        graph = graph_of(dataset if rated is dataset.arrays else dataset.with_split(rated))
        biases, self.mean = graph.adjacency.deviation * graph.adjacency.bias, graph.adjacency.mean
        self.users, self.items = np.split(biases[: graph.n_users + graph.n_items], [graph.n_users])

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        scale = self.dataset.scale
        return np.clip(self.mean + self.users[users] + self.items[items], scale.low, scale.high)

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        return self.items

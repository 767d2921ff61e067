"""GC-MC without side information (van den Berg et al., 2017)."""

from dataclasses import dataclass

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.methods.method import RATINGS, Method
from igpl_engine.methods.registry import register

MOST_NODES, MOST_RATINGS = 50_000, 2_000_000  # it has weights for every node, and trains on one full batch


@register
@dataclass(eq=False)
class Gcmc(Method):
    """It knows only the users that it was trained on, so it makes no list for a history."""

    name, label = "gc-mc", "GC-MC"
    outputs = frozenset({RATINGS})

    epochs: int = 1000
    units: int = 100  # for each rating level
    width: int = 75
    bases: int = 2
    dropout: float = 0.7
    learning_rate: float = 0.01
    averaging: float = 0.995
    seed: int = 0

    def obstacle(self, dataset: Dataset) -> str:
        if len(dataset.user_ids) + len(dataset.items) > MOST_NODES:
            return f"takes at most {MOST_NODES:,} users and items"
        if len(dataset.arrays) > MOST_RATINGS:
            return f"takes at most {MOST_RATINGS:,} ratings"
        return "" if dataset.has_ratings else "needs ratings"

    def within_seconds(self, dataset: Dataset) -> None:
        return None

    def fit(self, dataset: Dataset) -> None:
        from igpl_engine.methods.gcmc.network import train_gcmc
        from igpl_engine.runtime.workers import on_worker

        self.network = on_worker(lambda: train_gcmc(dataset.with_split(dataset.arrays.rated()), self))

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self.network.expected_ratings(users, items)

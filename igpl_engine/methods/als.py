"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky, 2008), by the library implicit."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from scipy import sparse

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.methods.ease import Ease
from igpl_engine.methods.matrices import event_matrix, history_matrix
from igpl_engine.methods.method import Method
from igpl_engine.methods.registry import register

_QUICK_EVENTS = 400_000


@register
@dataclass(eq=False)
class Als(Method):
    """Every history is folded in: its factors are solved for, with those of the items fixed."""

    name, label, about = "als", "ALS", "By matrix factorisation"

    factors: int = 128
    confidence: float = 16  # the weight of an event, where a missing one has 1
    penalty: float = 30
    iterations: int = 15
    seed: int = 0

    def obstacle(self, dataset: Dataset) -> str:
        return "" if find_spec("implicit") else 'needs `pip install ".[als]"`'

    def choices(self, dataset: Dataset) -> dict[str, Sequence[Any]]:
        return {"confidence": (1.5, 4, 16, 64, 256), "penalty": (1, 10, 30, 100, 300, 1000)}

    def within_seconds(self, dataset: Dataset) -> Self | None:
        too_large = len(dataset.arrays) > _QUICK_EVENTS
        return None if too_large or self.obstacle(dataset) else replace(self, factors=32, iterations=6)

    def is_redundant(self, dataset: Dataset) -> bool:
        """It takes longer than EASE, so it joins a check only where EASE would have to leave items out."""
        return not Ease().within_seconds(dataset).most_items

    def fit(self, dataset: Dataset) -> None:
        from implicit.cpu.als import AlternatingLeastSquares
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1, "blas"), warnings.catch_warnings(action="ignore"):  # it has its own threads
            self.model = AlternatingLeastSquares(
                self.factors,
                self.penalty,
                self.confidence,
                iterations=self.iterations,
                random_state=self.seed,
            )
            self.model.fit(
                sparse.csr_matrix(event_matrix(dataset, "rating")),
                show_progress=False,
                callback=lambda done, *_: self.on_step((done + 1) / self.iterations),
            )

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        from threadpoolctl import threadpool_limits

        rows = sparse.csr_matrix(history_matrix(self.dataset, histories, "rating"))
        with threadpool_limits(1, "blas"):
            people = self.model.recalculate_user(np.arange(len(histories)), rows)
        return people @ self.model.item_factors.T

"""Bought together: how often each item shared a basket with the given ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.methods.matrices import basket_numbers, history_matrix, tie_breaks
from igpl_engine.methods.method import Method
from igpl_engine.methods.registry import register


@register
@dataclass(eq=False)
class SameBasket(Method):
    name, label, about = "same-basket", "Same-basket counts", "By the baskets shared with these items"
    tasks = frozenset({"basket"})

    def obstacle(self, dataset: Dataset) -> str:
        events = dataset.arrays
        return "needs baskets or times" if events.baskets is None and events.timestamps is None else ""

    def fit(self, dataset: Dataset) -> None:
        numbers = basket_numbers(dataset.arrays)
        shape = numbers.max(initial=0) + 1, len(dataset.items)
        self.baskets = sparse.csr_array(
            (np.ones(len(numbers), np.float32), (numbers, dataset.arrays.items)), shape
        )
        self.baskets.data[:] = 1
        self.by_item, self.others = self.baskets.T.tocsr(), tie_breaks(dataset)

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        return (history_matrix(self.dataset, histories) @ self.by_item @ self.baskets).toarray() + self.others

"""Where in a history an item is, if it is one of the person's own."""

import numpy as np

from igpl_engine.core.selection import best_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.scaling import squeezed
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.views import (
    LATELY,
    STRONG,
    VIEWS,
    per_view,
)


class OwnItems(Signal):
    name, about, is_scaled = "own_items", "It is in the history already", True
    columns = per_view("weight")

    def candidates(
        self, query: Query, allowed: np.ndarray, count: int, penalty: np.ndarray | None
    ) -> np.ndarray:
        own = np.flatnonzero(allowed[query.items])
        weights = query.views[own, STRONG] + query.recency * query.views[own, LATELY]
        return query.items[own[best_of(weights, count // 4)]]

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        rows, sources = query.positions(items)
        if not len(rows):
            return []
        weights = np.zeros((len(items), VIEWS), np.float32)
        weights[rows] = 0.7 * squeezed(30 * query.views[sources])
        return [weights]

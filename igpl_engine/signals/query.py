"""One history as every family of signals sees it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from igpl_engine.graph.history import History
from igpl_engine.signals.index import Index
from igpl_engine.signals.scaling import relative
from igpl_engine.signals.views import LATELY, views_of

Result = TypeVar("Result")


class Query:
    """`items` are the history's, with their `ratings` and their weight in each of the `views`.

    The items that a family is asked about begin with the `references`: those outside the history with the
    best first guess in the whole catalogue. No filter changes them, so no filter changes a score.
    """

    references: np.ndarray

    def __init__(self, index: Index, history: History) -> None:
        self.history, self._facts, self._kept = history, index.facts, dict[object, Any]()
        is_timely = index.has_dates if history.is_basket else index.has_order and history.times is not None
        self.recency = float(history.recency) if is_timely else 0.0
        views = views_of(index, history)
        # Budgets cut a long history from its end, so the latest and the rarest items go first.
        is_old = self.recency * views[:, LATELY] < 0.002
        order = (index.degrees[history.items] * is_old).argsort(kind="stable")
        self.items, self.ratings = history.items[order].astype(np.int32), history.ratings[order]
        self.views, self.view_totals = views.take(order, 0), np.ones(len(views), np.float32) @ views

    def once(self, work: Callable[["Query"], Result]) -> Result:
        """The result of `work` for this history, however many steps or families ask for it."""
        if work not in self._kept:
            self._kept[work] = work(self)
        return self._kept[work]

    def relative(self, values: np.ndarray, by_view: bool = False) -> np.ndarray:
        """Each column against its size over the references, so that it means the same on any data set."""
        return relative(np.ascontiguousarray(values, np.float32), len(self.references), by_view)

    def positions(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of the items that are in the history: their places among `items`, and in `self.items`."""
        others = items[len(self.references) :]
        if not len(others):
            return others, others
        _, rows, sources = np.intersect1d(others, self.items, assume_unique=True, return_indices=True)
        return rows + len(self.references), sources

    @cached_property
    def facts(self) -> np.ndarray:
        """[VIEWS, FACTS]: the facts of the history's items, averaged by each view."""
        return self.views.T @ self._facts.take(self.items, 0)

"""Buying again: a person's own items, by how often they bought each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from igpl_engine.core.dataset import DAY, Dataset
from igpl_engine.graph.history import Clock, History
from igpl_engine.methods.matrices import tie_breaks
from igpl_engine.methods.method import Method
from igpl_engine.methods.registry import register


@register
@dataclass(eq=False)
class MostBought(Method):
    """Each day counts once, or each moment where there are no dates. A quantity counts for nothing."""

    name, label, about = "most-bought", "Own most bought", "By how often the person bought each"
    tasks = frozenset({"again"})

    def fit(self, dataset: Dataset) -> None:
        self.others = tie_breaks(dataset)

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        scores = np.tile(self.others, (len(histories), 1))
        for row, history in zip(scores, histories, strict=True):
            log, is_dated = history.log, history.clock is Clock.DATES
            times = np.arange(len(log.items)) if log.times is None else log.times
            visits = times // DAY if is_dated else np.unique(times, return_inverse=True)[1]
            items, visits = np.unique([log.items, visits], axis=1)
            np.add.at(row, items, self.worth(visits.max(initial=0) - visits, is_dated))
        return scores

    def worth(self, ages: np.ndarray, is_dated: bool) -> np.ndarray:
        """Of purchases this many days, or else visits, before the person's last."""
        return np.ones(len(ages))


@register
@dataclass(eq=False)
class MostBoughtLately(MostBought):
    name, label = "most-bought-lately", "Own most bought, fading"
    about = "By how often the person bought each lately"

    half_life_days: float = 60
    half_life_visits: float = 10

    def worth(self, ages: np.ndarray, is_dated: bool) -> np.ndarray:
        return 0.5 ** (ages / (self.half_life_days if is_dated else self.half_life_visits))

"""95% intervals over users, for a figure and for the paired difference of two."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

# The variance of lists' gains includes that of one more user, with a hit in third place.
# Else a sample with no hit, or with few, would claim to be certain.
_ONE_MORE_HIT = 0.5


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Sample:
    """A gain for each user, or a squared error for each rating. The figure is their mean, or its `root`."""

    values: np.ndarray
    users: np.ndarray | None = None  # one user's ratings tend to err together, so they count as one draw
    root: bool = False

    @property
    def value(self) -> float:
        mean = float(self.values.mean()) if len(self.values) else np.nan
        return mean**0.5 if self.root else mean

    def interval(self) -> Interval:
        value, low, high = self._around(self.value, self._influences())
        return Interval(value, max(low, 0.0), high if self.root else min(high, 1.0))

    def lead_over(self, other: "Sample") -> Interval:
        """By how much this is better than another method's sample of the same cases."""
        lead = other.value - self.value if self.root else self.value - other.value
        return self._around(lead, self._influences() - other._influences())

    def first(self, count: int) -> "Sample":
        return Sample(self.values[:count], None if self.users is None else self.users[:count])

    def _influences(self) -> np.ndarray:
        """How far each user moves the figure, to first order."""
        if not len(self.values):
            return self.values
        moves = (self.values - self.values.mean()) / len(self.values)
        if self.users is not None:
            moves = np.bincount(np.unique(self.users, return_inverse=True)[1], moves)
        return moves / (2 * self.value or 1) if self.root else moves

    def _around(self, value: float, influences: np.ndarray) -> Interval:
        count = len(influences)
        if count < 2:
            return Interval(value, np.nan, np.nan)
        variance = influences @ influences * count / (count - 1)
        variance += 0 if self.root else (_ONE_MORE_HIT / count) ** 2
        margin = float(stdtrit(count - 1, 0.975) * np.sqrt(variance))
        return Interval(value, value - margin, value + margin)

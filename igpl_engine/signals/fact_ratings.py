"""A person's rating of an item that few have rated, from its facts.

First comes what anyone would give it, going by its outside average, fame and kinds. Then a Gaussian process
on the person's own ratings adds how they differ from that.
"""

import numpy as np
from scipy import linalg

from igpl_engine.core.columns import AVERAGE_RATING
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.items import numbers_of
from igpl_engine.core.prepared import derived
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.signals.families.taste import shared_ties
from igpl_engine.signals.index import index_of
from igpl_engine.signals.taste_space import CIRCLE, KINDS, PLACE, TRUST, taste_space_of

_MOST_RATINGS, _MOST_FITTED = 400, 2_000_000
# Standard deviations, in those of the ratings: of a person's lean, and of how far they follow each fact.
_LEAN, _NUMBERS, _VECTORS, _TIES, _NOISE = 0.7, (0.08, 0.2, 0.0, 0.15), (0.25, 0.2, 0.2), 0.3, 0.6
_DOUBT = 5.0  # ratings: with this many, the subgraph network's rating counts half


@derived
def needs_facts(dataset: Dataset) -> np.ndarray:
    """A mask of the items with no events, and of those with few whose outside average is known."""
    counts = events_of(dataset).item_counts
    return (counts == 0) | ((counts < 10 * _DOUBT) & ~np.isnan(numbers_of(dataset.items, AVERAGE_RATING)))


@derived
def fact_ratings_of(dataset: Dataset) -> "FactRatings | None":
    """None where no item needs its facts, or nothing is rated."""
    is_needed = dataset.has_ratings and len(dataset.arrays) and len(taste_space_of(dataset).vectors)
    return FactRatings(dataset) if is_needed else None


class FactRatings:
    def __init__(self, dataset: Dataset) -> None:
        self.space, self.index, self.scale = taste_space_of(dataset), index_of(dataset), dataset.scale
        ratings, self.needs_facts = dataset.arrays.rated(), needs_facts(dataset)
        ratings = ratings.take(slice(None, None, len(ratings) // _MOST_FITTED + 1))
        values = (ratings.values - self.index.mean) / self.index.deviation
        leans = np.bincount(ratings.users, values) / (np.bincount(ratings.users) + 3)
        counts = np.bincount(ratings.items, minlength=len(dataset.items))
        totals, known = np.bincount(ratings.items, values - leans[ratings.users]), np.flatnonzero(counts)
        facts, weights = self._facts(known), counts[known] / (counts[known] + _DOUBT)
        system = (facts.T * weights) @ facts + np.eye(facts.shape[1])
        self.slopes = np.linalg.solve(system, facts.T @ (weights * totals[known] / counts[known]))

    def blended(self, history: History, items: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        """The subgraph network's `ratings`, with less say the fewer users an item has."""
        rows, ratings = np.flatnonzero(self.needs_facts[items]), ratings.copy()
        if len(rows):
            share = _DOUBT / (self.index.degrees[items[rows]] + _DOUBT)
            ratings[rows] += share * (self.predicted(history, items[rows]) - ratings[rows])
        return ratings

    def predicted(self, history: History, items: np.ndarray) -> np.ndarray:
        """An item's own rating is hidden from it."""
        rated = np.flatnonzero(~np.isnan(history.ratings))
        rated = rated[np.linspace(0, len(rated) - 1, min(len(rated), _MOST_RATINGS)).astype(int)]
        own, (items, places) = history.items[rated], np.unique(items, return_inverse=True)
        found = self._facts(items) @ self.slopes
        if len(own):
            gaps = (history.ratings[rated] - self.index.mean) / self.index.deviation
            gaps = gaps - self._facts(own) @ self.slopes
            inverse = linalg.inv(self._covariances(own, own) + _NOISE**2 * np.eye(len(own)))
            pulls, usual = inverse @ gaps, found.copy()
            found += self._covariances(items, own) @ pulls
            _, rows, left_out = np.intersect1d(items, own, assume_unique=True, return_indices=True)
            found[rows] = usual[rows] + gaps[left_out] - pulls[left_out] / inverse.diagonal()[left_out]
        return (self.index.mean + self.index.deviation * found[places]).clip(self.scale.low, self.scale.high)

    def _facts(self, items: np.ndarray) -> np.ndarray:
        space = self.space
        return np.column_stack(
            [np.ones(len(items)), space.numbers[items, :TRUST], space.vectors[items, KINDS]]
        )

    def _covariances(self, items: np.ndarray, others: np.ndarray) -> np.ndarray:
        space, widths = self.space, [part.stop - part.start for part in (PLACE, CIRCLE, KINDS)]
        spreads = np.array([*_NUMBERS, *np.repeat(_VECTORS, widths)], np.float32)
        left, right = (
            np.hstack([space.numbers[some, :TRUST], space.shown[some], space.vectors[some, PLACE.stop :]])
            * spreads
            for some in (items, others)
        )
        return _LEAN**2 + left @ right.T + _TIES**2 * shared_ties(space, items, others)

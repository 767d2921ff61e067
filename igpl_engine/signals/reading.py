"""One history, spread over one data set's graph: its candidates, and any item's features."""

import numpy as np

from igpl_engine.graph.history import History
from igpl_engine.signals import features, fitting, spreading
from igpl_engine.signals.facts import FAME, RETURNS, share_before
from igpl_engine.signals.index import Index
from igpl_engine.signals.scaling import TIMELY, scaled_features
from igpl_engine.signals.views import LATELY, views_of

REFERENCES = 192
MOST_STEPS = 3_000_000  # from a history's items to their users; past this, its best-known items are skipped
_UNHEARD = 32  # candidates among the items that the graph says little of


class Signals:
    """An index, and what every history needs of it. It never changes, so threads can share it."""

    def __init__(self, index: Index, is_rated: bool, most_steps: int = MOST_STEPS) -> None:
        self.index, self.is_rated, self.most_steps = index, is_rated, most_steps
        self.degrees = np.diff(index.links.item_bounds)
        self.prior, self.trend = spreading.priors(index)
        self.unheard = spreading.unheard_items(index)
        self.has_order = len(index.moves.items) > 0
        self.has_repeats = bool(index.facts[:, RETURNS].max(initial=0) > 1e-3)


class Reading:
    def __init__(self, signals: Signals, history: History) -> None:
        self.signals, index = signals, signals.index
        self.recency = float(history.recency) if history.times is not None and signals.has_order else 0.0
        views = views_of(index, history, signals.is_rated)
        # Budgets cut a long history from its end, so the latest and the rarest items go first.
        degrees = signals.degrees[history.items]
        order = np.argsort(degrees * (self.recency * views[:, LATELY] < 0.002), kind="stable")
        self.items, self.views = history.items[order].astype(np.int32), views[order]
        walked = np.searchsorted(np.cumsum(degrees[order]), signals.most_steps) + 1
        self._alike, self._closest = spreading.alike_users(
            index, self.items[:walked], self.views[:walked], int(history.user)
        )
        prior = signals.prior + np.float32(self.recency) * signals.trend if self.recency else signals.prior
        self.guess = spreading.first_guess(index, self.items, self.views, self._alike, prior, self.recency)
        unmet = self.guess.copy()
        unmet[self.items] = -1
        self.references = best_of(unmet, min(REFERENCES, len(unmet) - len(self.items)))
        self._staleness = 0.0
        if self.recency and len(index.calendar) and history.is_dated and len(history.items):
            assert history.times is not None
            self._staleness = float(np.sqrt(1 - share_before(index.calendar, history.times.max())))

    def candidates(self, allowed: np.ndarray, count: int, handicap: np.ndarray | None = None) -> np.ndarray:
        """About `count` of the `allowed` items (a mask): the best guesses, and some unheard-of items.

        `handicap` is what each item's score is going to lose.
        """
        if handicap is None and count == REFERENCES and allowed[self.references].all():
            found = self.references
        else:
            items = np.flatnonzero(allowed)
            guesses = self.guess[items] if handicap is None else np.log(self.guess[items]) - handicap[items]
            found = items[best_of(guesses, count)]
        extra = [self.items[allowed[self.items]][:count]]
        unheard = self.signals.unheard[allowed[self.signals.unheard]]
        if len(unheard):
            guesses = self.signals.index.facts[unheard, FAME] + self._tastes(unheard)
            guesses = guesses if handicap is None else guesses - handicap[unheard]
            heard = int(np.count_nonzero(self.signals.degrees[found]))
            extra.append(unheard[best_of(guesses, max(_UNHEARD, count - heard))])
        return np.unique(np.concatenate([found, *extra])).astype(np.int32)

    def features(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows of features that start with those of the references, and the row of each of the items."""
        index, rows_of = self.signals.index, np.full(len(self.guess), -1, np.int32)
        rows_of[self.references] = np.arange(len(self.references))
        others = np.unique(items[rows_of[items] < 0])
        rows_of[others] = len(self.references) + np.arange(len(others))
        candidates = np.concatenate([self.references, others]).astype(np.int32)
        rows, history = self.raw(candidates), (self.items, self.views)
        scaled = scaled_features(
            index, *history, candidates, rows, len(self.references), float(self._closest), self._staleness
        )
        if self.recency < 1:
            scaled *= np.where(TIMELY, np.float32(self.recency), np.float32(1))
        return scaled, rows_of[items]

    def raw(self, candidates: np.ndarray) -> np.ndarray:
        """The signals of these distinct items, before they are scaled."""
        index = self.signals.index
        rows, history = np.zeros((len(candidates), features.SPREAD), np.float32), (self.items, self.views)
        features.add_walks(index, self._alike, candidates, rows)
        features.add_related(index, *history, self.guess, candidates, rows)
        features.add_spectrum(index, *history, candidates, rows)
        fitting.add_fitted(index, fitting.fit_factors(index, *history), candidates, rows)
        features.add_tokens(index.tags, features.TAGS, *history, candidates, rows)
        features.add_tokens(index.words, features.WORDS, *history, candidates, rows)
        rows[:, features.TASTE] = self._tastes(candidates)
        return rows

    def _tastes(self, items: np.ndarray) -> np.ndarray:
        return features.tastes(self.signals.index, self.items, self.views, items)


def best_of(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` largest values, in rising order. Of equal values, the earlier wins."""
    if count >= len(values) or count < 1:
        return np.arange(min(len(values), count), dtype=np.int32)
    cut = np.partition(values, -count)[-count]
    above = np.flatnonzero(values > cut)
    tied = np.flatnonzero(values == cut)[: count - len(above)]
    return np.sort(np.concatenate([above, tied])).astype(np.int32)

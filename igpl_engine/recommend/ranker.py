"""Lists for histories, in dense ids, by a subgraph network alone. `MixedRanker` adds IGPL+'s signals."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.graph.path_counts import NEIGHBOURHOOD, item_likeness, neighbourhood, path_weights
from igpl_engine.graph.popularity import liked_counts, recent_counts
from igpl_engine.graph.rating_graph import RatingGraph
from igpl_engine.networks.scorer import Scorer
from igpl_engine.runtime.workers import share_out
from igpl_engine.signals.reading import best_of

_SHORTLIST, _SHORTLIST_PER_PLACE = 120, 4
_SCORE_PER_LOG_PATHS = 1.5  # the slope of a network's scores on the path counts
_RATING_SHORTLIST = 2000  # path counts guess a predicted rating poorly, so few items are ruled out
_ENOUGH_RATINGS = 20
# Events whose effect is measured for each item. A long history makes each try dearer.
_TRIES, _FEWEST_TRIES, _TRIES_BY_LENGTH = 40, 10, 20_000


class Picks(NamedTuple):
    items: np.ndarray
    scores: np.ndarray
    ratings: np.ndarray  # predicted; they mean nothing where the data has none

    def take(self, rows: np.ndarray) -> "Picks":
        return Picks(*(column[rows] for column in self))

    @staticmethod
    def joined(parts: Sequence["Picks"]) -> "Picks":
        nothing = Picks(np.empty(0, np.int64), np.empty(0), np.empty(0))
        return Picks(*(np.concatenate(columns) for columns in zip(nothing, *parts, strict=True)))


class Ranker:
    """On a graph whose items have more than `neighbours` raters, a history is ranked among that many
    users most like it. That keeps a list quick and personal, and degrees within what the model knows.
    """

    def __init__(self, scorer: Scorer, neighbours: int = NEIGHBOURHOOD) -> None:
        self.scorer, self.dataset, self.graph = scorer, scorer.dataset, scorer.graph
        self.events = events_of(self.dataset)
        self.neighbours, self.is_large = neighbours, self.graph.most_raters > neighbours
        self.shares_tries = self.is_large  # whether a try is so dear that all of a list's items share each

    def ready(self) -> None:
        """Do now, on all cores, what the first list would have to wait for."""

    @cached_property
    def many_events(self) -> int:
        """As many as a tenth of the items with any have."""
        counts = self.events.item_counts
        return int(np.quantile(counts[counts > 0], 0.9)) if counts.any() else 1

    def enough_ratings(self) -> int:
        """The fewest ratings that an item needs, unless the person says otherwise.

        By predicted rating alone, one enthusiast could put an unknown item on top. Sparse data has a lower
        bar.
        """
        return 0 if self.scorer.ranks else min(_ENOUGH_RATINGS, self.many_events)

    def surroundings(self, history: History) -> tuple[RatingGraph, History, np.ndarray | None]:
        """The graph that a history is ranked in, the history there, and that graph's users if not all."""
        history = self.graph.readable(history)
        if not self.is_large:
            return self.graph, history, None
        users = neighbourhood(self.graph, history, self.neighbours)
        return self.graph.among(users), History(history.items, history.ratings), users

    def judge(self, history: History, items: np.ndarray) -> Picks:
        """These items' scores and predicted ratings. Each depends on the history and its own item alone."""
        graph, overlay, _ = self.surroundings(history)
        read = self.scorer(graph.overlay_pairs([(overlay, items)]), graph)
        return Picks(items, read.scores, self.ratings(history, items) if self.is_large else read.ratings)

    def scores(self, requests: Sequence[tuple[History, np.ndarray]]) -> list[np.ndarray]:
        """The score of each of the items beside each history."""
        if not self.is_large:
            scores = self.scorer(self.graph.overlay_pairs(requests)).scores
            return np.split(scores, np.cumsum([len(items) for _, items in requests])[:-1])
        places = share_out(self.surroundings, [history for history, _ in requests])
        return [
            self.scorer(graph.overlay_pairs([(history, items)]), graph).scores
            for (graph, history, _), (_, items) in zip(places, requests, strict=True)
        ]

    def ratings(self, history: History, items: np.ndarray) -> np.ndarray:
        """Predicted ratings always come from the whole graph, where a rare item keeps all its raters."""
        return self.scorer(self.graph.overlay_pairs([(history, items)])).ratings

    def reads(self, history: History, items: np.ndarray) -> np.ndarray:
        """A mask [items, history] of the events that can matter. An item's own rating is hidden from it."""
        return (history.items != items[:, None]) & np.isin(history.items, self.graph.readable(history).items)

    def tries(self, length: int) -> int:
        """How many events of a history of this length have their effect on an item measured."""
        return (
            _FEWEST_TRIES
            if self.is_large
            else int(np.clip(_TRIES_BY_LENGTH // length, _FEWEST_TRIES, _TRIES))
        )

    def promise(self, history: History, items: np.ndarray) -> np.ndarray:
        """[items, history]: a guess at which events move each item's score most. 0 for those never read."""
        graph, overlay, _ = self.surroundings(history)
        promise = np.zeros((len(items), len(history.items)))
        for row, item in enumerate(items if len(overlay.items) else ()):
            read = self.scorer.items_read(graph, overlay, item)
            promise[row, np.isin(history.items, overlay.items)] = (
                item_likeness(graph, overlay, item) + 1e-9
            ) * read
        return promise

    def top(
        self,
        history: History,
        allowed: np.ndarray,
        n: int,
        handicap: np.ndarray | None = None,
        exact: bool = False,
    ) -> Picks:
        """The best `n` of the `allowed` items (a mask), best first. Of equal ones, the earlier item.

        Each item's score loses its `handicap`, in logs of a chance. An empty history gets the most liked
        items or, if it is one with times, those that are popular lately.
        """
        by_rating = not self.scorer.ranks
        if not len((self.graph.readable(history) if by_rating else history).items):
            return self._popular(history, np.flatnonzero(allowed), n, handicap)
        if exact:
            picks = self.judge(history, np.flatnonzero(allowed))
        else:
            picks = self.shortlisted(history, allowed, n, handicap)
        picks = self.handicapped(picks, handicap)
        return picks.take(np.lexsort((picks.items, -picks.scores))[:n])

    def tops(
        self, queries: Sequence[tuple[History, np.ndarray]], allowed: np.ndarray, n: int, exact: bool = False
    ) -> list[Picks]:
        """`top` for many histories, each with the items that are barred to it, a core taking whole lists."""

        def top(query: tuple[History, np.ndarray]) -> Picks:
            left = allowed.copy()
            left[query[1]] = False
            return self.top(query[0], left, n, exact=exact)

        self.ready()
        return share_out(top, queries)

    def handicapped(self, picks: Picks, handicap: np.ndarray | None) -> Picks:
        # A rating moves far less between the famous and the obscure than a logit does.
        unit = 1.0 if self.scorer.ranks else 0.3 * self.graph.adjacency.deviation
        return (
            picks if handicap is None else picks._replace(scores=picks.scores - unit * handicap[picks.items])
        )

    def shortlisted(
        self, history: History, allowed: np.ndarray, n: int, handicap: np.ndarray | None
    ) -> Picks:
        """The allowed items that are likeliest to make the list, judged.

        Path counts say less about a long history, whose best-known items are used up, and about gems.
        """
        items, (graph, overlay, _) = np.flatnonzero(allowed), self.surroundings(history)
        size = (
            _SHORTLIST + min(50 * len(overlay.items) ** 0.5, 550) if self.scorer.ranks else _RATING_SHORTLIST
        )
        size = (size + _SHORTLIST_PER_PLACE * n) * (1 if handicap is None else 2)
        if len(items) > size:
            guesses = _SCORE_PER_LOG_PATHS * np.log(path_weights(graph, overlay)[items] + 1e-9)
            items = items[best_of(guesses if handicap is None else guesses - handicap[items], int(size))]
        read = self.scorer(graph.overlay_pairs([(overlay, items)]), graph)
        picks = Picks(items, read.scores, read.ratings)
        if not self.is_large:
            return picks
        picks = picks.take(best_of(self.handicapped(picks, handicap).scores, n))
        return picks._replace(ratings=self.ratings(history, picks.items))

    def _popular(self, history: History, items: np.ndarray, n: int, handicap: np.ndarray | None) -> Picks:
        is_timely = history.times is not None and history.recency > 0.5 and self.dataset.has_dates
        scores = np.log1p((self._recent_counts if is_timely else self._liked_counts)[items])
        scores = scores if handicap is None else scores - handicap[items]
        rows = best_of(scores, n)
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        return Picks(items[rows], scores[rows], self.ratings(history, items[rows]))

    @cached_property
    def _liked_counts(self) -> np.ndarray:
        return liked_counts(self.graph)

    @cached_property
    def _recent_counts(self) -> np.ndarray:
        return recent_counts(self.dataset)

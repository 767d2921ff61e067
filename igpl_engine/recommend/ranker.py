"""Lists for histories, in dense ids: the neighbourhood, the shortlist and the order."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from igpl_engine.graph.path_counts import NEIGHBOURHOOD, liked_counts, neighbourhood, path_weights
from igpl_engine.graph.rating_graph import History, RatingGraph
from igpl_engine.networks.scorer import Scorer
from igpl_engine.networks.workers import share_out

_SHORTLIST, _SHORTLIST_PER_PLACE = 120, 4
_SCORE_PER_LOG_PATHS = 1.5  # the slope of IGPL+'s scores on the path counts
_RATING_SHORTLIST = 2000  # path counts guess a predicted rating poorly, so few items are ruled out
_ENOUGH_RATINGS, _ENOUGH_FOR_A_GEM = 20, 5
_PRICE_OF_FAME = 5.0  # for each factor of e above the ceiling; far steeper than scores rise with fame


class Ranker:
    """On a graph whose items have more than `neighbours` raters, a history is ranked among that many
    users most like it. That keeps a list quick and personal, and degrees within what the model knows.
    """

    def __init__(self, scorer: Scorer, neighbours: int = NEIGHBOURHOOD) -> None:
        self.scorer, self.graph, self.neighbours = scorer, scorer.graph, neighbours
        self.is_large = self.graph.most_raters > neighbours

    def enough_ratings(self, discovery: float = 0.0) -> int:
        """The fewest ratings that an item needs, unless the person says otherwise.

        By predicted rating alone, or with fame held against items, one enthusiast could put an unknown
        item on top. Sparse data has a lower bar, which a tenth of its rated items reach.
        """
        if self.scorer.ranks:
            return min(_ENOUGH_FOR_A_GEM, self._many_ratings) if discovery else 1
        return min(_ENOUGH_RATINGS, self._many_ratings)

    @cached_property
    def _many_ratings(self) -> int:
        degrees = self.graph.item_degrees
        return int(np.quantile(degrees[degrees > 0], 0.9)) if degrees.any() else 1

    def fame(self, discovery: float) -> np.ndarray:
        """What each item's score loses for being well known."""
        # A rating moves far less between the famous and the obscure than a logit does.
        unit = 1.0 if self.scorer.ranks else 0.3 * self.graph.adjacency.deviation
        return unit * self._log_fame(discovery)

    def _log_fame(self, discovery: float) -> np.ndarray:
        """Discovery lowers a ceiling on an item's ratings, from the most that any has to what few reach."""
        ceiling = (1 - discovery) * np.log1p(self.graph.most_raters) + discovery * np.log1p(
            self._many_ratings
        )
        return _PRICE_OF_FAME * np.maximum(self._log_degrees - ceiling, 0)

    @cached_property
    def _log_degrees(self) -> np.ndarray:
        return np.log1p(self.graph.item_degrees)

    @cached_property
    def liked_counts(self) -> np.ndarray:
        return liked_counts(self.graph)

    def surroundings(self, history: History) -> tuple[RatingGraph, History, np.ndarray | None]:
        """The graph that a history is ranked in, the history there, and that graph's users if not all."""
        history = self.scorer.readable(history)
        if not self.is_large:
            return self.graph, history, None
        users = neighbourhood(self.graph, history, self.neighbours)
        return self.graph.among(users), History(history.items, history.ratings), users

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

    def top(
        self, history: History, allowed: np.ndarray, n: int, discovery: float = 0.0, exact: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best `n` of the `allowed` items (a mask) and their scores. With no history, the most liked."""
        items, history = np.flatnonzero(allowed), self.scorer.readable(history)
        fame = self._log_fame(discovery)
        if not len(history.items):
            return _best(items, np.log1p(self.liked_counts[items]) - fame[items], n)
        graph, history, _ = self.surroundings(history)
        size = self._shortlist_size(len(history.items), n, discovery)
        if not exact and len(items) > size:
            guesses = _SCORE_PER_LOG_PATHS * np.log(path_weights(graph, history)[items] + 1e-9) - fame[items]
            items = np.sort(_best(items, guesses, size)[0])
        scores = self.scorer(graph.overlay_pairs([(history, items)]), graph).scores
        return _best(items, scores - self.fame(discovery)[items], n)

    def _shortlist_size(self, ratings: int, n: int, discovery: float) -> int:
        """Path counts say less about a long history, whose best-known items are used up, and about gems."""
        size = _SHORTLIST + min(50 * ratings**0.5, 550) if self.scorer.ranks else _RATING_SHORTLIST
        return int((size + _SHORTLIST_PER_PLACE * n) * (1 + 2 * discovery))


def _best(items: np.ndarray, scores: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The highest scores first; of equal ones, the earlier item."""
    if len(items) > n:
        contenders = scores >= np.partition(scores, -n)[-n]
        items, scores = items[contenders], scores[contenders]
    order = np.argsort(-scores, kind="stable")[:n]
    return items[order], scores[order]

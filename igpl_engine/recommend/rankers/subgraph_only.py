"""Lists by a subgraph network alone: path counts pick a shortlist, and the network reads its subgraphs."""

from collections.abc import Sequence

import numpy as np

from igpl_engine.core.selection import best_of
from igpl_engine.graph.history import History
from igpl_engine.graph.path_counts import NEIGHBOURHOOD, item_likeness, neighbourhood, path_weights
from igpl_engine.graph.rating_graph import RatingGraph
from igpl_engine.networks.scorer import Scorer
from igpl_engine.recommend.rankers.base import Picks, Ranker
from igpl_engine.runtime.workers import share_out
from igpl_engine.signals.store import Preparation

_SHORTLIST, _SHORTLIST_PER_PLACE = 120, 4
_SCORE_PER_LOG_PATHS = 1.5  # the slope of a network's scores on the path counts
_RATING_SHORTLIST = 2000  # path counts guess a predicted rating poorly, so few items are ruled out
# Events whose effect is measured for each item. A long history makes each try dearer.
_TRIES, _FEWEST_TRIES, _TRIES_BY_LENGTH = 40, 10, 20_000


class SubgraphRanker(Ranker):
    """On a graph whose items have more than `neighbours` raters, a history is ranked among that many
    users most like it. That keeps a list quick and personal, and degrees within what the model knows.
    """

    def __init__(
        self, scorer: Scorer, neighbours: int = NEIGHBOURHOOD, preparation: Preparation | None = None
    ) -> None:
        super().__init__(scorer, preparation)
        self.neighbours = neighbours
        self.is_large = self.shares_tries = self.graph.most_raters > neighbours

    def surroundings(self, history: History) -> tuple[RatingGraph, History, np.ndarray | None]:
        history = self.graph.readable(history)
        if not self.is_large:
            return self.graph, history, None
        users = neighbourhood(self.graph, history, self.neighbours)
        return self.graph.among(users), History(history.items, history.ratings), users

    def judge(self, history: History, items: np.ndarray) -> Picks:
        graph, overlay, _ = self.surroundings(history)
        read = self.scorer(graph.overlay_pairs([(overlay, items)]), graph)
        return Picks(items, read.scores, self.ratings(history, items) if self.is_large else read.ratings)

    def scores(self, requests: Sequence[tuple[History, np.ndarray]]) -> list[np.ndarray]:
        if not self.is_large:
            scores = self.scorer(self.graph.overlay_pairs(requests)).scores
            return np.split(scores, np.cumsum([len(items) for _, items in requests])[:-1])
        places = share_out(self.surroundings, [history for history, _ in requests])
        return [
            self.scorer(graph.overlay_pairs([(history, items)]), graph).scores
            for (graph, history, _), (_, items) in zip(places, requests, strict=True)
        ]

    def reads(self, history: History, items: np.ndarray) -> np.ndarray:
        return (history.items != items[:, None]) & np.isin(history.items, self.graph.readable(history).items)

    def tries(self, length: int) -> int:
        return (
            _FEWEST_TRIES
            if self.is_large
            else int(np.clip(_TRIES_BY_LENGTH // length, _FEWEST_TRIES, _TRIES))
        )

    def estimated_influence(self, history: History, items: np.ndarray) -> np.ndarray:
        graph, overlay, _ = self.surroundings(history)
        influence = np.zeros((len(items), len(history.items)))
        for row, item in enumerate(items if len(overlay.items) else ()):
            read = self.scorer.items_read(graph, overlay, item)
            influence[row, np.isin(history.items, overlay.items)] = (
                item_likeness(graph, overlay, item) + 1e-9
            ) * read
        return influence

    def shortlisted(self, history: History, allowed: np.ndarray, n: int, penalty: np.ndarray | None) -> Picks:
        """The allowed items that are likeliest to make the list, judged.

        Path counts say less about a long history, whose best-known items are used up, and about gems.
        """
        items, (graph, overlay, _) = np.flatnonzero(allowed), self.surroundings(history)
        size = (
            _SHORTLIST + min(50 * len(overlay.items) ** 0.5, 550) if self.scorer.ranks else _RATING_SHORTLIST
        )
        size = (size + _SHORTLIST_PER_PLACE * n) * (1 if penalty is None else 2)
        if len(items) > size:
            guesses = _SCORE_PER_LOG_PATHS * np.log(path_weights(graph, overlay)[items] + 1e-9)
            items = items[best_of(guesses if penalty is None else guesses - penalty[items], int(size))]
        read = self.scorer(graph.overlay_pairs([(overlay, items)]), graph)
        picks = Picks(items, read.scores, read.ratings)
        if not self.is_large:
            return picks
        picks = picks.take(best_of(self.penalised(picks, penalty).scores, n))
        return picks._replace(ratings=self.ratings(history, picks.items))

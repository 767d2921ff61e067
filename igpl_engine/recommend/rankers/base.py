"""What every ranker does, in dense ids."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from igpl_engine.core.selection import best_of
from igpl_engine.core.watching import OnProgress
from igpl_engine.errors import IgplError
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.graph.path_counts import NEIGHBOURHOOD
from igpl_engine.graph.popularity import popularity_scores
from igpl_engine.graph.rating_graph import RatingGraph
from igpl_engine.networks.scorer import Scorer
from igpl_engine.signals.likeness import Likeness
from igpl_engine.signals.store import Preparation

_ENOUGH_RATINGS = 20
# Parts of a score, beside the families of signals. TYPICAL is the score of a typical candidate.
SUBGRAPH, TYPICAL = "subgraph", "typical"


class Picks(NamedTuple):
    items: np.ndarray
    scores: np.ndarray
    ratings: np.ndarray  # predicted; they mean nothing where the data has none

    def take(self, rows: np.ndarray | slice) -> "Picks":
        return Picks(*(column[rows] for column in self))

    @staticmethod
    def joined(parts: Sequence["Picks"]) -> "Picks":
        nothing = Picks(np.empty(0, np.int64), np.empty(0), np.empty(0))
        return Picks(*(np.concatenate(columns) for columns in zip(nothing, *parts, strict=True)))


class Ranker(ABC):
    """Scores items for a history. A score is the log of a chance or, if the model does not rank, a rating."""

    is_large = False  # whether a history is ranked among only its `neighbours` most similar users
    rates_cold_items = False  # whether its rating of an item that nobody has rated means anything
    neighbours = NEIGHBOURHOOD
    hidden: np.ndarray | None = None  # a service's newer account of the data set's hidden items
    shares_tries = False  # whether leaving out an event is so dear that all of a list's items share each try

    def __init__(self, scorer: Scorer, preparation: Preparation | None = None) -> None:
        self.preparation = preparation or Preparation()
        self.scorer, self.dataset, self.graph = scorer, scorer.dataset, scorer.graph
        self.events = events_of(self.dataset)

    def ready(self, for_baskets: bool = False) -> None:  # noqa: B027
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

    @cached_property
    def likeness(self) -> Likeness:
        with self.preparation.in_use():
            return Likeness(self.dataset)

    @property
    def parts(self) -> dict[str, str]:
        """What a score is made of: each part's name, and what it says of an item in plain words."""
        return {SUBGRAPH: "The network's reading of the people and items around it"}

    def without(self, parts: Collection[str]) -> Self:
        """The same ranker with some of its `parts` switched off."""
        self._check_parts(parts)
        if parts:
            raise IgplError("This model is a subgraph network alone, so that cannot be switched off.")
        return self

    def features(self, history: History, items: np.ndarray) -> pd.DataFrame:
        """A row of signals for each item, as the mixer reads them."""
        raise IgplError("This model reads no signals. Choose IGPL+.", "model")

    def breakdown(self, history: History, item: int) -> dict[str, float]:
        """The parts of the item's score in a list, which add up to it."""
        if not self.is_personal(history):
            return {"popularity": float(self._popular(history, np.array([item]), 1, None).scores[0])}
        return self._breakdown(history, item)

    def _breakdown(self, history: History, item: int) -> dict[str, float]:
        return {SUBGRAPH: float(self.judge(history, np.array([item])).scores[0])}

    def _check_parts(self, parts: Collection[str]) -> None:
        if unknown := sorted(set(parts) - {*self.parts, SUBGRAPH}):
            raise IgplError(f"This model has no part {unknown[0]!r}. Choose from {', '.join(self.parts)}.")

    def surroundings(self, history: History) -> tuple[RatingGraph, History, np.ndarray | None]:
        """The graph that a history is ranked in, the history there, and that graph's users if not all."""
        return self.graph, self.graph.readable(history), None

    @abstractmethod
    def judge(self, history: History, items: np.ndarray) -> Picks:
        """These items' scores and predicted ratings. Each depends on the history and its own item alone."""

    @abstractmethod
    def scores(self, requests: Sequence[tuple[History, np.ndarray]]) -> list[np.ndarray]:
        """The score of each of the items beside each history."""

    def ratings(self, history: History, items: np.ndarray) -> np.ndarray:
        """Predicted ratings always come from the whole graph, where a rare item keeps all its raters."""
        return self.scorer(self.graph.overlay_pairs([(history, items)])).ratings

    def predict(
        self, users: np.ndarray, items: np.ndarray, on_progress: OnProgress | None = None
    ) -> np.ndarray:
        """The ratings of pairs of the data set's users and items; -1 is one that it lacks."""
        return self.scorer(self.graph.known_pairs(users, items), on_progress=on_progress).ratings

    @abstractmethod
    def reads(self, history: History, items: np.ndarray) -> np.ndarray:
        """A mask [items, history] of the events that can matter. An item's own rating is hidden from it."""

    @abstractmethod
    def tries(self, length: int) -> int:
        """How many events of a history of this length have their effect on an item measured."""

    @abstractmethod
    def estimated_influence(self, history: History, items: np.ndarray) -> np.ndarray:
        """[items, history]: a guess at which events move each item's score most. 0 for those never read."""

    def top(
        self,
        history: History,
        allowed: np.ndarray,
        n: int,
        penalty: np.ndarray | None = None,
        exact: bool = False,
    ) -> Picks:
        """The best `n` of the `allowed` items (a mask), best first. Of equal ones, the earlier item.

        Each item's score loses its `penalty`, in logs of a chance. An empty history gets the most liked
        items or, if it is one with times, those that are popular lately.
        """
        if not self.is_personal(history):
            return self._popular(history, np.flatnonzero(allowed), n, penalty)
        if exact:
            picks = self.judge(history, np.flatnonzero(allowed))
        else:
            picks = self.shortlisted(history, allowed, n, penalty)
        picks = self.penalised(picks, penalty)
        return picks.take(np.lexsort((picks.items, -picks.scores))[:n])

    def is_personal(self, history: History) -> bool:
        """Whether the model can read anything in this history."""
        return len((history if self.scorer.ranks else self.graph.readable(history)).items) > 0

    @property
    def rating_unit(self) -> float:
        """What a log of the odds is worth in a predicted rating, which moves far less between items."""
        return 0.3 * self.graph.adjacency.deviation

    def penalised(self, picks: Picks, penalty: np.ndarray | None) -> Picks:
        unit = 1.0 if self.scorer.ranks else self.rating_unit
        return picks if penalty is None else picks._replace(scores=picks.scores - unit * penalty[picks.items])

    @abstractmethod
    def shortlisted(self, history: History, allowed: np.ndarray, n: int, penalty: np.ndarray | None) -> Picks:
        """The allowed items that are likeliest to make a list of `n`, judged, before their penalty."""

    def _popularity(self, lately: bool) -> np.ndarray:
        return popularity_scores(self.dataset, lately)

    def _popular(self, history: History, items: np.ndarray, n: int, penalty: np.ndarray | None) -> Picks:
        is_timely = history.times is not None and history.recency > 0.5 and self.dataset.has_dates
        scores = self._popularity(is_timely)[items]
        scores = scores if penalty is None else scores - penalty[items]
        rows = best_of(scores, n)
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        return Picks(items[rows], scores[rows], self.ratings(history, items[rows]))

"""The ranker for a catalogue with no events yet, in which no model has a graph to read."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.liking import is_disliked
from igpl_engine.graph.history import History
from igpl_engine.graph.popularity import popularity_scores
from igpl_engine.recommend.rankers.base import Picks, Ranker
from igpl_engine.signals.likeness import Likeness
from igpl_engine.signals.tokens import attribute_flags, word_flags

_PART = "attributes"
_SHARPNESS = 8.0  # logs of the odds between an item just like the history's and one with nothing in common


class _SharedTokens(Likeness):
    """The cosine of two items' attributes and title words, of which the rarer count more."""

    def __init__(self, dataset: Dataset) -> None:
        flags = sparse.hstack([*attribute_flags(dataset.items).values(), word_flags(dataset.items)], "csr")
        weighted = sparse.csr_array(flags * np.log1p(flags.shape[0] / np.maximum(flags.sum(0), 1)))
        lengths = np.sqrt(weighted.power(2).sum(1)) + 1e-9
        self._vectors = sparse.csr_array(weighted / lengths[:, None])

    def between(self, items: np.ndarray, others: np.ndarray) -> np.ndarray:
        return (self._vectors[items] @ self._vectors[others].T).toarray()

    def to_mixture(self, items: np.ndarray, others: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return self._vectors[items] @ (shares @ self._vectors[others])

    def similar(self, item: int) -> np.ndarray:
        return self.between(np.array([item]), np.arange(self._vectors.shape[0]))[0]

    def places(self, items: np.ndarray) -> np.ndarray:
        return np.zeros((len(items), 2))


class AttributeRanker(Ranker):
    @cached_property
    def likeness(self) -> _SharedTokens:
        return _SharedTokens(self.dataset)

    @property
    def parts(self) -> dict[str, str]:
        return {_PART: "What it has in common with the history's items"}

    def enough_ratings(self) -> int:
        return 0

    def is_personal(self, history: History) -> bool:
        return len(history.items) > 0

    def judge(self, history: History, items: np.ndarray) -> Picks:
        shares = np.where(is_disliked(history.ratings, self.dataset.scale), -1, 1) / max(
            len(history.items), 1
        )
        likeness = self.likeness.to_mixture(items, history.items, shares)
        scores = _SHARPNESS * likeness + popularity_scores(self.dataset)[items]
        return Picks(items, scores, self.ratings(history, items))

    def scores(self, requests: Sequence[tuple[History, np.ndarray]]) -> list[np.ndarray]:
        return [self.judge(*request).scores for request in requests]

    def ratings(self, history: History, items: np.ndarray) -> np.ndarray:
        return np.full(len(items), np.nan)

    def shortlisted(self, history: History, allowed: np.ndarray, n: int, penalty: np.ndarray | None) -> Picks:
        return self.judge(history, np.flatnonzero(allowed))

    def reads(self, history: History, items: np.ndarray) -> np.ndarray:
        return items[:, None] != history.items

    def tries(self, length: int) -> int:
        return 40

    def estimated_influence(self, history: History, items: np.ndarray) -> np.ndarray:
        return self.likeness.between(items, history.items)

    def _breakdown(self, history: History, item: int) -> dict[str, float]:
        return {_PART: float(self.judge(history, np.array([item])).scores[0])}

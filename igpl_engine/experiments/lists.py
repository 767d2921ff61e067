"""Top-10 lists for newcomers: the two baselines, and how any method's lists are judged."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy import sparse

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.metrics import TOP, ndcg, relevant_from
from igpl_engine.errors import IgplError
from igpl_engine.experiments.plans import REVEALED
from igpl_engine.experiments.splits import Newcomer, newcomers, without_fold
from igpl_engine.graph.path_counts import liked_counts
from igpl_engine.graph.rating_graph import graph_of

Lister = Callable[[RatingArrays], np.ndarray]  # from one person's revealed ratings to their ten best items

EASE_INPUTS = ("rated", "liked", "rating")
EASE_PENALTIES = (10, 30, 100, 300, 1000, 3000)
EASE_MOST_ROWS = 10_000  # of the one matrix that it inverts
_VALIDATION_USERS = 500
_BLOCK = 256


def judge(lists: Sequence[np.ndarray], people: Sequence[Newcomer], dataset: Dataset) -> dict[str, float]:
    """NDCG@10 and recall@10 over the people with a hidden high rating, and the share of items on any list."""
    threshold = relevant_from(dataset.scale)
    wanted = [person.hidden.items[person.hidden.values >= threshold] for person in people]
    cases = [(listed, relevant) for listed, relevant in zip(lists, wanted, strict=True) if len(relevant)]
    if not cases:
        raise IgplError(
            f"Too few users of {dataset.name} have over 10 ratings with high ones among them, "
            "so lists cannot be judged. Choose a larger data set."
        )
    return {
        "ndcg": float(np.mean([ndcg(listed, relevant) for listed, relevant in cases])),
        "recall": float(np.mean([np.isin(relevant, listed).mean() for listed, relevant in cases])),
        "coverage": len(np.unique(np.concatenate(lists))) / len(dataset.items),
        "users": len(cases),
    }


def most_liked(dataset: Dataset) -> Lister:
    counts = liked_counts(graph_of(dataset))
    return lambda revealed: _best(counts, revealed)


class Ease:
    """EASE (Steck, 2019). With P = (XᵀX + λI)⁻¹, a history x gives an unrated item j the score −(xP)ⱼ / Pⱼⱼ.

    With fewer users than items it inverts K = (XXᵀ + λI)⁻¹ instead, since λP = I − XᵀKX.
    """

    def __init__(self, dataset: Dataset, entries: str, penalty: float) -> None:
        self.scale, self.entries, ratings = dataset.scale, entries, dataset.arrays
        users = np.unique(ratings.users, return_inverse=True)[1]
        self.items, items = np.unique(ratings.items, return_inverse=True)
        self.by_item = sparse.csr_array((self._weights(ratings.values), (items, users)))  # Xᵀ
        self.n_items, self.dual = len(dataset.items), self.by_item.shape[1] < len(self.items)
        narrow = self.by_item if self.dual else self.by_item.T
        gram = (narrow.T @ narrow).toarray()
        gram[np.diag_indices_from(gram)] += penalty
        self.inverse = np.linalg.inv(gram)
        self.diagonal = np.diag(self.inverse)
        if self.dual:
            blocks = (self.by_item[start : start + _BLOCK] for start in range(0, len(self.items), _BLOCK))
            self.diagonal = 1 - np.hstack([(rows * (rows @ self.inverse)).sum(1) for rows in blocks])

    def scores(self, revealed: RatingArrays) -> np.ndarray:
        known = revealed.take(np.isin(revealed.items, self.items))
        rows, weights = np.searchsorted(self.items, known.items), self._weights(known.values)
        if self.dual:
            pull = self.by_item @ (self.inverse @ (weights @ self.by_item[rows]))
        else:
            pull = -weights @ self.inverse[rows]
        scores = np.zeros(self.n_items)
        scores[self.items] = pull / self.diagonal
        return scores

    def __call__(self, revealed: RatingArrays) -> np.ndarray:
        return _best(self.scores(revealed), revealed)

    def _weights(self, values: np.ndarray) -> np.ndarray:
        if self.entries == "rating":  # from 0.2 to 1 on any scale
            return np.interp(values, (self.scale.low, self.scale.high), (0.2, 1.0))
        return (values >= (relevant_from(self.scale) if self.entries == "liked" else -np.inf)).astype(float)


def tune_ease(dataset: Dataset) -> dict[str, tuple[str, int]]:
    """For each amount revealed, the input and penalty with the best NDCG on a fifth of the training users."""
    inner = without_fold(dataset, 0, _VALIDATION_USERS)
    assert inner.test_arrays is not None
    groups = {revealed: newcomers(inner.test_arrays, revealed) for revealed in REVEALED}
    gains: dict[str, dict[tuple[str, int], float]] = {revealed: {} for revealed in REVEALED}
    for setting in product(EASE_INPUTS, EASE_PENALTIES):
        ease = Ease(inner, *setting)
        for revealed, people in groups.items():
            lists = [ease(person.revealed) for person in people]
            gains[revealed][setting] = judge(lists, people, inner)["ndcg"]
    return {revealed: max(tried, key=tried.__getitem__) for revealed, tried in gains.items()}


def _best(scores: np.ndarray, revealed: RatingArrays) -> np.ndarray:
    most = min(TOP + len(revealed), len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -most)[-most])
    contenders = contenders[~np.isin(contenders, revealed.items)]
    return contenders[np.argsort(-scores[contenders], kind="stable")[:TOP]]

"""EASE (Steck, 2019): each item as a ridge regression on all the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.history import History
from igpl_engine.methods.matrices import ENTRIES, event_matrix, history_matrix
from igpl_engine.methods.method import Method
from igpl_engine.methods.registry import register

MOST_ROWS = 30_000  # of the one matrix that it inverts, which then takes 15 GB in all
QUICK_ROWS = 3000
_QUICK_PRODUCTS, _QUICK_EVENTS = 1e11, 500_000
_SPARSE_COST = 300  # a product in a sparse multiplication, in those of a dense one
_BLOCK = 2048


class _Gram(NamedTuple):
    """What every penalty shares."""

    items: np.ndarray
    by_item: sparse.csr_array  # Xᵀ, of those items and of the users who have events
    products: np.ndarray  # XᵀX, or XXᵀ where that is smaller


@register
@dataclass(eq=False)
class Ease(Method):
    """With P = (XᵀX + λI)⁻¹, a history x gives an item j that it lacks the score −(xP)ⱼ / Pⱼⱼ.

    With fewer users than items it inverts K = (XXᵀ + λI)⁻¹ instead, since λP = I − XᵀKX.
    """

    name, label, about = "ease", "EASE", "By a linear model of items"

    entries: str = "rating"
    penalty: float = 300
    most_items: int | None = None  # only the best-known ones are read and offered

    def __post_init__(self) -> None:
        super().__post_init__()
        self._last_gram: dict[object, _Gram] = {}  # shared by the copies that try each penalty

    def obstacle(self, dataset: Dataset) -> str:
        too_large = min(*_active(dataset), self.most_items or np.inf) > MOST_ROWS
        return f"takes at most {MOST_ROWS:,} users or that many items" if too_large else ""

    def choices(self, dataset: Dataset) -> dict[str, Sequence[Any]]:
        varied = dataset.has_ratings and not (self.most_items and len(dataset.arrays) > _QUICK_EVENTS)
        return {"penalty": (10, 30, 100, 300, 1000, 3000), **({"entries": ENTRIES} if varied else {})}

    def within_seconds(self, dataset: Dataset) -> Self:
        users, items = _active(dataset)
        if min(users, items) <= QUICK_ROWS and len(dataset.arrays) <= _QUICK_EVENTS:
            return self
        affordable = np.sqrt(_QUICK_PRODUCTS / users) if len(dataset.arrays) > _QUICK_EVENTS else QUICK_ROWS
        lighter = replace(self, most_items=int(np.clip(round(affordable, -2), 500, QUICK_ROWS)))
        if items > (lighter.most_items or 0):
            lighter.label = f"EASE on {lighter.most_items:,} items"
        return lighter

    def fit(self, dataset: Dataset) -> None:
        from scipy.linalg import lapack

        self.items, self.by_item, products = self._gram(dataset)
        ridge = products.copy().T  # LAPACK works in place on this order
        ridge[np.diag_indices_from(ridge)] += self.penalty
        half = lapack.spotri(lapack.spotrf(ridge, overwrite_a=True)[0], overwrite_c=True)[0]
        self.inverse = np.ascontiguousarray(half + half.T)
        self.diagonal = half.diagonal().copy()
        np.fill_diagonal(self.inverse, self.diagonal)
        self.dual = len(products) < len(self.items)
        if self.dual:
            blocks = (self.by_item[start : start + _BLOCK] for start in range(0, len(self.items), _BLOCK))
            self.diagonal = 1 - np.hstack([(rows * (rows @ self.inverse)).sum(1) for rows in blocks])

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        known = history_matrix(self.dataset, histories, self.entries)[:, self.items]
        if self.dual:
            pull = (self.by_item @ (self.inverse @ (known @ self.by_item).toarray().T)).T
        else:
            pull = -known @ self.inverse
        scores = np.zeros((len(histories), len(self.dataset.items)), np.float32)
        scores[:, self.items] = pull / self.diagonal
        return scores

    def _gram(self, dataset: Dataset) -> _Gram:
        key = dataset, self.entries, self.most_items
        if key in self._last_gram:
            return self._last_gram[key]
        self._last_gram.clear()  # it can take gigabytes
        counts = np.bincount(dataset.arrays.items)
        items = np.sort(np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][: self.most_items])
        matrix = event_matrix(dataset, self.entries)[:, items]
        matrix = matrix[np.flatnonzero(np.diff(matrix.indptr))] if matrix.nnz else matrix
        by_item = matrix.T.tocsr()
        gram = _Gram(items, by_item, _products(by_item if matrix.shape[0] < len(items) else matrix))
        self._last_gram[key] = gram
        return gram


def _products(tall: sparse.csr_array) -> np.ndarray:
    """AᵀA as a dense matrix, by whichever of sparse and dense multiplication is quicker."""
    height, width = tall.shape
    if _SPARSE_COST * (np.diff(tall.indptr).astype(float) ** 2).sum() < height * width**2:
        return (tall.T @ tall).toarray()
    products = np.zeros((width, width), np.float32)
    for start in range(0, height, _BLOCK):
        block = tall[start : start + _BLOCK].toarray()
        products += block.T @ block
    return products


def _active(dataset: Dataset) -> tuple[int, int]:
    """How many users, and how many items, have events."""
    users, items = (
        np.count_nonzero(np.bincount(ids)) for ids in (dataset.arrays.users, dataset.arrays.items)
    )
    return int(users), int(items)

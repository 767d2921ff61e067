"""Events and histories as sparse matrices with a column for each item."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.hashing import mix
from igpl_engine.core.liking import is_liked
from igpl_engine.graph.history import History

# What an entry is: 1 for any event, the rating as 0.2 to 1, or 1 for a high rating. No rating counts 1.
ENTRIES = ("rated", "rating", "liked")


def event_matrix(dataset: Dataset, entries: str = "rated") -> sparse.csr_array:
    """[users, items]. A repeat adds nothing."""
    events = dataset.arrays
    return _matrix(dataset, entries, events.users, events.items, events.values, len(dataset.user_ids))


def history_matrix(
    dataset: Dataset, histories: Sequence[History], entries: str = "rated"
) -> sparse.csr_array:
    """[histories, items]."""
    rows = np.repeat(np.arange(len(histories)), [len(history.items) for history in histories])
    items, ratings = (np.concatenate(column) for column in list(zip(*histories, strict=True))[:2])
    return _matrix(dataset, entries, rows, items, ratings, len(histories))


def basket_numbers(events: RatingArrays) -> np.ndarray:
    """A number for each event's basket. With no column for it, a basket is what a user did at one moment."""
    keys = events.timestamps if events.baskets is None else events.baskets
    assert keys is not None
    if events.baskets is not None:
        keys = np.where(keys == 0, np.arange(len(keys)), keys)
    return pd.factorize(mix(events.users.astype(np.uint64)) + keys.astype(np.uint64))[0]


def tie_breaks(dataset: Dataset) -> np.ndarray:
    """Each item's popularity, as a score too small to outweigh any count."""
    counts = np.bincount(dataset.arrays.items, minlength=len(dataset.items))
    return 1e-4 * counts / (counts.max(initial=0) + 1)


def _matrix(
    dataset: Dataset, entries: str, rows: np.ndarray, items: np.ndarray, ratings: np.ndarray, height: int
) -> sparse.csr_array:
    values, scale = np.ones(len(ratings), np.float32), dataset.scale
    if entries == "rating":
        values[:] = np.nan_to_num(np.interp(ratings, (scale.low, scale.high), (0.2, 1.0)), nan=1)
    elif entries == "liked":
        values[:] = is_liked(ratings, scale)
    places = rows.astype(np.int32, copy=False), items.astype(np.int32, copy=False)
    matrix = sparse.csr_array((values, places), (height, len(dataset.items)))
    matrix.eliminate_zeros()
    np.minimum(matrix.data, 1, out=matrix.data)
    return matrix

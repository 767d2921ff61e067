"""Each user's events, rated or not, with the repeats of a pair merged."""

from functools import cached_property

import numpy as np

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.prepared import derived
from igpl_engine.graph.history import History
from igpl_engine.runtime.compiler import kernel, read_only


class Events:
    """`pairs` has one row for each user and item, with its latest time and the sum of its weights."""

    def __init__(self, dataset: Dataset) -> None:
        self.n_users, self.n_items = len(dataset.user_ids), len(dataset.items)
        self._rows, self._has_dates = dataset.arrays, dataset.has_dates
        self.pairs = dataset.arrays if dataset.has_ratings else self._merged(dataset.arrays)

    @cached_property
    def item_counts(self) -> np.ndarray:
        """The number of users who interacted with each item."""
        return np.bincount(self.pairs.items, minlength=self.n_items)

    @cached_property
    def by_user(self) -> tuple[np.ndarray, np.ndarray]:
        """`bounds` and `rows`: the pairs of user u are `rows[bounds[u] : bounds[u + 1]]`."""
        return group_rows(read_only(self.pairs.users, np.int32), self.n_users)

    @cached_property
    def _rows_by_user(self) -> tuple[np.ndarray, np.ndarray]:
        if self.pairs is self._rows:
            return self.by_user
        return group_rows(read_only(self._rows.users, np.int32), self.n_users)

    def of_user(self, user: int) -> RatingArrays:
        """Their rows, repeats included, in the data set's order."""
        bounds, rows = self._rows_by_user
        return self._rows.take(rows[bounds[user] : bounds[user + 1]])

    def history(self, user: int) -> History:
        return History.of(self.of_user(user), user, is_dated=self._has_dates)

    def _merged(self, arrays: RatingArrays) -> RatingArrays:
        """What `by_pair` gives for rows with no ratings, without sorting the whole table."""
        bounds, rows = group_rows(read_only(arrays.users, np.int32), self.n_users)
        first, pair = _first_rows(bounds, rows, read_only(arrays.items, np.int32), self.n_items)
        if len(first) == len(arrays):
            return arrays
        pairs = arrays.take(first)
        if pairs.timestamps is not None and arrays.timestamps is not None:
            np.maximum.at(pairs.timestamps, pair, arrays.timestamps)
        weights = np.bincount(pair, arrays.weights).astype(np.float32)
        return RatingArrays(pairs.users, pairs.items, pairs.values, pairs.timestamps, weights)


@derived
def events_of(dataset: Dataset) -> Events:
    """The events of a data set, never of its test split. They are grouped once."""
    return Events(dataset)


@kernel
def group_rows(keys: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort: the bounds of each key's run, and the rows in order of their keys."""
    cursor = np.zeros(n_keys + 2, np.int64)
    for row in range(len(keys)):
        cursor[keys[row] + 2] += 1
    for key in range(n_keys):
        cursor[key + 2] += cursor[key + 1]
    rows = np.empty(len(keys), np.int32)
    for row in range(len(keys)):
        rows[cursor[keys[row] + 1]] = row
        cursor[keys[row] + 1] += 1
    return cursor[:-1], rows


@kernel
def _first_rows(
    bounds: np.ndarray, rows: np.ndarray, items: np.ndarray, n_items: int
) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct pair, and each row's place among those."""
    first, pair = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    latest, count = np.zeros(n_items, np.int64), 0  # 1 + the place of the last pair with each item
    for user in range(len(bounds) - 1):
        earlier = count
        for row in rows[bounds[user] : bounds[user + 1]]:
            if latest[items[row]] <= earlier:
                first[count] = row
                count += 1
                latest[items[row]] = count
            pair[row] = latest[items[row]] - 1
    return first[:count], pair

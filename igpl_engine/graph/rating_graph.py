"""The bipartite graph of ratings, and the pairs that are asked of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset, RatingArrays, Scale
from igpl_engine.core.prepared import derived
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.runtime.compiler import kernel, read_only, unsigned

DAMPING = 5.0  # pseudo-ratings that pull a bias towards zero


class Adjacency(NamedTuple):
    """One CSR over users, then items, then one spare item that stands for any unknown one."""

    indptr: np.ndarray  # int64 [nodes + 1]
    neighbours: np.ndarray  # int32 [2 × ratings]
    ratings: np.ndarray  # float32 [2 × ratings]
    bias: np.ndarray  # float32 [nodes], in standard deviations
    spread: np.ndarray  # float32 [nodes]: how far a node's ratings stray from the biases
    mean: float
    deviation: float
    n_users: int


class Pairs(NamedTuple):
    """Pairs to score: pair i joins the history `starts[i]:stops[i]` to the item node `targets[i]`."""

    history_nodes: np.ndarray  # int32
    history_ratings: np.ndarray  # float32
    starts: np.ndarray  # int64 [pairs], as are the rest
    stops: np.ndarray
    users: np.ndarray
    targets: np.ndarray

    def take(self, rows: slice) -> "Pairs":
        return Pairs(self.history_nodes, self.history_ratings, *(column[rows] for column in self[2:]))


class RatingGraph:
    """Users and items joined by ratings. It never changes, so threads can share it."""

    def __init__(
        self, arrays: RatingArrays, n_users: int, n_items: int, scale: Scale, is_rated: bool = True
    ) -> None:
        self.is_rated = is_rated
        self.n_users, self.n_items, self.n_ratings, self.scale = n_users, n_items, len(arrays), scale
        columns = (
            read_only(arrays.users, np.int32),
            read_only(arrays.items, np.int32),
            read_only(arrays.values, np.float64),
        )
        indptr, neighbours, ratings, mean, deviation = _link(*columns, n_users, n_users + n_items + 1)
        bias, spread = _fit_biases(indptr, neighbours, ratings, mean, deviation)
        self.adjacency = Adjacency(indptr, neighbours, ratings, bias, spread, mean, deviation, n_users)
        self.degrees = np.diff(indptr)
        self.user_degrees, self.item_degrees = self.degrees[:n_users], self.degrees[n_users:-1]

    @cached_property
    def most_raters(self) -> int:
        return int(self.item_degrees.max(initial=0))

    def history(self, user: int) -> History:
        rows = slice(*self.adjacency.indptr[user : user + 2])
        return History(self.adjacency.neighbours[rows] - self.n_users, self.adjacency.ratings[rows], user)

    def readable(self, history: History) -> History:
        """A history as this graph holds one: its ratings or, if the data has none, a 1 for each item."""
        blank = np.isnan(history.ratings)
        if not self.is_rated:
            return history._replace(ratings=np.ones(len(blank), np.float32))
        return history.take(~blank) if blank.any() else history

    def known_pairs(self, users: np.ndarray, items: np.ndarray) -> Pairs:
        """Pairs of the graph's own users and items, where -1 is an unknown one. Nothing is copied."""
        users, indptr = users.astype(np.int64), self.adjacency.indptr
        starts = np.where(users < 0, 0, indptr[users])
        targets = self.n_users + np.where(items < 0, self.n_items, items).astype(np.int64)
        return Pairs(*self.adjacency[1:3], starts, indptr[users + 1], users, targets)

    def overlay_pairs(self, requests: Sequence[tuple[History, np.ndarray]]) -> Pairs:
        """Pair each history with each of the items beside it."""
        histories, items = [self.readable(history) for history, _ in requests], [some for _, some in requests]
        bounds = np.cumsum([0, *(len(history.items) for history in histories)], dtype=np.int64)
        owner = np.repeat(np.arange(len(requests)), [len(some) for some in items])
        return Pairs(
            (np.concatenate([history.items for history in histories]) + self.n_users).astype(np.int32),
            np.concatenate([history.ratings for history in histories]).astype(np.float32),
            bounds[owner],
            bounds[owner + 1],
            np.array([history.user for history in histories], np.int64)[owner],
            np.concatenate(items).astype(np.int64) + self.n_users,
        )

    def among(self, users: np.ndarray) -> "RatingGraph":
        """The graph of these users alone, numbered in their order, with the same items."""
        counts = self.user_degrees[users]
        shift = self.adjacency.indptr[users] - (np.cumsum(counts) - counts)
        rows = np.arange(counts.sum()) + np.repeat(shift, counts)
        arrays = RatingArrays(
            np.repeat(np.arange(len(users), dtype=np.int32), counts),
            self.adjacency.neighbours[rows] - np.int32(self.n_users),
            self.adjacency.ratings[rows],
        )
        return RatingGraph(arrays, len(users), self.n_items, self.scale, self.is_rated)


@derived
def graph_of(dataset: Dataset) -> RatingGraph:
    """The graph of a data set's ratings, never of its test split. It is built once."""
    sizes = len(dataset.user_ids), len(dataset.items)
    return RatingGraph(graph_rows(dataset), *sizes, dataset.scale, dataset.has_ratings)


def graph_rows(dataset: Dataset) -> RatingArrays:
    """The graph's edges: the rated rows or, in a table with no ratings, each pair with a rating of 1."""
    pairs = events_of(dataset).pairs
    return pairs.rated() if dataset.has_ratings else replace(pairs, values=np.ones(len(pairs)))


def as_typed(ratings: np.ndarray) -> np.ndarray:
    """The graph's float32 ratings as the float64 that people wrote: 0.219, not 0.21899999678."""
    distinct, which = np.unique(ratings, return_inverse=True)
    return distinct.astype(str).astype(np.float64)[which]


@kernel
def _link(
    users: np.ndarray, items: np.ndarray, values: np.ndarray, n_users: int, n_nodes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float]:
    cursor = np.zeros(n_nodes + 2, np.int64)
    total = 0.0
    for row in range(len(values)):
        cursor[users[row] + 2] += 1
        cursor[items[row] + n_users + 2] += 1
        total += values[row]
    for node in range(n_nodes):
        cursor[node + 2] += cursor[node + 1]
    mean, squares = total / max(len(values), 1), 0.0
    neighbours, ratings = np.empty(2 * len(values), np.int32), np.empty(2 * len(values), np.float32)
    for row in range(len(values)):
        user, item = np.int64(users[row]), np.int64(items[row] + n_users)
        for end, other in ((user, item), (item, user)):
            slot = unsigned(cursor[end + 1])
            neighbours[slot], ratings[slot] = other, values[row]
            cursor[end + 1] += 1
        squares += (values[row] - mean) ** 2
    deviation = np.sqrt(squares / max(len(values), 1))
    return cursor[:-1], neighbours, ratings, mean, deviation if deviation > 1e-6 * abs(mean) else 1.0


@kernel
def _fit_biases(
    indptr: np.ndarray, neighbours: np.ndarray, ratings: np.ndarray, mean: float, deviation: float
) -> tuple[np.ndarray, np.ndarray]:
    """Alternate damped means of users and items, ending on the items."""
    n_nodes = len(indptr) - 1
    bias, spread = np.zeros(n_nodes, np.float32), np.zeros(n_nodes, np.float32)
    centre, scale = np.float32(mean), np.float32(1 / deviation)
    for _ in range(6):
        for node in range(n_nodes):
            total = squares = np.float32(0)
            for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
                rest = (ratings[edge] - centre) * scale - bias[np.uint32(neighbours[edge])]
                total += rest
                squares += rest * rest
            degree = indptr[node + 1] - indptr[node]
            own = total / (degree + DAMPING)
            bias[node] = own
            strays = squares - 2 * own * total + degree * own * own
            spread[node] = np.sqrt((strays + 0.7 * DAMPING) / (degree + DAMPING))
    return bias, spread

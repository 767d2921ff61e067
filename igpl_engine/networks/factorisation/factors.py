"""A rating from the whole graph: a factorisation fitted by variational Bayes.

rating = the user's bias + the item's bias + the product of their 15 factors. What is expected of a user
before their ratings are read is a regression on which items they rated, and likewise for an item. That
reaches two hops and more. The priors and the noise are estimated too, so there is no penalty to tune.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from igpl_engine.core.hashing import mix
from igpl_engine.graph.rating_graph import DAMPING, Pairs, RatingGraph
from igpl_engine.networks.factorisation.posteriors import (
    WIDTH,
    Lists,
    certain_moments,
    holds,
    posteriors,
    row_sums,
)

_DIRECTIONS = 32  # of who rated what
_POWER_STEPS = 3
_RIDGE = 2.0
_MOST_PASSES, _FEWEST_PASSES = 24, 6
_WORK, _WORK_OF_A_NODE = 22_000_000, 45  # in passes over one rating
_FIRST_VARIANCE, _FIRST_FACTOR_VARIANCE = 0.15, 0.5
_LEAST_VARIANCE = 1e-3  # keeps float32 sound on data that the factors explain wholly
_AT_ONCE = 20_000  # pairs


class _Prior(NamedTuple):
    slopes: np.ndarray  # [features, WIDTH]
    precision: np.ndarray  # [WIDTH, WIDTH]


@dataclass(frozen=True, eq=False)
class Factors:
    """It keeps nothing of any user: each history is folded in anew, less the item that is asked about."""

    mean: float
    deviation: float
    n_users: int
    traces: np.ndarray  # a row for each item; see _traces
    means: np.ndarray
    moments: np.ndarray
    user_prior: _Prior
    noise: float
    lengths: tuple[int, int]  # of the shortest and the longest history that it was fitted on

    def __call__(self, pairs: Pairs) -> np.ndarray:
        """Predicted ratings, on the data's scale and not clipped."""
        starts = range(0, len(pairs.targets), _AT_ONCE)
        parts = [self._predict(pairs.take(slice(start, start + _AT_ONCE))) for start in starts]
        return np.concatenate(parts or [np.empty(0)])

    def _predict(self, pairs: Pairs) -> np.ndarray:
        nodes, ratings, starts, stops, _, targets = pairs
        is_new = holds(Lists(nodes, ratings, starts, stops, targets, self.n_users))
        # A list's candidates share one history, which is folded in once.
        is_new[1:] = is_new[1:] | is_new[:-1] | (starts[1:] != starts[:-1]) | (stops[1:] != stops[:-1])
        is_new[0] = True
        lists = Lists(nodes, ratings, starts[is_new], stops[is_new], targets[is_new], self.n_users)
        expected = _features(row_sums(lists, self.traces), self.lengths) @ self.user_prior.slopes
        users = posteriors(
            lists,
            self.mean,
            self.deviation,
            self.moments,
            expected,
            self.user_prior.precision,
            self.noise,
            np.zeros(len(expected), np.float32),
        ).means[is_new.cumsum() - 1]
        items = self.means[targets - self.n_users]
        total = users[:, 0] + items[:, 0] + np.vecdot(users[:, 1:], items[:, 1:])
        return self.mean + self.deviation * total.astype(np.float64)


def passes_for(graph: RatingGraph) -> int:
    """As many passes as a fixed amount of work allows, or 0 where that is too few."""
    passes = min(_WORK // (graph.n_ratings + _WORK_OF_A_NODE * len(graph.degrees)), _MOST_PASSES)
    return passes if passes >= _FEWEST_PASSES else 0


def fit_factors(graph: RatingGraph, item_keys: np.ndarray, passes: int) -> Factors:
    """`item_keys` are hashes of the items' ids. They seed the start, so row order does not matter."""
    adjacency, n_users = graph.adjacency, graph.n_users
    bounds = adjacency.indptr[: n_users + 1], adjacency.indptr[n_users:]
    sides = [
        Lists(adjacency.neighbours, adjacency.ratings, ends[:-1], ends[1:], np.full(len(ends) - 1, -1), first)
        for ends, first in zip(bounds, (n_users, 0), strict=True)
    ]
    degrees = [np.diff(ends) for ends in bounds]
    lengths = [(int(side[side > 0].min()), int(side.max())) for side in degrees]
    signs = _random_signs(item_keys)
    traces = _traces(sides, degrees, signs)
    features = [_features(row_sums(sides[side], traces[1 - side]), lengths[side]) for side in range(2)]
    weights = [(side / (side + DAMPING)).astype(np.float32) for side in degrees]
    regressions = [_regression(*side) for side in zip(features, weights, strict=True)]

    means, noise = _start(graph, signs[:, : WIDTH - 1])
    moments, precision = certain_moments(means), np.eye(WIDTH, dtype=np.float32) / _FIRST_VARIANCE
    priors = [_Prior(np.zeros((side.shape[1], WIDTH), np.float32), precision) for side in features]
    expected = [np.zeros((len(side), WIDTH), np.float32) for side in features]
    for side in (0, 1) * passes:
        means, moments, doubt, squared_error = posteriors(
            sides[side],
            adjacency.mean,
            adjacency.deviation,
            moments,
            expected[side],
            priors[side].precision,
            noise,
            weights[side],
        )
        slopes = regressions[side] @ means
        expected[side] = features[side] @ slopes
        strays = means - expected[side]
        covariance = (strays.T @ (strays * weights[side][:, None]) + doubt) / weights[side].sum()
        sizes, directions = np.linalg.eigh(covariance)
        precision = (directions / sizes.clip(_LEAST_VARIANCE)) @ directions.T
        priors[side] = _Prior(slopes, precision.astype(np.float32))
        if side:
            noise = max(squared_error / graph.n_ratings, _LEAST_VARIANCE)
    return Factors(
        adjacency.mean, adjacency.deviation, n_users, traces[1], means, moments, priors[0], noise, lengths[0]
    )


def _random_signs(item_keys: np.ndarray) -> np.ndarray:
    """A row of ±1 for each item, then one for the graph's spare item."""
    bits = mix(np.append(item_keys, np.uint64(0)))[:, None] >> np.arange(_DIRECTIONS, dtype=np.uint64)
    return 2 * (bits & 1).astype(np.float32) - 1


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """The orthonormal columns nearest to these, whatever the rows' order. Directions they lack stay 0."""
    sizes, directions = np.linalg.eigh(columns.T.astype(np.float64) @ columns)
    real = sizes > 1e-9 * sizes[-1]
    return (columns @ ((directions[:, real] / np.sqrt(sizes[real])) @ directions[:, real].T)).astype(
        np.float32
    )


def _traces(sides: list[Lists], degrees: list[np.ndarray], signs: np.ndarray) -> list[np.ndarray]:
    """What each user, and each item, adds to the features of the nodes that it meets.

    That is its place in the leading directions of who rated what, the log of its degree, and a 1 to count it.
    """
    damping = [(np.maximum(side, 1) ** -0.5).astype(np.float32)[:, None] for side in degrees]
    places = [signs, signs * damping[1]]
    for _ in range(_POWER_STEPS):
        users = row_sums(sides[0], places[1]) * damping[0] ** 2
        places = [users, _orthonormal(row_sums(sides[1], users) * damping[1]) * damping[1]]
    places[0] = row_sums(sides[0], places[1]) * damping[0] ** 2
    traces = []
    for side, place in enumerate(places):
        squares = np.square(row_sums(sides[1 - side], place)).sum(1) / (degrees[1 - side] + DAMPING)
        unit = np.sqrt(squares[degrees[1 - side] > 0].mean())
        columns = place / unit, np.log(np.maximum(degrees[side], 1)), np.ones(len(place))
        traces.append(np.column_stack(columns).astype(np.float32))
    return traces


def _features(sums: np.ndarray, lengths: tuple[int, int]) -> np.ndarray:
    """Turn sums of traces into features, in place but for a last column of ones."""
    count = sums[:, -1].copy()
    sums[:, :-2] /= np.sqrt(count + DAMPING)[:, None]
    sums[:, -2] /= np.maximum(count, 1)
    sums[:, -1] = np.log(count.clip(*lengths)) / 2
    return np.concatenate([sums, np.ones((len(sums), 1), np.float32)], 1)


def _regression(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The matrix that turns a row for each node into their weighted ridge slopes. The intercept is free."""
    weighted = features.T.astype(np.float64) * weights
    penalty = np.diag(np.append(np.full(features.shape[1] - 1, _RIDGE), 0))
    return (np.linalg.inv(weighted @ features + penalty) @ weighted).astype(np.float32)


def _start(graph: RatingGraph, signs: np.ndarray) -> tuple[np.ndarray, float]:
    """The items' damped biases with the leading directions of the residuals, and a guess at the noise."""
    adjacency, n_users, rows = graph.adjacency, graph.n_users, slice(graph.n_ratings)
    items, item_bias = adjacency.neighbours[rows] - n_users, adjacency.bias[n_users:]
    rest = (adjacency.ratings[rows] - adjacency.mean) / adjacency.deviation - item_bias[items]
    rest -= np.repeat(adjacency.bias[:n_users], graph.user_degrees)
    residuals = sparse.csr_array((rest, items, adjacency.indptr[: n_users + 1]), (n_users, len(signs)))
    for _ in range(_POWER_STEPS + 1):
        signs = _orthonormal(residuals.T @ (residuals @ signs))
    size = (_FIRST_FACTOR_VARIANCE * np.count_nonzero(graph.item_degrees)) ** 0.5
    means = np.column_stack([item_bias, size * signs]).astype(np.float32)
    return means, max(0.7 * float(rest.var()), _LEAST_VARIANCE)

"""Bayesian ridge regressions, one for each list of ratings: the inner loop of a factorisation.

A node has `WIDTH` unknowns: its bias, then its factors. What it offers the other side is its `moments`: the
expected products of each two of (1, factors, bias), as the upper triangle's rows one after another.
"""

from typing import NamedTuple

import numpy as np

from igpl_engine.runtime.compiler import helper, kernel, unsigned
from igpl_engine.runtime.lanes import load, repeat, store

WIDTH = 16
MOMENTS = 160  # 153, padded to whole vectors
f32 = np.float32


class Lists(NamedTuple):
    """List i holds the ratings `starts[i]:stops[i]`, less that of the node `hidden[i]`."""

    nodes: np.ndarray  # int32
    ratings: np.ndarray  # float32
    starts: np.ndarray  # int64 [lists], as are the next two
    stops: np.ndarray
    hidden: np.ndarray
    first: int  # the node in row 0 of the tables that the lists are read against


class Posteriors(NamedTuple):
    means: np.ndarray  # float32 [lists, WIDTH]
    moments: np.ndarray  # float32 [lists, MOMENTS]
    doubt: np.ndarray  # [WIDTH, WIDTH]: the weighted sum of the covariances
    squared_error: float  # expected, summed over all ratings


@kernel
def holds(lists: Lists) -> np.ndarray:
    """Whether each list has a rating to hide."""
    found = np.empty(len(lists.starts), np.bool_)
    for row in range(len(found)):
        count, wanted = 0, np.int32(lists.hidden[row])
        for edge in range(unsigned(lists.starts[row]), unsigned(lists.stops[row])):
            count += lists.nodes[edge] == wanted
        found[row] = count > 0
    return found


@kernel
def row_sums(lists: Lists, table: np.ndarray) -> np.ndarray:
    """For each list, the sum of its nodes' rows."""
    sums = np.zeros((len(lists.starts), table.shape[1]), np.float32)
    for row in range(len(sums)):
        for edge in range(lists.starts[row], lists.stops[row]):
            if lists.nodes[edge] != lists.hidden[row]:
                other = unsigned(lists.nodes[edge] - lists.first)
                for column in range(table.shape[1]):
                    sums[row, column] += table[other, column]
    return sums


@helper
def _invert(matrix: np.ndarray) -> None:
    """Gauss-Jordan in place. The matrix is positive definite, so it needs no pivoting."""
    column = np.empty(WIDTH, np.float32)
    for pivot in range(WIDTH):
        for row in range(WIDTH):
            column[row], matrix[row, pivot] = matrix[row, pivot], f32(row == pivot)
        leading = load(matrix, pivot * WIDTH, WIDTH) * repeat(f32(1) / column[pivot], WIDTH)
        for row in range(WIDTH):
            store(
                matrix, row * WIDTH, load(matrix, row * WIDTH, WIDTH) + leading * repeat(-column[row], WIDTH)
            )
        store(matrix, pivot * WIDTH, leading)


@kernel
def posteriors(
    lists: Lists,
    mean: float,
    deviation: float,
    offered: np.ndarray,
    prior_means: np.ndarray,
    precision: np.ndarray,
    noise: float,
    weights: np.ndarray,
) -> Posteriors:
    """Each list's unknowns, if (rating − mean) / deviation = both biases + the factors' product + noise."""
    count = len(lists.starts)
    means, moments = np.zeros((count, WIDTH), np.float32), np.zeros((count, MOMENTS), np.float32)
    doubt, squared_error = np.zeros((WIDTH, WIDTH)), 0.0
    sums, rated = np.empty(MOMENTS, np.float32), np.empty(2 * WIDTH, np.float32)
    gram, covariance = np.empty((WIDTH, WIDTH), np.float32), np.empty((WIDTH, WIDTH), np.float32)
    target, pull, sharpness = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32), f32(1 / noise)
    for row in range(count):
        sums[:], rated[:], squares = 0, 0, 0.0
        for edge in range(lists.starts[row], lists.stops[row]):
            if lists.nodes[edge] == lists.hidden[row]:
                continue
            at, rating = (
                (lists.nodes[edge] - lists.first) * MOMENTS,
                f32((lists.ratings[edge] - mean) / deviation),
            )
            for lane in range(0, MOMENTS, WIDTH):
                store(sums, lane, load(sums, lane, WIDTH) + load(offered, at + lane, WIDTH))
            for lane in range(0, 2 * WIDTH, WIDTH):  # the first moments: 1, the factors, the bias
                scaled = repeat(rating, WIDTH) * load(offered, at + lane, WIDTH)
                store(rated, lane, load(rated, lane, WIDTH) + scaled)
            squares += rating * rating  # type: ignore[assignment]

        slot = 0
        for one in range(WIDTH):
            for other in range(one, WIDTH):
                gram[one, other] = gram[other, one] = sums[slot]
                slot += 1
            target[one] = rated[one] - sums[slot]
            slot += 1
        squares += sums[slot] - 2 * rated[WIDTH]
        for one in range(WIDTH):
            total = sharpness * target[one]
            for other in range(WIDTH):
                covariance[one, other] = sharpness * gram[one, other] + precision[one, other]
                total += precision[one, other] * prior_means[row, other]
            pull[one] = total
        _invert(covariance)
        own = means[row]
        for one in range(WIDTH):
            total = f32(0)
            for other in range(WIDTH):
                total += covariance[one, other] * pull[other]
            own[one] = total

        for one in range(WIDTH):
            total = -2 * own[one] * target[one]
            for other in range(WIDTH):
                doubt[one, other] += weights[row] * covariance[one, other]
                covariance[one, other] += own[one] * own[other]
                total += gram[one, other] * covariance[one, other]
            squares += total
        squared_error += squares
        _pack(own, covariance, moments[row])
    return Posteriors(means, moments, doubt, squared_error)


@helper
def _pack(means: np.ndarray, products: np.ndarray, moments: np.ndarray) -> None:
    moments[0], moments[WIDTH], slot = 1, means[0], WIDTH + 1
    for one in range(1, WIDTH):
        moments[one] = means[one]
        for other in range(one, WIDTH):
            moments[slot] = products[one, other]
            slot += 1
        moments[slot] = products[one, 0]
        slot += 1
    moments[slot] = products[0, 0]


def certain_moments(means: np.ndarray) -> np.ndarray:
    """The moments of unknowns that are taken to be exactly these."""
    terms = np.column_stack([np.ones(len(means), np.float32), means[:, 1:], means[:, 0]])
    one, other = np.triu_indices(WIDTH + 1)
    moments = np.zeros((len(means), MOMENTS), np.float32)
    moments[:, : len(one)] = terms[:, one] * terms[:, other]
    return moments

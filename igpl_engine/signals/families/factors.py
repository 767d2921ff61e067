"""A factorisation's answer for one history: a weighted ridge regression on the smoothest directions.

It is the step that implicit ALS takes for one user (Hu, Koren and Volinsky, 2008), with the graph's spectrum
in place of learned item factors.
"""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.runtime.compiler import kernel, unsigned
from igpl_engine.runtime.lanes import load, repeat, store
from igpl_engine.signals.directions import directions_of
from igpl_engine.signals.index import index_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.scaling import squeezed
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.views import (
    ALL,
    VIEWS,
    per_view,
)

FACTORS, POWER = 64, 0.35  # an item's factors: this many directions, times its users to this power
RIDGE = 0.3
CONFIDENCE = 5.0  # how much more an item of the history weighs than one outside it
_BLOCK = 64  # items of the history, whose factors fit in the fastest cache
f32 = np.float32


class Factors(Signal):
    name, about, is_scaled = "factors", "It fits the broad tastes in the history", True
    columns = (*per_view("fitted"), "plain")

    def prepare(self, dataset: Dataset) -> None:
        directions, degrees = directions_of(dataset), index_of(dataset).degrees
        self.rows, sizes = directions.rows, np.zeros((len(directions.vectors), 1), np.float32)
        sizes[self.rows, 0] = (degrees + 2).astype(np.float32) ** f32(POWER)
        self.factors = directions.vectors[:, :FACTORS] * sizes
        factors = self.factors.astype(np.float64)
        gram = factors.T @ factors
        self.gram = (gram + (RIDGE * gram.diagonal().mean() + 1e-3) * np.eye(FACTORS)).astype(np.float32)

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        fitted = _fitted(self.gram, self.factors, self.rows[query.items], query.views, self.rows[items])
        return [query.relative(fitted, by_view=True), squeezed(20 * len(query.items) * fitted[:, ALL])]


@kernel
def _fitted(
    gram: np.ndarray, factors: np.ndarray, sources: np.ndarray, views: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """For each view v, the targets' factors times the solution w of (gram + CONFIDENCE · YᵀY) w = Yᵀv.

    Y is the sources' factors. `sources` and `targets` are rows of `factors`.
    """
    block = np.empty((_BLOCK, FACTORS), np.float32)
    system, sides = gram.copy(), np.zeros((FACTORS, VIEWS), np.float32)
    for start in range(0, len(sources), _BLOCK):
        size = min(_BLOCK, len(sources) - start)
        for source in range(size):
            store(block, source * FACTORS, load(factors, sources[start + source] * FACTORS, FACTORS))
        for row in range(FACTORS):
            whole, side = repeat(f32(0), FACTORS), load(sides, row * VIEWS, VIEWS)
            for source in range(size):
                own = block[unsigned(source), row]
                whole = whole + load(block, source * FACTORS, FACTORS) * repeat(own, FACTORS)
                side = side + load(views, (start + source) * VIEWS, VIEWS) * repeat(own, VIEWS)
            whole = load(system, row * FACTORS, FACTORS) + whole * repeat(f32(CONFIDENCE), FACTORS)
            store(system, row * FACTORS, whole)
            store(sides, row * VIEWS, side)
    for pivot in range(FACTORS):  # Gauss-Jordan, which needs no row swaps on a positive definite system
        inverse = 1 / system[pivot, pivot]
        whole = load(system, pivot * FACTORS, FACTORS) * repeat(inverse, FACTORS)
        side = load(sides, pivot * VIEWS, VIEWS) * repeat(inverse, VIEWS)
        for row in range(FACTORS):
            at, share = row * FACTORS, -system[row, pivot]
            store(system, at, load(system, at, FACTORS) + whole * repeat(share, FACTORS))
            store(sides, row * VIEWS, load(sides, row * VIEWS, VIEWS) + side * repeat(share, VIEWS))
        store(system, pivot * FACTORS, whole)
        store(sides, pivot * VIEWS, side)
    fitted = np.empty((len(targets), VIEWS), np.float32)
    for row in range(len(targets)):
        total, target = repeat(f32(0), VIEWS), np.uint32(targets[row])
        for column in range(unsigned(FACTORS)):
            total = total + load(sides, column * VIEWS, VIEWS) * repeat(factors[target, column], VIEWS)
        store(fitted, row * VIEWS, total)
    return fitted

"""A factorisation's answer for one history: a weighted ridge regression on the smoothest directions.

It is the step that implicit ALS takes for one user (Hu, Koren and Volinsky, 2008), with the graph's spectrum
in place of learned item factors.
"""

import numpy as np

from igpl_engine.runtime.compiler import kernel, unsigned
from igpl_engine.runtime.lanes import load, repeat, store
from igpl_engine.signals.algebra import FACTOR_POWER, FACTORS
from igpl_engine.signals.features import FITTED, SPREAD, degree_to, spectral_place
from igpl_engine.signals.index import Index
from igpl_engine.signals.views import VIEWS

CONFIDENCE = 5.0  # how much more an item of the history weighs than one outside it
f32 = np.float32


@kernel
def fit_factors(index: Index, items: np.ndarray, views: np.ndarray) -> np.ndarray:
    """[FACTORS, VIEWS]: for each view v, the solution w of (gram + CONFIDENCE · YᵀY) w = Yᵀv."""
    system, sides = index.factor_gram.copy(), np.zeros((FACTORS, VIEWS), np.float32)
    for source in range(len(items)):
        place, size = spectral_place(index, items[source]), degree_to(index, items[source], FACTOR_POWER)
        whole = load(place, 0, FACTORS) * repeat(f32(CONFIDENCE) * size * size, FACTORS)
        view = load(views, source * VIEWS, VIEWS) * repeat(size, VIEWS)
        for row in range(FACTORS):
            at = row * FACTORS
            store(system, at, load(system, at, FACTORS) + whole * repeat(place[row], FACTORS))
            store(sides, row * VIEWS, load(sides, row * VIEWS, VIEWS) + view * repeat(place[row], VIEWS))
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
    return sides


@kernel
def add_fitted(index: Index, factors: np.ndarray, candidates: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(candidates)):
        place, total = spectral_place(index, candidates[row]), repeat(f32(0), VIEWS)
        for column in range(unsigned(FACTORS)):
            total = total + load(factors, column * VIEWS, VIEWS) * repeat(place[column], VIEWS)
        size = degree_to(index, candidates[row], FACTOR_POWER)
        store(rows, row * SPREAD + FITTED * VIEWS, total * repeat(size, VIEWS))

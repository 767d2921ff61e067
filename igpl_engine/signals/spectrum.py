"""Nearness to a history in the graph's smoothest directions.

Checkpoints of 0.2.0 read this family. New models do not, as it adds nothing to the others.
"""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.runtime.compiler import helper, kernel, unsigned
from igpl_engine.runtime.lanes import load, repeat, store
from igpl_engine.signals.directions import DIRECTIONS, directions_of
from igpl_engine.signals.index import index_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.scaling import squeezed
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.views import (
    LAST,
    VIEWS,
    per_view,
)

BANDS = (0, 4, 16, 64, DIRECTIONS)  # of the directions, from the smoothest on
_ANGLE_WIDTH, _ANGLE_ROWS = 128, 192  # of the directions, and of the history
_BLOCK = 64  # items of the history: so many sums side by side keep the processor busy
_WIDTH = (len(BANDS) + 1) * VIEWS
f32 = np.float32


class Spectrum(Signal):
    name, about, is_scaled = "spectrum", "It lies near the history on the map of everyone's tastes", True
    columns = (
        *per_view("band1", "band2", "band3", "band4", "angle", "narrow"),
        *("best_angle", "mean_angle", "best_angle_plain", "narrow_plain_last"),
    )

    def prepare(self, dataset: Dataset) -> None:
        self.directions = directions_of(dataset)
        self.sizes = (index_of(dataset).degrees + f32(2)).astype(np.float32) ** f32(0.25)

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        vectors, rows, _ = self.directions
        sums, angles = _sums(vectors, rows, self.sizes, query.items, query.views, items)
        plain = np.column_stack([3 * angles[:, 0] ** 2, 4 * sums[:, LAST - VIEWS]])
        return [query.relative(sums, by_view=True), query.relative(angles), squeezed(plain)]


@helper
def _inverse_length(vector: np.ndarray) -> np.float32:
    total = f32(1e-12)
    for column in range(_ANGLE_WIDTH):
        total += vector[column] * vector[column]
    return 1 / np.sqrt(total)


@kernel
def _sums(
    vectors: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    sources: np.ndarray,
    views: np.ndarray,
    items: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each view filtered to each band, and the angles between a candidate and the history's first items."""
    codes, count = np.zeros((BANDS[-1], VIEWS), np.float32), min(len(sources), _ANGLE_ROWS)
    directions = np.zeros((-(-count // _BLOCK), _ANGLE_WIDTH, _BLOCK), np.float32)
    for source in range(len(sources)):
        vector = vectors[rows[sources[source]]]
        view = load(views, source * VIEWS, VIEWS) * repeat(f32(1) / sizes[sources[source]], VIEWS)
        for column in range(BANDS[-1]):
            store(
                codes,
                column * VIEWS,
                load(codes, column * VIEWS, VIEWS) + view * repeat(vector[column], VIEWS),
            )
        if source < count:
            scale = _inverse_length(vector)
            for column in range(_ANGLE_WIDTH):
                directions[source // _BLOCK, column, source % _BLOCK] = vector[column] * scale
    sums, angles = np.empty((len(items), _WIDTH), np.float32), np.empty((len(items), 2), np.float32)
    cosines = np.empty(_BLOCK, np.float32)
    for row in range(len(items)):
        vector = vectors[rows[items[row]]]
        size = repeat(sizes[items[row]], VIEWS)
        for band in range(len(BANDS) - 1):
            even = odd = repeat(f32(0), VIEWS)
            for column in range(unsigned(BANDS[band]), unsigned(BANDS[band + 1]), unsigned(2)):
                after = column + unsigned(1)
                even = even + load(codes, column * VIEWS, VIEWS) * repeat(vector[column], VIEWS)
                odd = odd + load(codes, after * VIEWS, VIEWS) * repeat(vector[after], VIEWS)
            store(sums, row * _WIDTH + band * VIEWS, (even + odd) * size)
        wide = narrow = repeat(f32(0), VIEWS)
        scale, best, mean = _inverse_length(vector), f32(0), f32(0)
        for block in range(len(directions)):
            dots = repeat(f32(0), _BLOCK)
            for column in range(_ANGLE_WIDTH):
                theirs = load(directions, (block * _ANGLE_WIDTH + column) * _BLOCK, _BLOCK)
                dots = dots + theirs * repeat(vector[column], _BLOCK)
            store(cosines, 0, dots * repeat(scale, _BLOCK))
            for place in range(min(_BLOCK, count - _BLOCK * block)):
                at = unsigned(_BLOCK * block + place)
                cosine = max(cosines[place], f32(0.01)) * f32(sources[at] != items[row])
                view, square = load(views, at * VIEWS, VIEWS), cosine * cosine
                fourth = square * square
                wide = wide + view * repeat(square, VIEWS)
                narrow = narrow + view * repeat(fourth * fourth, VIEWS)
                best, mean = max(best, cosine), mean + cosines[place]
        store(sums, (row + 1) * _WIDTH - 2 * VIEWS, wide)
        store(sums, (row + 1) * _WIDTH - VIEWS, narrow)
        angles[row, 0], angles[row, 1] = best, mean / max(count, 1)
    return sums, angles

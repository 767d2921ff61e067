"""A short list of other items, or of tokens, for each item."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from igpl_engine.runtime.compiler import helper, unsigned
from igpl_engine.runtime.workers import share_out

KEPT = 100  # related items of each item
_BLOCK = 512  # items


class Related(NamedTuple):
    """Lists of other items: those of item i are `items[bounds[i] : bounds[i + 1]]`."""

    bounds: np.ndarray  # int64
    items: np.ndarray  # int32
    values: np.ndarray  # float32 [len(items), columns]


def no_related(n_items: int, columns: int) -> Related:
    return Related(np.zeros(n_items + 1, np.int64), np.empty(0, np.int32), np.empty((0, columns), np.float32))


def in_blocks(n_items: int, work: Callable[[int, int], tuple[np.ndarray, ...]]) -> Related:
    size = max(_BLOCK, n_items // 200)
    blocks = share_out(lambda start: work(start, min(start + size, n_items)), range(0, n_items, size))
    counts, items, values = (np.concatenate(column) for column in zip(*blocks, strict=True))
    return Related(np.concatenate([[0], np.cumsum(counts)]), items, values)


def related_of(matrix: sparse.csr_array) -> Related:
    values = matrix.data.astype(np.float32)[:, None]
    return Related(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), values)


def matrix_of(related: Related, rows: np.ndarray, width: int, column: int = 0) -> sparse.csr_array:
    counts = related.bounds[rows + 1] - related.bounds[rows]
    bounds = np.concatenate([[0], np.cumsum(counts)])
    entries = np.arange(bounds[-1]) + np.repeat(related.bounds[rows] - bounds[:-1], counts)
    return sparse.csr_array(
        (related.values[entries, column], related.items[entries], bounds), (len(rows), width)
    )


@helper
def spread(sums: np.ndarray, related: Related, source: int, column: int, weight: np.float32) -> None:
    """Add `weight` times one column of a list's values to the `sums` of its items."""
    for entry in range(unsigned(related.bounds[source]), unsigned(related.bounds[source + 1])):
        sums[np.uint32(related.items[entry])] += weight * related.values[entry, column]


@helper
def places_of(chosen: np.ndarray, n_items: int) -> np.ndarray:
    """For every item, its place among the `chosen`, or -1."""
    places = np.full(n_items, -1, np.int32)
    for place in range(len(chosen)):
        places[chosen[place]] = place
    return places


@helper
def entries_among(related: Related, sources: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Where the `sources` list any of the `items`: rows of (entry, place in sources, place in items).

    It has no branch on whether an entry is wanted, as that could not be foreseen.
    """
    place_of, room, count = places_of(items, len(related.bounds)), 1, unsigned(0)
    for source in sources:
        room += related.bounds[source + 1] - related.bounds[source]
    found = np.empty((room, 3), np.int64)
    for source in range(len(sources)):
        start, stop, first = related.bounds[sources[source]], related.bounds[sources[source] + 1], count
        for entry in range(unsigned(start), unsigned(stop)):
            found[count, 0] = entry
            count += unsigned(place_of[np.uint32(related.items[entry])] >= 0)
        for row in range(first, count):
            found[row, 1], found[row, 2] = source, place_of[related.items[found[row, 0]]]
    return found[:count]

"""How each item stands among its neighbours: in a tight group or a loose one, at its centre or its edge.

The same likeness to a history means less for an item that is like many others.
"""

from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.signals.directions import directions_of
from igpl_engine.signals.families.nearest_items import nearest_of
from igpl_engine.signals.index import index_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.signal import Block, Signal
from igpl_engine.signals.store import stored
from igpl_engine.signals.views import (
    ALL,
)

_KINDS = ("reach1", "reach2", "reach4", "pull", "close_pull", "band1", "band2", "band3", "neighbours_size")
REACH, PULL, BAND_SHARE, NEIGHBOURS_SIZE = 0, 3, 5, 8
_BANDS = (0, 16, 64)


class Standings(NamedTuple):
    values: np.ndarray  # [items, kinds], in deviations from the mean over all events; 0 with no neighbour


class Standing(Signal):
    name, about, is_scaled = "standing", "How it stands among the items that are like it", True
    columns = (*_KINDS, *(f"history_{kind}" for kind in _KINDS))

    def prepare(self, dataset: Dataset) -> None:
        self.standings = standings_of(dataset).values

    def features(self, query: Query, items: np.ndarray) -> list[Block]:
        return [
            self.standings.take(items, 0),
            query.views[None, :, ALL] @ self.standings.take(query.items, 0),
        ]


@stored
def standings_of(dataset: Dataset) -> Standings:
    alike, directions, degrees = nearest_of(dataset), directions_of(dataset), index_of(dataset).degrees
    n_items, counts = len(degrees), np.diff(alike.bounds)
    owners, (likeness, share) = np.repeat(np.arange(n_items, dtype=np.int32), counts), alike.values.T
    sizes, squares, close = np.log1p(degrees), np.square(likeness), np.square(np.square(share))

    def total(values: np.ndarray | None, of: np.ndarray = owners) -> np.ndarray:
        return np.bincount(of, values, n_items)

    found = np.empty((n_items, len(_KINDS)))
    for column, (power, values) in enumerate([(1, likeness), (2, squares), (4, np.square(squares))], REACH):
        found[:, column] = np.log(total(values) + 1e-4**power) / power
    found[:, PULL] = np.log1p(total(None, alike.items))
    found[:, PULL + 1] = np.log(total(close, alike.items) + 0.1)
    bands = np.add.reduceat(np.square(directions.vectors), _BANDS, axis=1)[directions.rows]
    found[:, BAND_SHARE:NEIGHBOURS_SIZE] = np.log(bands / (degrees[:, None] + 2) + 1e-8) / 2
    found[:, NEIGHBOURS_SIZE] = total(close * sizes[alike.items]) / (total(close) + 1e-3) - sizes
    weights = degrees * (counts > 0) / max(degrees @ (counts > 0), 1)
    found -= weights @ found
    found /= np.sqrt(weights @ np.square(found) + 0.01)
    return Standings((0.6 * found.clip(-4, 4) * (counts > 0)[:, None]).astype(np.float32))

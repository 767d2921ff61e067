"""How each item stands among its neighbours: in a tight group or a loose one, at its centre or its edge.

The same likeness to a history means less for an item that is like many others.
"""

import numpy as np

from igpl_engine.signals.links import Related

REACH, PULL, BAND_SHARE, NEIGHBOURS_SIZE = 0, 3, 5, 8
STANDINGS = 9
_BANDS = (0, 16, 64)


def standings(alike: Related, spectrum: np.ndarray, ranks: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """[items, STANDINGS], in deviations from the mean over all events. An item with no neighbour has 0."""
    n_items, counts = len(degrees), np.diff(alike.bounds)
    owners, (likeness, share) = np.repeat(np.arange(n_items, dtype=np.int32), counts), alike.values.T
    sizes, squares, close = np.log1p(degrees), np.square(likeness), np.square(np.square(share))

    def total(values: np.ndarray | None, of: np.ndarray = owners) -> np.ndarray:
        return np.bincount(of, values, n_items)

    found = np.empty((n_items, STANDINGS))
    for column, (power, values) in enumerate([(1, likeness), (2, squares), (4, np.square(squares))], REACH):
        found[:, column] = np.log(total(values) + 1e-4**power) / power
    found[:, PULL] = np.log1p(total(None, alike.items))
    found[:, PULL + 1] = np.log(total(close, alike.items) + 0.1)
    bands = np.add.reduceat(np.square(spectrum), _BANDS, axis=1)[np.minimum(ranks, len(spectrum) - 1)]
    found[:, BAND_SHARE:NEIGHBOURS_SIZE] = np.log(bands / (degrees[:, None] + 2) + 1e-8) / 2
    found[:, NEIGHBOURS_SIZE] = total(close * sizes[alike.items]) / (total(close) + 1e-3) - sizes
    weights = degrees * (counts > 0) / max(degrees @ (counts > 0), 1)
    found -= weights @ found
    found /= np.sqrt(weights @ np.square(found) + 0.01)
    return (0.6 * found.clip(-4, 4) * (counts > 0)[:, None]).astype(np.float32)

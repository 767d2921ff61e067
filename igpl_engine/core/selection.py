"""Some of many values: the few best, or a mask."""

import numpy as np


def best_of(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` largest values, in rising order. Of equal values, the earlier wins."""
    if count >= len(values) or count < 1:
        return np.arange(min(len(values), count), dtype=np.int32)
    cut = np.partition(values, -count)[-count]
    chosen = (values >= cut).nonzero()[0]
    if len(chosen) > count:
        tied = np.flatnonzero(values[chosen] == cut)
        chosen = np.delete(chosen, tied[count - len(chosen) :])
    return chosen.astype(np.int32)


def mask_of(items: np.ndarray, size: int) -> np.ndarray:
    mask = np.zeros(size, bool)
    mask[items] = True
    return mask

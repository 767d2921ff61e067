"""Which items are going to be popular, from how popular they have been."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from igpl_engine.core.dataset import RatingArrays

# Time is counted in shares of all events, from 0 to 1.
_MEMORIES = np.array([np.inf, 0.2, 0.06, 0.02, 0.006, 0.002])
_HORIZON, _TRIALS, _MOMENTS = 0.05, 7, 1000
_FEW = 10.0  # events; keeps a handful of hits from passing for a fashion
_TOP, _SHARPNESS, _LONG_RUN = 30, 40, 0.05


class Forecast(NamedTuple):
    # The log of each item's expected share of the wanted events, over its share of all events so far.
    items: np.ndarray
    gain: float = 0.0  # the log of the best memory's hits over those of the long run
    hits: float = 0.0  # those hits as a share of all wanted events


def forecast(pairs: RatingArrays, is_wanted: np.ndarray, quantiles: np.ndarray, n_items: int) -> Forecast:
    """An item's share of the coming wanted events is guessed from counts with short and long memories.

    A memory weighs more, the better its top items have foreseen the data's own later events. So with no
    fashions, recent events count little.
    """
    degrees = np.bincount(pairs.items, minlength=n_items)
    rates = (np.bincount(pairs.items, is_wanted, n_items) + 3 * is_wanted.mean() + 1e-3) / (degrees + 3)
    moments = np.minimum((quantiles * _MOMENTS).astype(np.int32), _MOMENTS - 1)
    worth = (is_wanted + rates.astype(np.float32)[pairs.items]) / 2
    counts = sparse.csr_array((worth, (pairs.items, moments)), (n_items, _MOMENTS))

    def shares(until: float) -> np.ndarray:
        ages = until - (np.arange(_MOMENTS)[:, None] + 0.5) / _MOMENTS
        faded = counts @ (np.exp(-np.abs(ages) / _MEMORIES) * (ages > 0))
        return faded / (faded.sum(0) + 1e-30)

    hits, total = np.full(len(_MEMORIES), 1e-9), _FEW
    for start in 1 - _HORIZON * np.arange(1, _TRIALS + 1):
        coming = is_wanted & (quantiles > start) & (quantiles <= start + _HORIZON)
        users = pairs.users[coming]
        # Someone who enters hundreds of items at once is no fashion.
        wanted = np.bincount(pairs.items[coming], np.bincount(users)[users] ** -0.5, n_items)
        tops = np.argsort(-shares(start), axis=0, kind="stable")[:_TOP]
        hits += 1 / np.log2(np.arange(len(tops)) + 2) @ wanted[tops]
        total += wanted.sum()
    mixture = (hits / hits.max()) ** _SHARPNESS
    mixture[0] += _LONG_RUN * mixture.sum()
    lift = (shares(1) @ mixture / mixture.sum() + 1e-12) / (degrees / degrees.sum() + 1e-12)
    return Forecast(np.log(lift), np.log((hits.max() + _FEW) / (hits[0] + _FEW)), hits.max() / total)

"""Parts of a data set, for the folds that a mixer is trained on."""

import numpy as np

from igpl_engine.core.dataset import Dataset


def thinned(
    dataset: Dataset, rng: np.random.Generator, events: float = 1, users: float = 1, items: float = 1
) -> Dataset:
    """A random share of the events, of the users and of the items."""
    arrays = dataset.arrays
    kept = rng.random(len(arrays)) < events
    kept &= (rng.random(len(dataset.user_ids)) < users)[arrays.users]
    return dataset.with_split(arrays.take(kept & (rng.random(len(dataset.items)) < items)[arrays.items]))


def earliest(dataset: Dataset, share: float) -> Dataset:
    times = dataset.arrays.timestamps
    assert times is not None
    return dataset.with_split(dataset.arrays.take(times <= np.quantile(times, share, method="lower")))


def with_cold_items(dataset: Dataset, rng: np.random.Generator, share: float) -> Dataset:
    """A share of the items lose all or nearly all of their events, and keep their attributes."""
    n_items, arrays = len(dataset.items), dataset.arrays
    survival = np.where(rng.random(n_items) < share, rng.choice([0, 0, 0, 0.04], n_items), 1)
    return dataset.with_split(arrays.take(rng.random(len(arrays)) < survival[arrays.items]))

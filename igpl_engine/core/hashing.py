"""Hashes of events by their text ids, which no reordering, renumbering or addition changes.

Checkpoints store them, so they must stay as they are.
"""

import numpy as np
import pandas as pd

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.prepared import derived


def mix(keys: np.ndarray, seed: int = 0) -> np.ndarray:
    """SplitMix64: uint64 keys that look unrelated to the given ones, and to those of another seed."""
    keys = keys + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))


@derived
def id_hashes(dataset: Dataset) -> list[np.ndarray]:
    """A uint64 for each user, and one for each item."""
    return [
        mix(pd.util.hash_array(ids.to_numpy(object), categorize=False), side)
        for side, ids in enumerate((dataset.user_ids, dataset.item_ids))
    ]


def pair_hashes(dataset: Dataset, events: RatingArrays) -> np.ndarray:
    users, items = id_hashes(dataset)
    return mix(users[events.users] + items[events.items])


def lowest(hashes: np.ndarray, share: float, most: int | None = None) -> np.ndarray:
    """A mask of the hashes in the lowest `share` of their range, and of about `most` of them at most."""
    chosen = hashes < np.uint64(min(int(share * 2**64), 2**64 - 1))
    if most is not None and np.count_nonzero(chosen) > most:
        chosen &= hashes < np.partition(hashes[chosen], most)[most]
    return chosen


def reserve(dataset: Dataset, share: float, most: int | None = None) -> Dataset:
    """Move a share of the pairs, with their repeats, into the test split: always the same ones.

    So a model that is trained again and again on a growing table has still never learned from them.
    """
    held = lowest(pair_hashes(dataset, dataset.arrays), share, most)
    return dataset.with_split(dataset.arrays.take(~held), dataset.arrays.take(held))

from dataclasses import replace

import numpy as np
import pytest

from tests.builders import random_dataset


@pytest.fixture(scope="module")
def dated():
    """Ratings with dates, some of one instant, and some rows with no rating."""
    dataset, rng = random_dataset(0, n_users=60, n_items=80, density=0.2), np.random.default_rng(0)
    size = len(dataset.arrays)
    values = np.where(rng.random(size) < 0.1, np.nan, dataset.arrays.values)
    times = 10**9 + rng.integers(0, 40, size) * 86_400
    return dataset.with_split(replace(dataset.arrays, values=values, timestamps=times))

"""Two small tables to serve, and patience."""

import time

import numpy as np
import pandas as pd

import igpl_engine as igpl
from tests.builders import random_dataset

LAST_DAY = 1_700_000_000


def purchase_rows():
    """Even users buy even items, and odd users odd ones. Item i29 sold most, but two years ago."""
    rng = np.random.default_rng(0)
    users = rng.integers(40, size=240)
    items = 2 * rng.integers(14, size=240) + users % 2
    times = LAST_DAY - rng.integers(30 * 86_400, size=240)
    rows = [(f"u{user}", f"i{item}", at) for user, item, at in zip(users, items, times, strict=True)]
    rows += [(f"u{user}", "i29", LAST_DAY - 730 * 86_400) for user in range(40)]
    return pd.DataFrame(rows, columns=["user", "item", "timestamp"])


def purchases():
    return igpl.load_dataset(purchase_rows())


def ratings():
    return random_dataset(0)


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)

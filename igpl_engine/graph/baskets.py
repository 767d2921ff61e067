"""A shop's log with each basket as a user, so that what goes together is asked like any other question."""

from dataclasses import replace

import numpy as np
import pandas as pd

from igpl_engine.core.dataset import DAY, Dataset, RatingArrays, pair_keys
from igpl_engine.core.prepared import derived


@derived
def by_basket(dataset: Dataset) -> Dataset | None:
    """Where the table names no baskets, one is a user's day. None if no basket has two items."""
    events = dataset.arrays
    if dataset.has_ratings:
        return None
    if events.baskets is not None:
        events = events.take(events.baskets != 0)
        keys = events.baskets
    elif dataset.has_dates and events.timestamps is not None:
        keys = events.timestamps // DAY
    else:
        return None
    baskets = pd.DataFrame({"user": events.users, "key": keys}).groupby(["user", "key"]).ngroup().to_numpy()
    times = events.timestamps if dataset.has_dates else None
    rows = RatingArrays(baskets, events.items, events.values, times)
    rows = rows.take(~pd.Index(pair_keys(rows)).duplicated())
    rows = rows.take(np.bincount(rows.users)[rows.users] > 1)
    if not len(rows):
        return None
    ids, users = np.unique(rows.users, return_inverse=True)
    arrays = replace(rows, users=users.astype(np.int32))
    return replace(dataset, user_ids=pd.Index(ids).astype("str"), arrays=arrays, test_arrays=None)

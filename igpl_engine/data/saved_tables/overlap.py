"""A log keeps every repeat, so an event that comes in two files must be known for one and the same."""

from dataclasses import replace

import numpy as np
import pandas as pd

from igpl_engine.core.dataset import NO_TIME, Dataset, RatingArrays, pair_keys
from igpl_engine.core.merging import shares_a_pair

_TOO_MANY_FOR_CHANCE = 10  # rows


def without_known_events(dataset: Dataset, new: Dataset) -> Dataset:
    """With dates, an event is known by its second. With none, only a whole file can be known again."""
    added = replace(
        new.arrays,
        users=dataset.user_ids.get_indexer(new.user_ids).astype(np.int32)[new.arrays.users],
        items=dataset.item_ids.get_indexer(new.item_ids).astype(np.int32)[new.arrays.items],
    )
    if dataset.has_dates and new.has_dates:
        rivals = dataset.arrays.take(shares_a_pair(dataset.arrays, added))
        is_known = _numbered(added).isin(_numbered(rivals)) & (added.timestamps != NO_TIME)
    else:
        is_known = np.full(len(added), _was_added(dataset.arrays, added))
    return replace(new, arrays=new.arrays.take(~is_known))


def _numbered(rows: RatingArrays) -> pd.MultiIndex:
    """Two sales in one second are the first and the second of it."""
    events = pd.DataFrame({"pair": pair_keys(rows), "time": rows.timestamps})
    return pd.MultiIndex.from_frame(events.assign(nth=events.groupby(["pair", "time"]).cumcount()))


def _was_added(known: RatingArrays, added: RatingArrays) -> bool:
    """Whether the table has these pairs in a row: in the file's order, or in that of its times."""
    if not _TOO_MANY_FOR_CHANCE <= len(added) <= len(known):
        return False
    keys, table = pair_keys(added), pair_keys(known)
    runs = [keys] if added.timestamps is None else [keys, keys[np.argsort(added.timestamps, kind="stable")]]
    for run in runs:
        starts = np.flatnonzero(table[: len(table) - len(run) + 1] == run[0])
        for offset in np.linspace(1, len(run) - 1, 50, dtype=int):
            starts = starts[table[starts + offset] == run[offset]]
        if any(np.array_equal(table[start : start + len(run)], run) for start in starts):
            return True
    return False

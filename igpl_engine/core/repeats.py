"""What repeats and returns mean. A file, an addition, a post and a history all get these rules from here."""

from dataclasses import replace

import numpy as np

from igpl_engine.core.dataset import RatingArrays, pair_keys


def by_pair(events: RatingArrays, count: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """The row that stands for each pair, in order of user and item, and the pair's summed weight.

    A rating beats a row with none, and then the later wins: by time, or else by place. With `count`, rows
    that have no weight count 1 each.
    """
    keys = pair_keys(events)
    times = () if events.timestamps is None else (events.timestamps,)
    order = np.lexsort((*times, ~np.isnan(events.values), keys))
    keys, is_last = keys[order], np.ones(len(order), bool)
    is_last[:-1] = keys[1:] != keys[:-1]
    if is_last.all() or (events.weights is None and not count):
        return order[is_last], None if events.weights is None else events.weights[order]
    pairs = np.cumsum(is_last) - is_last
    weights = np.bincount(pairs, None if events.weights is None else events.weights[order])
    return order[is_last], weights.astype(np.float32)


def one_row_a_pair(events: RatingArrays) -> RatingArrays:
    rows, weights = by_pair(events, count=False)
    return replace(events.take(rows), weights=weights).take(np.argsort(rows))

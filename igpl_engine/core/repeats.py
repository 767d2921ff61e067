"""What repeats and returns mean. A file, an addition, a post and a history all get these rules from here."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from igpl_engine.core.dataset import DAY, RatingArrays, pair_keys

TAKEN_BACK = "a return, or what it took back"  # as a reason in a LoadReport
_ROUNDING = 1e-5  # a share of a weight that is left only because weights are float32


class Settled(NamedTuple):
    arrays: RatingArrays  # the rows that count, in their order
    returns: RatingArrays | None  # every row of the pairs with a return, as it came
    is_kept: np.ndarray  # for each of the given rows
    is_taken_back: np.ndarray  # it is a return, or a return took all of it


def settled(
    events: RatingArrays, is_rated: bool, among: np.ndarray | None = None, arrived: np.ndarray | None = None
) -> Settled:
    """The events after their returns and, where there are ratings, with one row for each pair.

    Which rows share a pair is worked out, unless the mask `among` holds them all. `arrived` says when each of
    the last rows reached the table, if they are additions to it.
    """
    weights, returns = events.weights, None
    is_kept = np.ones(len(events), bool)
    if weights is not None and (is_return := weights < 0).any():
        rows = np.flatnonzero(shares_a_pair(events, events.take(is_return)))
        returns, weights = events.take(rows), weights.copy()
        weights[rows] = _after_returns(returns)
        is_kept = weights > 0
    is_taken_back = ~is_kept
    if is_rated and len(rows := np.flatnonzero((_repeated(events) if among is None else among) & is_kept)):
        rivals = replace(events, weights=weights).take(rows)
        if arrived is not None:
            first_new = len(events) - len(arrived)
            rivals = _doubting_the_future(rivals, np.append(0, arrived)[np.maximum(rows - first_new + 1, 0)])
        winners, sums = by_pair(rivals, count=False)
        is_kept[rows] = False
        is_kept[rows[winners]] = True
        if weights is not None:
            weights = weights.copy()
            weights[rows[winners]] = sums
    events = replace(events, weights=weights)
    return Settled(events if is_kept.all() else events.take(is_kept), returns, is_kept, is_taken_back)


def by_pair(events: RatingArrays, count: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """The row that stands for each pair, in order of user and item, and the pair's summed weight.

    A rating beats a row with none, and then the later wins: by time, or else by place. With `count`, rows
    that have no weight count 1 each.
    """
    keys, is_last = pair_keys(events), np.ones(len(events), bool)
    order = np.argsort(keys, kind="stable")
    in_order = keys[order]
    is_last[:-1] = in_order[1:] != in_order[:-1]
    if is_last.all():
        return order, None if events.weights is None else events.weights[order]
    times = () if events.timestamps is None else (events.timestamps,)
    order = np.lexsort((*times, ~np.isnan(events.values), keys))
    if events.weights is None and not count:
        return order[is_last], None
    pairs = np.cumsum(is_last) - is_last
    weights = np.bincount(pairs, None if events.weights is None else events.weights[order])
    return order[is_last], weights.astype(np.float32)


def with_returns(arrays: RatingArrays, returns: RatingArrays | None) -> RatingArrays:
    """The rows as they came, before `settled`."""
    return joined(arrays.take(~shares_a_pair(arrays, returns)), returns) if returns else arrays


def joined(*parts: RatingArrays) -> RatingArrays:
    """Rows from a part with no weights weigh 1, and with no baskets are in none. Times need all the parts."""
    columns = [part.columns() for part in parts]
    for name, filler in (("weights", np.float32(1)), ("baskets", np.int64(0)), ("is_stamped", False)):
        if any(name in some for some in columns):
            for some, part in zip(columns, parts, strict=True):
                if name not in some:
                    some[name] = np.full(len(part), filler)
    names = [name for name in columns[0] if all(name in some for some in columns)]
    return RatingArrays(**{name: np.concatenate([some[name] for some in columns]) for name in names})


def in_sequence(first: RatingArrays, second: RatingArrays) -> RatingArrays:
    """One person's events, all of `second` after all of `first`, with times that are only an order."""
    early, late = (
        np.zeros(len(part), np.int64) if part.timestamps is None else part.timestamps
        for part in (first, second)
    )
    late = early.max(initial=0) + 1 + np.searchsorted(np.unique(late), late)
    return joined(replace(first, timestamps=early), replace(second, timestamps=late))


def shares_a_pair(arrays: RatingArrays, others: RatingArrays) -> np.ndarray:
    """Where `arrays` has a pair that `others` has too."""
    found = np.isin(arrays.users, others.users, kind="table")  # quick, and it leaves few rows to hash
    found[found.copy()] = pd.Index(pair_keys(arrays.take(found))).isin(pair_keys(others))
    return found


def _repeated(events: RatingArrays) -> np.ndarray:
    keys = pair_keys(events)
    keys.sort()
    keys = keys[1:][keys[1:] == keys[:-1]]
    return pd.Index(pair_keys(events), copy=False).isin(keys) if len(keys) else np.zeros(len(events), bool)


def _after_returns(events: RatingArrays) -> np.ndarray:
    """What is left of each weight. A negative one takes as much from the pair's rows before it.

    It takes from its own basket first, and then from the latest rows. It never takes a rating back.
    """
    assert events.weights is not None
    weights, keys = events.weights.astype(float), pair_keys(events)
    nothing = np.zeros(len(events), np.int64)
    times, baskets = (nothing if column is None else column for column in (events.timestamps, events.baskets))
    order = np.lexsort((weights < 0, times, keys))
    order = order[np.isnan(events.values[order])]
    pair, bought = -1, list[int]()
    for row, key in zip(order.tolist(), keys[order].tolist(), strict=True):
        if key != pair:
            pair, bought = key, []
        if weights[row] > 0:
            bought.append(row)
        while weights[row] < 0 and bought:
            same = (one for one in reversed(bought) if baskets[one] == baskets[row])
            earlier = next(same, bought[-1]) if baskets[row] else bought[-1]
            left = weights[earlier] + weights[row]
            left *= abs(left) > _ROUNDING * weights[earlier]
            weights[earlier], weights[row] = max(left, 0), min(left, 0)
            if left <= 0:
                bought.remove(earlier)
    return weights


def _doubting_the_future(events: RatingArrays, arrived: np.ndarray) -> RatingArrays:
    """A rating that is dated after the arrival of the pair's next one came from a clock that runs ahead.

    No time zone is a day ahead, so a day before that arrival it ranks behind any rating that is new.
    """
    if events.timestamps is None or events.timestamps.max() <= arrived[arrived > 0].min(initial=np.inf):
        return events
    keys, times = pair_keys(events), events.timestamps.copy()
    rated = np.flatnonzero(~np.isnan(events.values))
    rated = rated[np.argsort(keys[rated], kind="stable")]
    rows, following = rated[:-1], rated[1:]
    is_wrong = (keys[rows] == keys[following]) & (arrived[rows] < arrived[following])
    is_wrong &= times[rows] > arrived[following]
    times[rows[is_wrong]] = arrived[following[is_wrong]] - DAY
    return replace(events, timestamps=times)

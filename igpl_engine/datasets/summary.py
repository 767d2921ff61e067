"""A data set at a glance. Every figure is exact, and small however many ratings there are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from igpl_engine.core.columns import RANK, RATING, TIMESTAMP, TITLE
from igpl_engine.core.dataset import NO_TIME, Dataset, RatingArrays, Scale, pair_keys
from igpl_engine.core.prepared import derived
from igpl_engine.errors import IgplError

COUNT, TIMES = "count", "times"
MOST_REPEATS = 10
_CHUNK = 1 << 20  # ratings at a time, so that no temporary array is as long as the data
_BINS = 40  # for continuous ratings
_TAIL_POINTS = 300
_BUSIEST_USERS, _BUSIEST_ITEMS = 30, 25
_PERIODS = {"h": "hour", "D": "day", "M": "month", "Y": "year"}
_MOST_PERIODS = 400


@dataclass(frozen=True, eq=False)
class Tail:
    """How the rows are shared among the users, or the items, that have any."""

    size: int
    median: float
    top_tenth_share: float  # of all rows
    curve: pd.DataFrame  # rank, count: from the busiest down, thinned out towards the end


@dataclass(frozen=True, eq=False)
class Summary:
    rows: int
    ratings: int  # rows that have a rating
    pairs: int  # of a user and an item; fewer than the rows where they repeat
    mean: float | None
    distribution: pd.DataFrame | None  # rating (a level, or the middle of a bin), count
    repeats: pd.DataFrame | None  # with no ratings: times (MOST_REPEATS means that or more), count of pairs
    users: Tail
    items: Tail
    over_time: pd.DataFrame | None  # timestamp (the start of a period), count
    period: str | None
    busiest: pd.DataFrame  # the busiest items (rows) by the busiest users: ratings, or else counts of events

    @property
    def density(self) -> float:
        return self.pairs / (self.users.size * self.items.size)


@derived
def summarise(dataset: Dataset) -> Summary:
    """The summary of a data set's rows, without its test split. It is made once."""
    if not len(dataset.arrays):
        raise IgplError(f"{dataset.name} has no rows left. Add some, or choose another data set.")
    arrays, has_ratings = dataset.arrays, dataset.has_ratings
    by_user = _tally(arrays.users, len(dataset.user_ids))
    by_item = _tally(arrays.items, len(dataset.items))
    values = arrays.values if dataset.is_all_rated else arrays.values[~np.isnan(arrays.values)]
    repeats = None if has_ratings else _repeats(arrays)
    return Summary(
        len(arrays),
        len(values),
        len(arrays) if repeats is None else int(repeats[COUNT].sum()),
        float(values.mean()) if has_ratings else None,
        _distribution(values, dataset.scale) if has_ratings else None,
        repeats,
        _tail(by_user),
        _tail(by_item),
        *_over_time(arrays.timestamps if dataset.has_dates else None),
        _busiest(dataset, _top(by_user, _BUSIEST_USERS), _top(by_item, _BUSIEST_ITEMS)),
    )


def _chunks(length: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, length, _CHUNK))


def _tally(
    array: np.ndarray, size: int, to_bin: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> np.ndarray:
    counts = np.zeros(size, np.int64)
    for rows in _chunks(len(array)):
        counts += np.bincount(to_bin(array[rows]), minlength=size)
    return counts


def _distribution(values: np.ndarray, scale: Scale) -> pd.DataFrame:
    span = scale.high - scale.low
    if scale.step:
        width, size, first = scale.step, round(span / scale.step) + 1, scale.low
    else:
        width, size, first = span / _BINS, _BINS, scale.low + span / _BINS / 2
    counts = _tally(values, size, lambda some: ((some - first) / width + 0.5).clip(0, size - 1).astype(int))
    return pd.DataFrame({RATING: first + width * np.arange(size), COUNT: counts})


def _repeats(arrays: RatingArrays) -> pd.DataFrame:
    times = np.unique(pair_keys(arrays), return_counts=True)[1]
    counts = np.bincount(times.clip(max=MOST_REPEATS))[1:]
    return pd.DataFrame({TIMES: np.arange(len(counts)) + 1, COUNT: counts})


def _tail(degrees: np.ndarray) -> Tail:
    counts = np.sort(degrees[degrees > 0])[::-1]
    ranks = np.unique(np.geomspace(1, len(counts), _TAIL_POINTS).round().astype(int))
    share = counts[: -(-len(counts) // 10)].sum() / counts.sum()
    curve = pd.DataFrame({RANK: ranks, COUNT: counts[ranks - 1]})
    return Tail(len(counts), float(np.median(counts)), float(share), curve)


def _over_time(seconds: np.ndarray | None) -> tuple[pd.DataFrame | None, str | None]:
    """Counts by the shortest period that keeps the chart readable, without the ratings that have no time."""
    spans = [] if seconds is None else [(some.min(), some.max()) for some in _known(seconds)]
    if seconds is None or not spans:
        return None, None
    ends = np.array([np.min(spans), np.max(spans)], "datetime64[s]")
    for unit, period in _PERIODS.items():
        first, last = ends.astype(f"datetime64[{unit}]")
        if (last - first).astype(int) < _MOST_PERIODS:
            bounds = np.arange(first, last + 2).astype("datetime64[s]")
            counts = sum(np.histogram(some, bounds.astype(np.int64))[0] for some in _known(seconds))
            return pd.DataFrame({TIMESTAMP: bounds[:-1], COUNT: counts}), period
    return None, None


def _known(seconds: np.ndarray) -> Iterator[np.ndarray]:
    for rows in _chunks(len(seconds)):
        if (is_known := seconds[rows] != NO_TIME).any():
            yield seconds[rows][is_known]


def _top(degrees: np.ndarray, count: int) -> np.ndarray:
    order = np.argsort(-degrees, kind="stable")[:count]
    return order[degrees[order] > 0]


def _busiest(dataset: Dataset, users: np.ndarray, items: np.ndarray) -> pd.DataFrame:
    column, row = np.full(len(dataset.user_ids), -1, np.int8), np.full(len(dataset.items), -1, np.int8)
    column[users], row[items] = np.arange(len(users)), np.arange(len(items))
    cells = np.full((len(items), len(users)), np.nan)
    arrays = dataset.arrays
    for rows in _chunks(len(arrays)):
        theirs = arrays.take(rows.start + np.flatnonzero(column[arrays.users[rows]] >= 0))
        shown = theirs.take(row[theirs.items] >= 0)
        places = row[shown.items], column[shown.users]
        if dataset.has_ratings:
            cells[places] = shown.values
        else:
            cells[places] = np.nan_to_num(cells[places])
            np.add.at(cells, places, 1)
    return pd.DataFrame(cells, dataset.items[TITLE].take(items), dataset.user_ids.take(users))

"""A data set with more rows or items, or without one user. The data set itself never changes."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from igpl_engine.core.columns import IMDB_ID, ITEM, TITLE
from igpl_engine.core.dataset import NO_TIME, Dataset, RatingArrays, Scale, pair_keys
from igpl_engine.core.items import with_matching_types
from igpl_engine.core.scales import spanned_scale

_FIRST, _LAST = np.iinfo(np.int64).min, np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Merged:
    dataset: Dataset
    taken: int  # new rows that are in it
    replaced: int  # earlier rows that are not


def with_events(dataset: Dataset, new: Dataset) -> Merged:
    """The rows of both. Users and items keep their positions, and new ones follow.

    With no ratings, every repeat is kept. Otherwise each pair keeps one row: a rating before a row with none,
    then the later date, then the newer row. A new row with no date happened now. The scale grows to hold the
    new ratings, and a pair that gets a new row leaves the test split.
    """
    grown = with_items(dataset, new.items, overwrite=False)
    if not len(new.arrays):
        return Merged(grown, 0, 0)
    user_ids = dataset.user_ids.append(new.user_ids[dataset.user_ids.get_indexer(new.user_ids) < 0])
    added = replace(
        new.arrays,
        users=user_ids.get_indexer(new.user_ids).astype(np.int32)[new.arrays.users],
        items=grown.item_ids.get_indexer(new.item_ids).astype(np.int32)[new.arrays.items],
    )
    added, is_undated = _on_the_clock_of(dataset, added, new.has_dates)
    old, test = dataset.arrays, dataset.test_arrays
    if test:
        test = test.take(~shares_a_pair(test, added))
    if (len(old) and dataset.has_ratings) or new.has_ratings:
        old, added = _one_row_a_pair(old, added, is_undated, has_repeats=not dataset.has_ratings)
    scale = scale_holding(dataset.scale, added.rated().values)
    merged = replace(grown, user_ids=user_ids, arrays=joined(old, added), test_arrays=test, scale=scale)
    return Merged(merged, len(added), len(dataset.arrays) - len(old))


def with_items(dataset: Dataset, given: pd.DataFrame, *, overwrite: bool) -> Dataset:
    """New items follow the others. Known ones get missing details, or all given ones with `overwrite`."""
    known, given = with_matching_types(dataset.items, given)
    ids = pd.Index(given[ITEM])
    ids = dataset.item_ids.append(ids[dataset.item_ids.get_indexer(ids) < 0])
    sides = [item_details(known), item_details(given)]
    if len(ids) == len(known) and sides[1].isna().all(axis=None):
        return dataset
    old, new = (side.reindex(ids).reset_index(drop=True) for side in sides)
    items = pd.DataFrame({ITEM: ids})
    for name in dict.fromkeys([*old, *new]):
        first, *rest = (side[name] for side in ((new, old) if overwrite else (old, new)) if name in side)
        items[name] = pd.concat([first.dropna(), rest[0][first.isna()]]) if rest else first
        if items[name].dtype == "str" and name != IMDB_ID:
            items[name] = items[name].fillna(items[ITEM] if name == TITLE else "")
    return replace(dataset, items=items)


def item_details(items: pd.DataFrame) -> pd.DataFrame:
    """What is known of each item, by id. An empty text, and a title that is only the id, are missing."""
    details = items.set_index(ITEM)
    for name, column in details.items():
        if column.dtype == "str":
            details[name] = column.mask((column == "") | (name == TITLE and column == details.index))
    return details


def without_user(dataset: Dataset, user: str) -> Dataset:
    if user not in dataset.user_ids:
        return dataset
    position = dataset.user_ids.get_loc(user)

    def others(arrays: RatingArrays) -> RatingArrays:
        kept = arrays.take(arrays.users != position)
        return replace(kept, users=kept.users - (kept.users > position))

    return replace(
        dataset,
        user_ids=dataset.user_ids.delete(position),
        arrays=others(dataset.arrays),
        test_arrays=dataset.test_arrays and others(dataset.test_arrays),
    )


def shares_a_pair(arrays: RatingArrays, others: RatingArrays) -> np.ndarray:
    """Where `arrays` has a pair that `others` has too."""
    found = np.isin(arrays.users, others.users, kind="table")  # quick, and it leaves few rows to hash
    found[found.copy()] = pd.Index(pair_keys(arrays.take(found))).isin(pair_keys(others))
    return found


def _on_the_clock_of(
    dataset: Dataset, added: RatingArrays, has_dates: bool
) -> tuple[RatingArrays, np.ndarray]:
    """The new rows with times of the data set's kind, and which of them had no date to go by."""
    if added.timestamps is not None and not (has_dates and dataset.has_dates):
        added = replace(added.take(np.argsort(added.timestamps, kind="stable")), timestamps=None)
    times = np.full(len(added), NO_TIME) if added.timestamps is None else added.timestamps
    is_undated, known = times == NO_TIME, dataset.arrays.timestamps
    if known is None:
        return added, is_undated
    if dataset.has_dates:
        return replace(added, timestamps=np.where(is_undated, int(time.time()), times)), is_undated
    last = np.zeros(max(len(dataset.user_ids), added.users.max() + 1), np.int64)
    np.maximum.at(last, dataset.arrays.users, known)
    steps = pd.Series(added.users).groupby(added.users).cumcount().to_numpy() + 1
    return replace(added, timestamps=last[added.users] + steps), is_undated


def _one_row_a_pair(
    old: RatingArrays, added: RatingArrays, is_undated: np.ndarray, has_repeats: bool
) -> tuple[RatingArrays, RatingArrays]:
    contested = np.flatnonzero(np.ones(len(old), bool) if has_repeats else shares_a_pair(old, added))
    rivals, first_new = joined(old.take(contested), added), len(contested)
    times = np.full(len(rivals), NO_TIME) if rivals.timestamps is None else rivals.timestamps
    lateness = np.where(times == NO_TIME, _FIRST, times)
    lateness[first_new:][is_undated] = _LAST
    keys = pair_keys(rivals)
    order = np.lexsort((lateness, ~np.isnan(rivals.values), keys))
    loses = np.zeros(len(rivals), bool)
    loses[order[:-1]] = np.diff(keys[order]) == 0
    stays = np.ones(len(old), bool)
    stays[contested[loses[:first_new]]] = False
    return old if stays.all() else old.take(stays), added.take(~loses[first_new:])


def joined(*parts: RatingArrays) -> RatingArrays:
    """Rows from a part with no weights weigh 1, and with no baskets are in none. Times need all the parts."""
    columns = [part.columns() for part in parts]
    for name, filler in (("weights", np.float32(1)), ("baskets", np.int64(0))):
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


def scale_holding(scale: Scale, values: np.ndarray) -> Scale:
    """The scale, made as much wider or finer as these ratings need."""
    if not len(values):
        return scale
    ends = Scale(min(scale.low, float(values.min())), max(scale.high, float(values.max())))
    if scale.step is None:
        return ends
    steps = (values - scale.low) / scale.step
    if np.allclose(steps, steps.round(), 0, 1e-6):
        return replace(ends, step=scale.step)
    return spanned_scale(np.append(values, [scale.low, scale.low + scale.step]), ends)

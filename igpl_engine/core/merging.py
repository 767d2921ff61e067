"""A data set with more rows or items, or without a user or some items. The data set itself never changes."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from xxhash import xxh3_64_hexdigest

from igpl_engine.core.columns import IMDB_ID, ITEM, TITLE
from igpl_engine.core.dataset import HAS_RATINGS, NO_TIME, Dataset, RatingArrays, Scale
from igpl_engine.core.items import with_matching_types
from igpl_engine.core.overlap import overlap
from igpl_engine.core.repeats import TAKEN_BACK, joined, settled, shares_a_pair, with_returns
from igpl_engine.core.scales import spanned_scale


@dataclass(frozen=True, eq=False)
class Merged:
    dataset: Dataset
    taken: int  # new rows that are in it
    replaced: int  # earlier rows that are not: outdated, taken back, or now there with their true time
    left_out: dict[str, int] = field(default_factory=dict)  # the other new rows, by reason


def with_events(dataset: Dataset, new: Dataset, posted: np.ndarray | None = None) -> Merged:
    """The rows of both, `settled`. Users and items keep their positions, and new ones follow.

    `new` is a file, which may overlap what the table has or had, unless `posted` says when each of its rows
    arrived. A new row with no date happened when it arrived. The scale grows to hold the new ratings, and a
    pair that gets a new row leaves the test split.
    """
    given = len(new.arrays)
    is_file, is_rated = posted is None, any(one.has_ratings and len(one.arrays) for one in (dataset, new))
    new = _without_deleted(new, dataset) if is_file else new
    left_out = {"its user or item was deleted": given - len(new.arrays)}
    grown = with_items(dataset, new.items, overwrite=False)
    if not len(new.arrays):
        return Merged(grown, 0, 0, left_out)
    user_ids = dataset.user_ids.append(new.user_ids[dataset.user_ids.get_indexer(new.user_ids) < 0])
    as_filed = replace(
        new.arrays,
        users=user_ids.get_indexer(new.user_ids).astype(np.int32)[new.arrays.users],
        items=grown.item_ids.get_indexer(new.item_ids).astype(np.int32)[new.arrays.items],
    )
    arrived = np.full(len(as_filed), time.time()) if posted is None else posted
    added = _on_the_clock_of(dataset, as_filed, new.has_dates, arrived)
    test = dataset.test_arrays and dataset.test_arrays.take(~shares_a_pair(dataset.test_arrays, added))

    known, closed = dataset.arrays, dataset.returns
    if closed:  # only the pairs with a new row are settled again
        is_open = shares_a_pair(closed, added)
        known, closed = with_returns(known, closed.take(is_open)), closed.take(~is_open)
    # A repeated rating replaces itself, but its weight would add up.
    if is_file and not (is_rated and added.weights is None):
        is_known, is_corrected = overlap(known, added, as_filed, dataset.has_dates and new.has_dates)
        left_out["the table has this very event already"] = int(is_known.sum())
        known = known.take(~is_corrected) if is_corrected.any() else known
        added, arrived = added.take(~is_known), arrived[~is_known]

    both = joined(known, added)
    among = None
    if is_rated and dataset.has_ratings and not dataset.returns:
        among = np.append(shares_a_pair(known, added), np.ones(len(added), bool))
    net = settled(both, is_rated, among, arrived if dataset.has_dates else None)
    taken, taken_back = (int(mask[len(known) :].sum()) for mask in (net.is_kept, net.is_taken_back))
    left_out[TAKEN_BACK] = taken_back
    left_out["the pair has a later row, or one with a rating"] = len(added) - taken - taken_back
    returns = [part for part in (closed, net.returns) if part]
    merged = replace(
        grown,
        user_ids=user_ids,
        arrays=net.arrays,
        test_arrays=test,
        returns=joined(*returns) if returns else None,
        scale=scale_holding(dataset.scale, added.take(net.is_kept[len(known) :]).rated().values),
    )
    replaced = max(len(dataset.arrays) + taken - len(net.arrays), 0)
    return Merged(_of_the_kind_of(dataset, merged), taken, replaced, left_out)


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
    return replace(dataset, items=items, deleted_items=dataset.deleted_items.difference(ids[len(known) :]))


def item_details(items: pd.DataFrame) -> pd.DataFrame:
    """What is known of each item, by id. An empty text, and a title that is only the id, are missing."""
    details = items.set_index(ITEM)
    for name, column in details.items():
        if column.dtype == "str":
            details[name] = column.mask((column == "") | (name == TITLE and column == details.index))
    return details


def without_user(dataset: Dataset, user: str, at: int) -> Dataset:
    """It remembers a hash of the id and the time, so that no file brings the earlier rows back."""
    dataset = _without(dataset, dataset.user_ids == user, np.zeros(len(dataset.items), bool))
    return replace(dataset, deleted_users=dataset.deleted_users | {_hashed(user): at})


def without_items(dataset: Dataset, items: Collection[str]) -> Dataset:
    """It remembers the ids, so that only a list of items brings them back, and no event does."""
    dataset = _without(dataset, np.zeros(len(dataset.user_ids), bool), dataset.item_ids.isin(items))
    deleted = dataset.deleted_items.union(items)
    return replace(dataset, deleted_items=deleted, hidden=dataset.hidden - deleted)


def _without(dataset: Dataset, users: np.ndarray, items: np.ndarray) -> Dataset:
    """Without the users and the items of these masks, and their rows."""
    if not (users.any() or items.any()):
        return dataset
    user_places, item_places = ((~mask).cumsum(dtype=np.int32) - 1 for mask in (users, items))

    def others(rows: RatingArrays) -> RatingArrays:
        rows = rows.take(~(users[rows.users] | items[rows.items]))
        return replace(rows, users=user_places[rows.users], items=item_places[rows.items])

    rest = dataset.with_rows(
        others, user_ids=dataset.user_ids[~users], items=dataset.items[~items].reset_index(drop=True)
    )
    return _of_the_kind_of(dataset, rest)


def _of_the_kind_of(dataset: Dataset, rest: Dataset) -> Dataset:
    """A table that loses its last row still takes ratings if it had them, and none if it had not."""
    if len(rest.arrays):
        return rest
    return replace(rest, reading=rest.reading | {HAS_RATINGS: dataset.has_ratings})


def _without_deleted(new: Dataset, table: Dataset) -> Dataset:
    """A file without what the table has deleted. What a user did after their deletion is a new start."""
    users = np.zeros(len(new.user_ids), bool)
    if table.deleted_users:
        deleted_at = np.array([table.deleted_users.get(_hashed(user), 0) for user in new.user_ids.tolist()])
        rows = new.arrays
        is_gone = deleted_at[rows.users] > 0
        if new.has_dates:
            is_gone &= rows.timestamps <= deleted_at[rows.users]
        new = replace(new, arrays=rows.take(~is_gone))
        users = (deleted_at > 0) & (np.bincount(new.arrays.users, minlength=len(users)) == 0)
    return _without(new, users, new.item_ids.isin(table.deleted_items))


def _hashed(user: str) -> str:
    return xxh3_64_hexdigest(user.encode(errors="surrogatepass"))


def _on_the_clock_of(
    dataset: Dataset, added: RatingArrays, has_dates: bool, arrived: np.ndarray
) -> RatingArrays:
    """The new rows with times of the data set's kind."""
    if added.timestamps is not None and not (has_dates and dataset.has_dates):
        added = replace(added.take(np.argsort(added.timestamps, kind="stable")), timestamps=None)
    if dataset.arrays.timestamps is None:
        return added
    if dataset.has_dates:
        times = np.full(len(added), NO_TIME) if added.timestamps is None else added.timestamps
        is_undated = times == NO_TIME
        times = np.where(is_undated, arrived.astype(np.int64), times)
        return replace(added, timestamps=times, is_stamped=is_undated if is_undated.any() else None)
    last = np.zeros(max(len(dataset.user_ids), added.users.max() + 1), np.int64)
    for known in filter(None, (dataset.arrays, dataset.returns)):
        np.maximum.at(last, known.users, known.timestamps)  # type: ignore[arg-type]
    steps = pd.Series(added.users).groupby(added.users).cumcount().to_numpy() + 1
    return replace(added, timestamps=last[added.users] + steps)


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

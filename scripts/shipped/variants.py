"""Other data sets made from one, so that a model for any table meets many kinds of graph."""

from dataclasses import replace

import numpy as np
import pandas as pd

from igpl_engine.core.columns import GENRES, ITEM, POPULARITY, TITLE, YEAR
from igpl_engine.core.dataset import DAY, Dataset, RatingArrays, pair_keys
from igpl_engine.core.repeats import joined
from igpl_engine.graph.events import events_of


def unrated(dataset: Dataset) -> Dataset:
    return dataset.with_split(replace(dataset.arrays, values=np.full(len(dataset.arrays), np.nan)))


def plain(dataset: Dataset) -> Dataset:
    """Nothing but who met what, and when."""
    arrays = replace(events_of(dataset).pairs, weights=None, baskets=None)
    return replace(unrated(dataset.with_split(arrays)), items=_nameless(dataset.item_ids))


def in_order(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Dates become each user's own order, with no two events of one instant."""
    assert dataset.arrays.timestamps is not None
    order = np.lexsort((rng.random(len(dataset.arrays)), dataset.arrays.timestamps))
    return replace(
        dataset.with_split(replace(dataset.arrays, timestamps=np.argsort(order))), times_are_order=True
    )


def fashionable(dataset: Dataset, rng: np.random.Generator, share: float, days: float, old: float) -> Dataset:
    """The events of one made-up year, in which a `share` of the items come out.

    Half of such an item's events follow within about `days`, and half go to users drawn at random, as a
    fashion draws people whatever their taste. Of the other items' events, the share `old` fall in that year.
    """
    arrays, year, n_items = dataset.arrays, 365, len(dataset.items)
    is_new = (rng.random(n_items) < share)[arrays.items]
    released, lives = rng.uniform(-30, year, n_items), days * rng.lognormal(0, 0.4, n_items)
    after_release = released[arrays.items] + lives[arrays.items] * rng.pareto(1, len(arrays))
    moments = np.where(is_new, after_release, rng.uniform(0, year / old, len(arrays)))
    users = np.where(is_new & (rng.random(len(arrays)) < 0.5), rng.permutation(arrays.users), arrays.users)
    times = (10**9 + DAY * moments.clip(0, year)).astype(np.int64)
    arrays = replace(arrays, users=users, timestamps=times).take((moments > 0) & (moments < year))
    distinct = arrays.take(~pd.Index(pair_keys(arrays)).duplicated())
    return replace(dataset, arrays=distinct, times_are_order=False)


def swapped(dataset: Dataset) -> Dataset:
    """The users become the items, and the items the users."""
    pairs = events_of(dataset).pairs
    arrays = RatingArrays(pairs.items, pairs.users, np.full(len(pairs), np.nan))
    return Dataset(dataset.name, dataset.item_ids, _nameless(dataset.user_ids), arrays, dataset.scale)


def core(dataset: Dataset, fewest: int) -> Dataset:
    """The users and items that have at least `fewest` events among each other."""
    arrays = dataset.arrays
    while True:
        kept = np.minimum(*(np.bincount(side)[side] for side in (arrays.users, arrays.items))) >= fewest
        if kept.all():
            return dataset.with_split(arrays)
        arrays = arrays.take(kept)


def long_tail(dataset: Dataset, most: int) -> Dataset:
    """Without the items that have more than `most` events, which leaves small communities."""
    items = dataset.arrays.items
    return dataset.with_split(dataset.arrays.take(np.bincount(items)[items] <= most))


def with_popularity(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Where the items have no popularity, a rough count of their events stands in for one."""
    if POPULARITY in dataset.items:
        return dataset
    counts = np.bincount(dataset.arrays.items, minlength=len(dataset.items))
    return replace(
        dataset, items=dataset.items.assign(**{POPULARITY: counts * rng.lognormal(0, 0.7, len(counts))})
    )


def short_sessions(dataset: Dataset, rng: np.random.Generator, length: float) -> Dataset:
    """Each user's events, cut into sessions of about this length."""
    rows = _in_order(dataset.arrays)
    starts = (np.diff(rows.users, prepend=-1) != 0) | (rng.random(len(rows)) < 1 / length)
    users = np.cumsum(starts, dtype=np.int32) - 1
    rows = replace(rows, users=users, timestamps=np.arange(len(rows))).take(np.bincount(users)[users] > 1)
    return replace(
        dataset, user_ids=pd.RangeIndex(users[-1] + 1).astype("str"), arrays=rows, times_are_order=True
    )


def revisiting(dataset: Dataset, rng: np.random.Generator, rate: float, back: float) -> Dataset:
    """After about this share of the clicks, people go back to a page: on average, `back` pages back.

    Some people and some pages are more given to it than others.
    """
    rows = _in_order(dataset.arrays)
    rows = replace(rows, timestamps=2**10 * np.arange(len(rows)))
    firsts, added = np.searchsorted(rows.users, rows.users), [rows]
    habits, pulls = (
        rng.lognormal(-0.2, 0.7, len(dataset.user_ids)),
        rng.lognormal(-0.1, 0.4, len(dataset.items)),
    )
    after = np.arange(len(rows))
    for turn in range(1, 8):
        earlier = np.maximum(after - rng.geometric(1 / (back + 1), len(after)) + 1, firsts[after])
        goes = rng.random(len(after)) < np.minimum(
            rate * habits[rows.users[after]] * pulls[rows.items[earlier]], 0.85
        )
        after = after[goes]
        added.append(replace(rows.take(earlier[goes]), timestamps=2**10 * after + turn))
    return replace(dataset, arrays=joined(*added), times_are_order=True)


def _in_order(rows: RatingArrays) -> RatingArrays:
    assert rows.timestamps is not None
    return rows.take(np.lexsort((rows.timestamps, rows.users)))


def _nameless(ids: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({ITEM: ids, TITLE: ids, YEAR: pd.array([None] * len(ids), "Int64"), GENRES: ""})

"""Other data sets made from one, so that a model for any table meets many kinds of graph."""

from dataclasses import replace

import numpy as np
import pandas as pd

from igpl_engine.core.columns import GENRES, ITEM, POPULARITY, TITLE, YEAR
from igpl_engine.core.dataset import DAY, Dataset, RatingArrays, pair_keys
from igpl_engine.graph.events import events_of


def unrated(dataset: Dataset) -> Dataset:
    return dataset.with_split(replace(dataset.arrays, values=np.full(len(dataset.arrays), np.nan)))


def plain(dataset: Dataset) -> Dataset:
    """Nothing but who met what, and when."""
    arrays = replace(events_of(dataset).pairs, weights=None)
    return replace(unrated(dataset.with_split(arrays)), items=_nameless(dataset.item_ids))


def timeless(dataset: Dataset) -> Dataset:
    return dataset.with_split(replace(dataset.arrays, timestamps=None))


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


def thinned(
    dataset: Dataset, rng: np.random.Generator, events: float = 1, users: float = 1, items: float = 1
) -> Dataset:
    """A random share of the events, of the users and of the items."""
    arrays = dataset.arrays
    kept = rng.random(len(arrays)) < events
    kept &= (rng.random(len(dataset.user_ids)) < users)[arrays.users]
    return dataset.with_split(arrays.take(kept & (rng.random(len(dataset.items)) < items)[arrays.items]))


def earliest(dataset: Dataset, share: float) -> Dataset:
    times = dataset.arrays.timestamps
    assert times is not None
    return dataset.with_split(dataset.arrays.take(times <= np.quantile(times, share, method="lower")))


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


def with_unheard_items(dataset: Dataset, rng: np.random.Generator, share: float, whole: Dataset) -> Dataset:
    """A share of the items lose all or nearly all of their events, and keep their attributes.

    Where the items have no popularity, a rough count of their events in `whole` stands in for one.
    """
    items, arrays = dataset.items, dataset.arrays
    if POPULARITY not in items:
        counts = np.bincount(whole.arrays.items, minlength=len(items))
        items = items.assign(**{POPULARITY: counts * rng.lognormal(0, 0.7, len(items))})
    survival = np.where(rng.random(len(items)) < share, rng.choice([0, 0, 0, 0.04], len(items)), 1)
    return replace(dataset, items=items, arrays=arrays.take(rng.random(len(arrays)) < survival[arrays.items]))


def _nameless(ids: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({ITEM: ids, TITLE: ids, YEAR: pd.array([None] * len(ids), "Int64"), GENRES: ""})

"""The boundary for people and ids: text outside, dense integers inside."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from igpl_engine.core.dataset import NO_TIME, Dataset
from igpl_engine.errors import IgplError
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import NEW_USER, History
from igpl_engine.profiles.profile import Profile
from igpl_engine.reading.ids import as_ids, find_ids

# Ratings by item id, item ids from the oldest on, a Profile, or the id of a user in the data set.
Who = Mapping[str, float] | Sequence[str] | Profile | str

_DAY, _AFTER_ALL_EVENTS = 86_400, 2**40  # seconds
_RECENCY_OF_RATINGS = 0.25


class Person(NamedTuple):
    history: History
    dismissed: np.ndarray  # items never to offer
    watchlist: np.ndarray


def find_items(dataset: Dataset, ids: Iterable[object]) -> np.ndarray:
    wanted = as_ids(ids)
    rows = find_ids(dataset.item_ids, wanted)
    if (rows < 0).any():
        raise IgplError(
            f"There is no {'film' if dataset.is_films else 'item'} with the id {wanted[rows.argmin()]!r} in "
            f"{dataset.name}. Use an id from its items, or let read_profile match titles."
        )
    return rows


def find_person(dataset: Dataset, who: Who, recency: float | None = None) -> Person:
    """With no `recency`, a list of ids is followed in full, and others as is usual for the data."""
    nothing = np.empty(0, np.int64)
    if isinstance(who, str):
        user = dataset.user_ids.get_indexer([who])[0]
        if user < 0:
            raise IgplError(
                f"There is no user {who!r} in {dataset.name}. For someone new, pass their history."
            )
        history = events_of(dataset).history(user)
        person = Person(history._replace(recency=usual_recency(dataset)), nothing, nothing)
    elif isinstance(who, Mapping | Profile):
        person = _from_profile(dataset, who if isinstance(who, Profile) else Profile(ratings=dict(who)))
    elif isinstance(who, list | tuple | np.ndarray | pd.Series | pd.Index):
        person = Person(_in_order(find_items(dataset, who)), nothing, nothing)
    else:
        raise IgplError(
            "Give a dict from item id to rating, a list of item ids from the oldest on, a Profile, or "
            "a user's id as text."
        )
    return person if recency is None else person._replace(history=person.history._replace(recency=recency))


def usual_recency(dataset: Dataset) -> float:
    """People rate long after they watch, so the dates of ratings say less than those of clicks."""
    return _RECENCY_OF_RATINGS if dataset.has_ratings else 1.0


def _in_order(rows: np.ndarray) -> History:
    """An item that is named twice counts twice, at its later place."""
    items, from_the_end, counts = np.unique(rows[::-1], return_index=True, return_counts=True)
    ratings = np.full(len(items), np.nan, np.float32)
    return History(items, ratings, NEW_USER, _AFTER_ALL_EVENTS - from_the_end, counts.astype(np.float32))


def _from_profile(dataset: Dataset, profile: Profile) -> Person:
    if profile.catalogue not in (None, dataset.catalogue):
        raise IgplError(f"This profile's ids belong to another catalogue. Read it again for {dataset.name}.")
    if dataset.has_ratings:
        _check_ratings(dataset, profile.ratings)
    elif profile.ratings:
        raise IgplError(f"{dataset.name} has no ratings. Give a list of item ids, from the oldest on.")
    ids = [*profile.ratings, *(profile.seen | profile.liked) - profile.ratings.keys()]
    # Sorted, so that the order in which films were entered changes nothing.
    items, rows = np.unique(find_items(dataset, ids), return_index=True)
    ratings = np.array([profile.ratings.get(item, np.nan) for item in ids], np.float32)[rows]
    # Whole days, as what was entered in one sitting has no order.
    days = np.array([profile.times.get(item, NO_TIME) // _DAY for item in ids], np.int64)[rows]
    times = days * _DAY if len(np.unique(days[days != NO_TIME])) > 1 else None
    weights = np.array([1 + (item in profile.liked) for item in ids], np.float32)[rows]
    history = History(items, ratings, NEW_USER, times, weights, usual_recency(dataset))
    return Person(history, find_items(dataset, profile.dismissed), find_items(dataset, profile.watchlist))


def _check_ratings(dataset: Dataset, ratings: Mapping[str, float]) -> None:
    low, high = dataset.scale.low, dataset.scale.high
    for item, rating in ratings.items():
        if not (isinstance(rating, float | Real) and low <= rating <= high):
            raise IgplError(
                f"The rating {rating!r} of item {item!r} is off the scale of {dataset.name}. "
                f"Give a number from {low:g} to {high:g}."
            )

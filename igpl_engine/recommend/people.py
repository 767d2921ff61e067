"""The boundary for people: text outside, dense integers inside."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from igpl_engine.core.columns import ITEM
from igpl_engine.core.dataset import DAY, NO_TIME, Dataset, RatingArrays
from igpl_engine.data.saved_tables.events import Interaction
from igpl_engine.errors import IgplError
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.profiles.profile import Profile
from igpl_engine.reading.ids import find_ids
from igpl_engine.recommend.activity import Activity, checked_events, with_fresh
from igpl_engine.recommend.requests import id_list, look_up

# Ratings by item id, item ids or events from the oldest on, a Profile, an Activity, or a user's id.
Who = Mapping[str, float] | Sequence[str | Mapping[str, Any]] | Profile | Activity | str

_RECENCY_OF_A_PROFILE, _MOST_IN_A_DAY = 0.25, 5
_PROFILE_FIELDS: dict[str, type] = dict.fromkeys(("seen", "liked", "watchlist", "dismissed"), Collection)
_PROFILE_FIELDS |= dict.fromkeys(("ratings", "times"), Mapping)
_NOTHING = np.empty(0, np.int64)


class Person(NamedTuple):
    history: History
    dismissed: np.ndarray = _NOTHING  # items never to offer
    watchlist: np.ndarray = _NOTHING
    unknown: tuple[str, ...] = ()  # their ids that the data set lacks


def find_person(dataset: Dataset, who: Who, recency: float | None = None) -> Person:
    """With no `recency`, a list of ids is followed in full, and others as is usual for the data."""
    if isinstance(who, str):
        if (user := _user_row(dataset, who)) < 0:
            raise IgplError(
                f"There is no user {who!r} in {dataset.name}. For someone new, pass their history."
            )
        return known_person(dataset, user, recency)
    if isinstance(who, Activity):
        person = _from_activity(dataset, who)
    elif isinstance(who, Mapping | Profile):
        person = _from_profile(dataset, who if isinstance(who, Profile) else Profile(ratings=dict(who)))
    elif isinstance(who, list | tuple) and any(isinstance(one, Mapping | Interaction) for one in who):
        person = _from_activity(dataset, Activity(events=who))
    elif isinstance(who, list | tuple | np.ndarray | pd.Series | pd.Index):
        found = look_up(dataset, who)
        person = Person(History.in_order(found.known), unknown=found.unknown)
    elif isinstance(who, set | frozenset):
        person = _from_profile(dataset, Profile(seen=set(id_list(who))))
    else:
        raise IgplError(
            "Give a dict from item id to rating, a list of item ids from the oldest on, a Profile, an "
            "Activity, or a user's id as text."
        )
    return person if recency is None else person._replace(history=person.history._replace(recency=recency))


def known_person(dataset: Dataset, user: int, recency: float | None = None) -> Person:
    history = events_of(dataset).history(user)
    return Person(history._replace(recency=usual_recency(dataset, history) if recency is None else recency))


def usual_recency(dataset: Dataset, history: History) -> float:
    """Clicks are dated when they happen. Ratings entered in bulk are of things that were seen long before."""
    if not dataset.has_ratings or not len(history.items):
        return 1.0
    if history.times is None or not dataset.has_dates:
        return _RECENCY_OF_A_PROFILE
    _, on_each_day = np.unique(history.times[history.times != NO_TIME] // DAY, return_counts=True)
    return float(on_each_day[on_each_day <= _MOST_IN_A_DAY].sum() / len(history.items))


def _user_row(dataset: Dataset, user: object) -> int:
    if isinstance(user, str) and user in dataset.user_ids:
        return dataset.user_ids.get_loc(user)
    if not pd.api.types.is_scalar(user):
        raise IgplError(f"A user's id is text, not {type(user).__name__}.", "user")
    return int(find_ids(dataset.user_ids, [user])[0])


def _from_activity(dataset: Dataset, activity: Activity) -> Person:
    user = -1 if activity.user is None else _user_row(dataset, activity.user)
    events = checked_events(activity.events)
    if user >= 0 and not events:
        return known_person(dataset, user)
    _check_ratings(dataset, ((one.item, one.rating) for one in events if one.rating is not None))
    rows, unknown = look_up(dataset, [one.item for one in events])
    if user < 0 and all(one.is_only_an_id for one in events):
        return Person(History.in_order(rows[rows >= 0]), unknown=unknown)
    history = with_fresh(dataset, user, events)
    in_order = np.isin(history.items, rows[[one.timestamp is None for one in events]])
    recency = usual_recency(dataset, history.take(~in_order))
    recency += (1 - recency) * in_order.sum() / max(len(in_order), 1)  # a given order is followed in full
    return Person(history._replace(recency=float(recency)), unknown=unknown)


def _from_profile(dataset: Dataset, profile: Profile) -> Person:
    for name, kind in _PROFILE_FIELDS.items():
        if not isinstance(value := getattr(profile, name), kind) or isinstance(value, str | bytes):
            raise IgplError(f"A Profile's {name} must be a {'dict' if kind is Mapping else 'set'} of ids.")
    if profile.catalogue not in (None, dataset.catalogue):
        raise IgplError(f"This profile's ids belong to another catalogue. Read it again for {dataset.name}.")
    _check_ratings(dataset, profile.ratings.items())
    unrated = {*id_list(profile.seen), *id_list(profile.liked)} - profile.ratings.keys()
    ids = [*profile.ratings, *unrated]
    own, dismissed, wanted = (look_up(dataset, some) for some in (ids, profile.dismissed, profile.watchlist))
    # Sorted, so that the order in which films were entered changes nothing.
    items, rows = np.unique(own.rows, return_index=True)
    items, rows = items[items >= 0], rows[items >= 0]
    ratings = np.full(len(ids), np.nan, np.float32)
    ratings[: len(profile.ratings)] = list(profile.ratings.values())
    times = None
    if profile.times:
        step = DAY if dataset.has_ratings else 1  # ratings that were entered in one sitting have no order
        steps = np.array([profile.times.get(item, NO_TIME) for item in ids], np.int64)[rows] // step
        times = steps * step if len(np.unique(steps[steps != NO_TIME])) > 1 else None
    weights = 1 + np.array([item in profile.liked for item in ids], np.float32)[rows]
    events = RatingArrays(np.zeros(len(items), np.int32), items, ratings[rows], times, weights)
    history = History.of(events, is_dated=True)
    if dataset.has_ratings:  # someone who asks for a top 10 means their whole taste
        history = history._replace(recency=_RECENCY_OF_A_PROFILE * usual_recency(dataset, history))
    elif times is None and ITEM in profile.report:
        written = [item for item in profile.report[ITEM].tolist() if item in profile.seen]
        if len(set(written)) == len(ids):  # a file with no dates runs from the oldest on
            history = History.in_order(look_up(dataset, written).known)
    return Person(history, dismissed.known, wanted.known, own.unknown + dismissed.unknown + wanted.unknown)


def _check_ratings(dataset: Dataset, ratings: Iterable[tuple[str, Any]]) -> None:
    low, high, has_ratings = dataset.scale.low, dataset.scale.high, dataset.has_ratings
    for item, rating in ratings:
        if not has_ratings:
            raise IgplError(f"{dataset.name} has no ratings. Give a list of item ids, from the oldest on.")
        if not (isinstance(rating, float | int | Real) and low <= float(rating) <= high):
            raise IgplError(
                f"The rating {rating!r} of item {item!r} is off the scale of {dataset.name}. "
                f"Give a number from {low:g} to {high:g}."
            )

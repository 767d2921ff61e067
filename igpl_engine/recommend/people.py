"""The boundary for people and ids: text outside, dense integers inside."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.graph.rating_graph import History, graph_of
from igpl_engine.profiles.profile import Profile
from igpl_engine.reading.ids import as_ids, find_ids

# Someone's ratings by item id, a Profile, or the id of a user in the data set.
Who = Mapping[str, float] | Profile | str


class Person(NamedTuple):
    history: History
    unwanted: np.ndarray  # items never to offer: rated, seen or dismissed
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


def find_person(dataset: Dataset, who: Who) -> Person:
    if isinstance(who, str):
        user = dataset.user_ids.get_indexer([who])[0]
        if user < 0:
            raise IgplError(
                f"There is no user {who!r} in {dataset.name}. For someone new, pass their ratings."
            )
        history = graph_of(dataset).history(user)
        return Person(history, history.items, np.empty(0, np.int64))
    if not isinstance(who, Mapping | Profile):
        raise IgplError("Give ratings as a dict from item id to rating, a Profile, or a user's id as text.")
    profile = who if isinstance(who, Profile) else Profile(ratings=dict(who))
    if profile.catalogue not in (None, dataset.catalogue):
        raise IgplError(f"This profile's ids belong to another catalogue. Read it again for {dataset.name}.")
    _check_ratings(dataset, profile.ratings)
    # Sorted, so that the order in which films were rated changes nothing.
    items, positions = np.unique(find_items(dataset, profile.ratings), return_index=True)
    history = History(items, np.array(list(profile.ratings.values()), np.float32)[positions])
    passed = find_items(dataset, profile.seen | profile.dismissed)
    return Person(history, np.concatenate([items, passed]), find_items(dataset, profile.watchlist))


def _check_ratings(dataset: Dataset, ratings: Mapping[str, float]) -> None:
    low, high = dataset.scale.low, dataset.scale.high
    for item, rating in ratings.items():
        if not (isinstance(rating, float | Real) and low <= rating <= high):
            raise IgplError(
                f"The rating {rating!r} of item {item!r} is off the scale of {dataset.name}. "
                f"Give a number from {low:g} to {high:g}."
            )

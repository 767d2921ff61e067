"""Exercises made from a data set: a history, and hidden events that its list should foresee."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from igpl_engine.core.dataset import Dataset, RatingArrays, pair_keys
from igpl_engine.core.liking import is_liked
from igpl_engine.graph.events import Events, events_of
from igpl_engine.graph.history import NEW_USER, History

_HIDDEN_SHARE, _LONGEST_START = 0.2, 60
_MOST_RETURNS = 20  # episodes of one person
_MOST_EVENTS = 2000  # in a history
AGAIN = "again"  # an episode whose list may hold the history's own items
UNHEARD = "unheard"  # one whose list holds only items that have no events


class Mix(NamedTuple):
    """The shares of the users who give each kind of episode."""

    split: float = 0.0  # some of their items are hidden at random, and the history has no order
    newcomer: float = 0.0  # they leave the graph, and come back with a few or most of their items
    last: float = 0.0  # their latest items are hidden
    walker: float = 0.0  # they leave the graph, and come back with their items up to some moment
    later: float = 0.0  # not of users but of events: everything after one moment is hidden


class Episode(NamedTuple):
    history: History
    wanted: np.ndarray  # the hidden items that were rated highly, or not rated
    kind: str  # a field of Mix, AGAIN or UNHEARD
    user: int


def draw_episodes(
    dataset: Dataset, mix: Mix, count: int, rng: np.random.Generator
) -> tuple[Dataset, list[Episode]]:
    """The data set without the hidden events, and about `count` episodes in random order."""
    episodes: list[Episode] = []
    if mix.later:
        dataset, episodes = _after_a_moment(dataset, mix.later, count, rng)
    events = events_of(dataset)
    users = rng.permutation(np.flatnonzero(np.diff(events.by_user[0]) >= 3))
    shares = np.array([mix.split, mix.newcomer, mix.last, mix.walker])
    bounds = np.cumsum(shares * min(len(users), count)).astype(int)
    hidden: list[tuple[int, np.ndarray]] = []
    for kind, group in zip(Mix._fields, np.split(users, bounds)[:-1], strict=False):
        for user in group:
            whole = events.history(user)
            if kind in ("newcomer", "walker"):  # out of the graph, one person can give many episodes
                hidden.append((user, whole.items))
                repeats = min(2 * count // len(users) + 1, len(whole.items) // 3, _MOST_RETURNS)
                draw = _newcomer if kind == "newcomer" else _walker
                episodes += [draw(dataset, whole, rng) for _ in range(repeats)]
                continue
            gone = _latest(whole, rng) if kind == "last" else _at_random(whole, rng)
            if not gone.all():
                episodes.append(_episode(dataset, whole if kind == "last" else _timeless(whole), gone, kind))
                hidden.append((user, whole.items[gone]))
    useful = [episode for episode in episodes if len(episode.wanted)]
    return _without(dataset, hidden), [useful[at] for at in rng.permutation(len(useful))]


def _episode(dataset: Dataset, whole: History, gone: np.ndarray, kind: str) -> Episode:
    shown = np.flatnonzero(~gone)
    shown = shown[:: len(shown) // _MOST_EVENTS + 1]
    wanted = whole.items[gone & is_liked(whole.ratings, dataset.scale)]
    return Episode(whole.take(shown), wanted, kind, whole.user)


def _timeless(history: History) -> History:
    return history._replace(times=None)


def _at_random(whole: History, rng: np.random.Generator) -> np.ndarray:
    length = len(whole.items)
    return rng.permutation(length) < max(int(_HIDDEN_SHARE * length + rng.random()), 1)


def _latest(whole: History, rng: np.random.Generator) -> np.ndarray:
    """The last instant's items. Where all share one instant, some at random."""
    assert whole.times is not None
    gone = whole.times == whole.times.max()
    return _at_random(whole, rng) if gone.all() else gone


def _newcomer(dataset: Dataset, whole: History, rng: np.random.Generator) -> Episode:
    """How people really arrive: with a few items, perhaps all loved or all hated, or with most of theirs."""
    length, keys, style = len(whole.items), rng.random(len(whole.items)), rng.random()
    shown = min(int(0.9 * _LONGEST_START ** rng.random() + 0.5), int(0.8 * length))
    is_rated = not np.isnan(whole.ratings).all()
    if style < 0.2:
        shown = int(0.8 * length)
    elif style < 0.4 and is_rated:  # only their lowest ratings, or only their highest
        keys += 9 * np.nan_to_num(whole.ratings, nan=np.nanmean(whole.ratings)) * (1 if style < 0.33 else -1)
        shown = min(shown, 8, length // 4 + 1)
    elif style < 0.43:
        shown = 0
    episode = _episode(dataset, _timeless(whole), np.argsort(np.argsort(keys)) >= shown, "newcomer")
    ratings = episode.history.ratings
    if rng.random() < 0.1:  # most of it marked as seen and no more
        ratings = np.where(rng.random(len(ratings)) < rng.choice([0.8, 1]), np.float32(np.nan), ratings)
    return episode._replace(history=episode.history._replace(ratings=ratings, user=NEW_USER))


def _walker(dataset: Dataset, whole: History, rng: np.random.Generator) -> Episode:
    assert whole.times is not None
    so_far = whole.take(whole.times <= np.sort(whole.times)[rng.integers(2, len(whole.times))])
    episode = _episode(dataset, so_far, _latest(so_far, rng), "walker")
    return episode._replace(history=episode.history._replace(user=NEW_USER))


def _after_a_moment(
    dataset: Dataset, share: float, count: int, rng: np.random.Generator
) -> tuple[Dataset, list[Episode]]:
    times = dataset.arrays.timestamps
    assert times is not None
    moment = np.quantile(times, 1 - share, method="lower")
    past, future = (
        dataset.with_split(dataset.arrays.take(rows)) for rows in (times <= moment, times > moment)
    )
    users = rng.permutation(np.unique(future.arrays.users))[:count]
    before, after, episodes = events_of(past), events_of(future), list[Episode]()
    for user in users:
        episodes += _later(dataset, before, after, user, min(count // len(users), 8), rng)
    return past, episodes


def _later(
    dataset: Dataset, before: Events, after: Events, user: int, most: int, rng: np.random.Generator
) -> Iterator[Episode]:
    """All that a user went on to do; and, as a service meets them, the next steps after some of that."""
    old, new = before.history(user), after.history(user)
    assert new.times is not None
    fresh = ~np.isin(new.items, old.items)
    good = is_liked(new.ratings, dataset.scale)
    if not fresh.all():
        yield Episode(old, new.items[good], AGAIN, user)
    yield Episode(old, new.items[fresh & good], "later", user)
    instants = np.unique(new.times[fresh])[1:]
    for instant in rng.permutation(instants)[: most - 1]:
        horizon = instants[min(np.searchsorted(instants, instant) + rng.choice([0, 2, 9]), len(instants) - 1)]
        coming = fresh & good & (new.times >= instant) & (new.times <= horizon)
        yield Episode(old.then(new.take(fresh & (new.times < instant))), new.items[coming], "later", user)


def _without(dataset: Dataset, hidden: list[tuple[int, np.ndarray]]) -> Dataset:
    if not hidden:
        return dataset
    users, items = zip(*hidden, strict=True)
    gone = RatingArrays(np.repeat(users, [len(some) for some in items]), np.concatenate(items), np.empty(0))
    return dataset.with_split(dataset.arrays.take(~pd.Index(pair_keys(dataset.arrays)).isin(pair_keys(gone))))

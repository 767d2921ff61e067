"""Training episodes made from a data set: a history, and hidden events that its list should foresee."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from igpl_engine.core.dataset import DAY, Dataset, RatingArrays, pair_keys
from igpl_engine.core.liking import is_liked
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import NEW_USER, History
from igpl_engine.recommend.people import usual_recency

_HIDDEN_SHARE, _LONGEST_START = 0.2, 60
_MOST_OF_ONE_USER = 20  # episodes
_MOST_ITEMS = 2000  # in a history
_SHOWN_OF_A_BASKET = (1, 1, 2, 2, 3, 3, 3, 4, 6, 10)
# The questions. The lists of AGAIN and NEXT may hold the history's own items, and that of COLD only items
# that have no events. LATER is NEW, asked at a moment after all that was learned.
NEW, AGAIN, NEXT, BASKET, COLD, LATER = "new", "again", "next", "basket", "cold", "later"


class Mix(NamedTuple):
    """The shares of the users who give each kind of episode."""

    split: float = 0.0  # some of their items are hidden at random, and the history has no order
    newcomer: float = 0.0  # they leave the graph, and come back with a few or most of their items
    last: float = 0.0  # their latest events are hidden
    walker: float = 0.0  # they leave the graph, and come back with their events up to some moment
    basket: float = 0.0  # in a graph of baskets: the latest leave it, and come back with a few items
    later: float = 0.0  # not of users but of events: everything after one moment is hidden


class Episode(NamedTuple):
    history: History
    wanted: np.ndarray  # the hidden items that were liked
    task: str
    user: int
    among: np.ndarray | None = None  # a mask of the only items that its list may hold

    @property
    def offers_own(self) -> bool:
        return self.task in (AGAIN, NEXT)


def draw_episodes(
    dataset: Dataset, mix: Mix, count: int, rng: np.random.Generator
) -> tuple[Dataset, list[Episode]]:
    """The data set without the hidden events, and about `count` episodes in random order."""
    draw = _after_a_moment if mix.later else _of_baskets if mix.basket else _of_users
    graph, episodes = draw(dataset, mix, count, rng)
    useful = [episode for episode in episodes if len(episode.wanted)]
    return graph, [useful[at] for at in rng.permutation(len(useful))]


def among_cold(episode: Episode, cold: np.ndarray) -> Episode:
    """The same history, asked about the `cold` items (a mask) alone, if it wants one."""
    wanted = episode.wanted[cold[episode.wanted]]
    is_asked = episode.task == NEW and len(wanted)
    return episode._replace(wanted=wanted, task=COLD, among=cold) if is_asked else episode


def newcomer(dataset: Dataset, whole: History, rng: np.random.Generator) -> Episode:
    """How people really arrive: with a few items, perhaps all loved or all hated, or with most of theirs."""
    length, keys, style = len(whole.items), rng.random(len(whole.items)), rng.random()
    shown = min(int(0.9 * _LONGEST_START ** rng.random() + 0.5), int(0.8 * length))
    is_rated = not np.isnan(whole.ratings).all()
    if style < 0.2:
        shown = int(0.8 * length)
    elif style < 0.4 and is_rated:  # only their lowest ratings, or only their highest
        keys += 9 * np.nan_to_num(whole.ratings, nan=np.nanmean(whole.ratings)) * (1 if style < 0.33 else -1)
        shown = min(shown, 8, length // 4 + 1)
    episode = _without_items(dataset, whole, np.argsort(np.argsort(keys)) >= max(shown, 1))
    ratings = episode.history.ratings
    if rng.random() < 0.1:  # most of it marked as seen and no more
        ratings = np.where(rng.random(len(ratings)) < rng.choice([0.8, 1]), np.float32(np.nan), ratings)
    return episode._replace(history=episode.history._replace(ratings=ratings, user=NEW_USER))


def _of_users(
    dataset: Dataset, mix: Mix, count: int, rng: np.random.Generator
) -> tuple[Dataset, list[Episode]]:
    events, rows = events_of(dataset), dataset.arrays
    has_repeats, sizes = len(events.pairs) < len(rows), np.bincount(rows.users)
    users = rng.permutation(np.flatnonzero(sizes >= (2 if has_repeats else 3)))
    bounds = np.cumsum(np.array(mix[:4]) * min(len(users), count)).astype(int)
    episodes, hidden_pairs = list[Episode](), [np.empty(0, np.int64)]
    hidden_from = np.full(len(sizes), np.iinfo(np.int64).max)
    for kind, group in zip(Mix._fields, np.split(users, bounds)[:-1], strict=False):
        for user in group:
            own, most = events.of_user(user), min(2 * count // len(users) + 1, _MOST_OF_ONE_USER)
            if kind in ("newcomer", "walker"):  # out of the graph, one person can give many episodes
                hidden_from[user] = np.iinfo(np.int64).min
            if kind in ("last", "walker") and len(instants := np.unique(_times(own))[1:]):
                moments = instants[-1:] if kind == "last" else rng.permutation(instants)[: max(most, 4)]
                hidden_from[user] = min(hidden_from[user], instants[-1])
                person, task = (user if kind == "last" else NEW_USER), (NEXT if has_repeats else NEW)
                episodes += [_until(dataset, own, person, at, _times(own) == at, task, rng) for at in moments]
            elif kind == "newcomer":
                whole = events.history(user)
                episodes += [newcomer(dataset, whole, rng) for _ in range(min(most, len(whole.items) // 3))]
            elif len((whole := events.history(user)).items) >= 3:
                length = len(whole.items)
                gone = rng.permutation(length) < max(int(_HIDDEN_SHARE * length + rng.random()), 1)
                episodes.append(_without_items(dataset, whole, gone))
                hidden_pairs.append((np.int64(user) << 32) | whole.items[gone].astype(np.int64))
    kept = (_times(rows) < hidden_from[rows.users]) & ~pd.Index(pair_keys(rows)).isin(np.hstack(hidden_pairs))
    return dataset.with_split(rows.take(kept)), episodes


def _of_baskets(
    dataset: Dataset, mix: Mix, count: int, rng: np.random.Generator
) -> tuple[Dataset, list[Episode]]:
    events, rows, episodes = events_of(dataset), dataset.arrays, []
    moments = rng.random(len(dataset.user_ids))
    moments[rows.users] += _times(rows)
    baskets = np.flatnonzero(np.bincount(rows.users) >= 2)
    latest = baskets[np.argsort(-moments[baskets])[: min(count, int(mix.basket * len(baskets)) + 1)]]
    for basket in latest:
        for _ in range(min(count // len(latest), len(items := events.of_user(basket).items) // 2)):
            items = rng.permutation(items)
            shown = np.sort(items[: min(rng.choice(_SHOWN_OF_A_BASKET), len(items) - 1)])
            history = History(shown, np.full(len(shown), np.nan, np.float32), is_basket=True)
            episodes.append(Episode(history, items[len(shown) :], BASKET, basket))
    return dataset.with_split(rows.take(~np.isin(rows.users, latest))), episodes


def _after_a_moment(
    dataset: Dataset, mix: Mix, count: int, rng: np.random.Generator
) -> tuple[Dataset, list[Episode]]:
    times, episodes = _times(dataset.arrays), list[Episode]()
    moment = np.quantile(times, 1 - mix.later, method="lower")
    users = rng.permutation(np.unique(dataset.arrays.users[times > moment]))[:count]
    for user in users:
        episodes += _later(dataset, user, moment, min(count // len(users), 8), rng)
    return dataset.with_split(dataset.arrays.take(times <= moment)), episodes


def _later(
    dataset: Dataset, user: int, moment: int, most: int, rng: np.random.Generator
) -> Iterator[Episode]:
    """All that a user went on to do; and, as a service sees them, the next steps after some of that."""
    events = events_of(dataset)
    own, has_repeats = events.of_user(user), len(events.pairs) < len(dataset.arrays)
    times = _times(own)
    instants = np.unique(times[times > moment])
    if times.min() <= moment:
        yield _until(dataset, own, user, instants[0], times > moment, NEW, rng)
    steps = np.concatenate([instants[: int(has_repeats)], rng.permutation(instants[1:])])
    for instant in steps[steps > times.min()][: max(most - 1, int(has_repeats))]:
        if not has_repeats:
            end = instants[min(np.searchsorted(instants, instant) + rng.choice([0, 2, 9]), len(instants) - 1)]
            yield _until(dataset, own, user, instant, (times >= instant) & (times <= end), NEW, rng)
        elif times[times < instant].max() // DAY < instant // DAY:
            yield _until(dataset, own, user, instant, times // DAY == instant // DAY, AGAIN, rng)
        else:
            yield _until(dataset, own, user, instant, times == instant, NEXT, rng)


def _until(
    dataset: Dataset,
    own: RatingArrays,
    user: int,
    instant: int,
    coming: np.ndarray,
    task: str,
    rng: np.random.Generator,
) -> Episode:
    """The history before an instant, mostly with the recency that it would be served with."""
    history = _shortened(History.of(own.take(_times(own) < instant), user, is_dated=dataset.has_dates))
    if dataset.has_ratings and rng.random() < 0.6:
        history = history._replace(recency=usual_recency(dataset, history))
    wanted = np.unique(own.items[coming & is_liked(own.values, dataset.scale)])
    return Episode(
        history, np.setdiff1d(wanted, history.items) if task == NEW else wanted, task, own.users[0]
    )


def _without_items(dataset: Dataset, whole: History, gone: np.ndarray) -> Episode:
    wanted = whole.items[gone & is_liked(whole.ratings, dataset.scale)]
    return Episode(_shortened(whole.take(~gone)._replace(times=None)), wanted, NEW, whole.user)


def _shortened(history: History) -> History:
    step = len(history.items) // _MOST_ITEMS + 1
    return history if step == 1 else history.take(np.arange(0, len(history.items), step))


def _times(rows: RatingArrays) -> np.ndarray:
    return np.zeros(len(rows), np.int64) if rows.timestamps is None else rows.timestamps

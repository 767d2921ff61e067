"""What the shipped IGPL+ learns from: several tables, each also thinned, cut, turned or stripped."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.baskets import by_basket
from igpl_engine.training.mixer.episodes import Mix
from igpl_engine.training.mixer.samples import earliest, thinned
from scripts.shipped.tables import (
    ANIME,
    BOOKS,
    BUNDLED,
    FILMS,
    GAMES,
    GROCERY,
    MUSIC,
    SESSIONS,
    SHOP,
    STEAM,
    TASTES,
    TWEETS,
)
from scripts.shipped.tastes import before
from scripts.shipped.variants import (
    core,
    fashionable,
    in_order,
    long_tail,
    plain,
    revisiting,
    short_sessions,
    swapped,
)

Change = Callable[[Dataset, np.random.Generator], Dataset]


def same(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    return dataset


def clicks(fewest: int, **shares: float) -> Change:
    return lambda dataset, rng: core(plain(thinned(dataset, rng, **shares)), fewest)


def sequences(fewest: int, **shares: float) -> Change:
    return lambda dataset, rng: in_order(clicks(fewest, **shares)(dataset, rng), rng)


def turned(fewest: int) -> Change:
    return lambda dataset, rng: core(swapped(dataset), fewest)


def tail(most: int, fewest: int) -> Change:
    return lambda dataset, rng: core(long_tail(plain(dataset), most), fewest)


def fashions(share: float, days: float, old: float) -> Change:
    return lambda dataset, rng: fashionable(dataset, rng, share, days, old)


def part(**shares: float) -> Change:
    return lambda dataset, rng: thinned(dataset, rng, **shares)


def until(share: float) -> Change:
    return lambda dataset, rng: earliest(dataset, share)


def baskets(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    return by_basket(dataset) or dataset


def bare(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """The events as they are, with nothing known of the items."""
    return replace(dataset, items=plain(dataset).items)


def films_before(year: int) -> Change:
    return lambda dataset, rng: before(dataset, year)


def cut(length: float) -> Change:
    return lambda dataset, rng: short_sessions(dataset, rng, length)


def revisits(rate: float, back: float) -> Change:
    return lambda dataset, rng: revisiting(dataset, rng, rate, back)


def chain(*changes: Change) -> Change:
    return lambda dataset, rng: reduce(lambda changed, change: change(changed, rng), changes, dataset)


# The subgraph network's graphs, each with its share of the steps.
GRAPHS: list[tuple[str, Change, float]] = [
    (BUNDLED, same, 7),
    (BUNDLED, part(items=0.5), 1.5),
    (BUNDLED, part(events=0.25), 1.5),
    (BUNDLED, part(events=0.07), 0.7),
    (ANIME, part(users=0.3), 2),
    (ANIME, part(events=0.15), 1.2),
    (ANIME, part(events=0.04), 0.8),
    (GAMES, same, 0.8),
    (MUSIC, same, 0.4),
    (BOOKS, same, 0.4),
    (STEAM, same, 0.4),
]


class Tastes(NamedTuple):
    """The episodes of `tastes.py`."""

    edge: int  # the first year with no ratings
    users: float  # the share who are in the graph


class Draw(NamedTuple):
    table: str
    change: Change
    mix: Mix | Tastes
    episodes: int
    weight: int = 1  # how often each of its examples is drawn
    cold: float = 0.0  # the share of the items that lose their events


SPLIT, PEOPLE = Mix(split=0.85, newcomer=0.06), Mix(split=0.7, newcomer=0.2)
LAST, WALKS = Mix(last=0.95), Mix(last=0.8, walker=0.15)
CLICKS, BASKETS = Mix(last=0.2, walker=0.2), Mix(basket=0.15)
# These train a rough mixer, which then chooses the rows that the real one learns from.
FIRST_DRAWS = [
    Draw(BUNDLED, same, PEOPLE, 3000, cold=0.1),
    Draw(BUNDLED, same, Mix(later=0.2), 2000),
    Draw(ANIME, clicks(20, users=0.4), SPLIT, 1000),
    Draw(GAMES, sequences(8), Mix(split=0.4, last=0.6), 4000),
    Draw(TASTES, films_before(2012), Tastes(2005, 0.5), 2000),
    Draw(GROCERY, chain(bare, part(users=0.5)), Mix(later=0.1), 2000),
    Draw(SESSIONS, chain(part(users=0.5), revisits(0.15, 1)), CLICKS, 2000),
]
DRAWS = [
    *[Draw(BUNDLED, same, PEOPLE, 5000, 3)] * 2,
    Draw(BUNDLED, part(events=0.8, items=0.6), PEOPLE, 4000, 2),
    *[Draw(BUNDLED, same, PEOPLE, 3000, 2, cold=0.15)] * 2,
    *[Draw(BUNDLED, clicks(fewest), SPLIT, 2000, 4) for fewest in (5, 10, 15, 20)],
    Draw(BUNDLED, same, Mix(later=0.15), 3000),
    Draw(BUNDLED, same, WALKS, 3000),
    Draw(BUNDLED, sequences(5), WALKS, 6000),
    *[Draw(FILMS, same, PEOPLE, 5000, 3)] * 2,
    *[Draw(FILMS, clicks(fewest), SPLIT, 2000, 4) for fewest in (5, 10, 20)],
    Draw(FILMS, same, Mix(later=0.2), 3000),
    Draw(FILMS, sequences(5), WALKS, 4000),
    Draw(TWEETS, same, PEOPLE, 2500),
    Draw(TWEETS, clicks(1), Mix(later=0.4), 3000),
    Draw(TWEETS, sequences(5), LAST, 3000),
    Draw(TWEETS, same, Mix(split=0.9), 2000, cold=0.2),
    Draw(ANIME, same, PEOPLE, 2500, 2),
    Draw(ANIME, part(users=0.5), PEOPLE, 2500, cold=0.15),
    Draw(ANIME, clicks(10), SPLIT, 2500, 2),
    Draw(ANIME, clicks(40), SPLIT, 2500, 3),
    Draw(ANIME, clicks(5, events=0.25), SPLIT, 2500),
    Draw(ANIME, turned(20), SPLIT, 2000, 2),
    Draw(GAMES, same, LAST, 12_000, 2),
    Draw(GAMES, sequences(5, users=0.7), LAST, 8000, 2),
    Draw(GAMES, sequences(4, items=0.6), LAST, 6000),
    Draw(GAMES, same, SPLIT, 4000),
    Draw(GAMES, clicks(8), SPLIT, 3000, 2),
    Draw(GAMES, turned(5), SPLIT, 3000),
    Draw(BOOKS, same, SPLIT, 2500, 2),
    Draw(BOOKS, turned(1), SPLIT, 2500, 2),
    Draw(MUSIC, same, PEOPLE, 2000, 2),
    Draw(MUSIC, tail(60, 3), SPLIT, 2000, 2),
    Draw(MUSIC, turned(1), SPLIT, 2500),
    Draw(STEAM, same, PEOPLE, 2500),
    Draw(STEAM, clicks(10), SPLIT, 2000, 2),
    Draw(SHOP, same, Mix(later=0.12), 4000, 2),
    Draw(SHOP, part(users=0.7), Mix(later=0.45), 3000),
    Draw(SHOP, clicks(10), SPLIT, 2500, 2),
    Draw(SHOP, sequences(1, events=0.3), WALKS, 2000),
    Draw(SHOP, clicks(1, events=0.4), Mix(later=0.25), 3000, 2),
    Draw(BUNDLED, clicks(1), Mix(later=0.4), 2000, 2),
    Draw(ANIME, fashions(0.15, 12, 0.1), Mix(later=0.1), 2500, 2),
    *[Draw(ANIME, fashions(0.03, 20, 0.03), Mix(later=0.05), 1500, 2)] * 3,
    *[Draw(ANIME, fashions(0.05, 40, 0.05), Mix(later=0.08), 1500, 2)] * 2,
    Draw(BUNDLED, fashions(0.1, 25, 0.2), Mix(later=0.06), 1500, 2),
    Draw(STEAM, fashions(0.15, 25, 0.2), Mix(later=0.08), 1500, 2),
    Draw(BOOKS, fashions(0.01, 30, 0.03), Mix(later=0.06), 1500),
    Draw(TASTES, same, Tastes(2009, 0.6), 5000, 3),
    Draw(TASTES, same, Tastes(2006, 0.3), 4000, 3),
    Draw(TASTES, same, Tastes(2013, 0.5), 2500, 2),
    Draw(TASTES, films_before(2011), Tastes(2003, 0.4), 3500, 3),
    Draw(TASTES, films_before(2006), Tastes(2000, 0.6), 1500, 3),
    Draw(GROCERY, same, Mix(later=0.1), 7000, 2),
    Draw(GROCERY, chain(bare, until(0.75)), Mix(later=0.15), 6000, 2),
    Draw(GROCERY, chain(until(0.35), part(users=0.6)), Mix(later=0.25), 3000, cold=0.1),
    Draw(GROCERY, chain(bare, part(items=0.15)), Mix(later=0.15), 3000),
    Draw(GROCERY, chain(bare, part(items=0.3)), Mix(split=0.4, last=0.4), 1000),
    Draw(GROCERY, baskets, BASKETS, 7000, 2),
    Draw(GROCERY, chain(bare, until(0.6), baskets), BASKETS, 5000, 2),
    Draw(SHOP, baskets, BASKETS, 4000),
    Draw(SHOP, chain(part(events=0.25), baskets), BASKETS, 3000),
    Draw(SESSIONS, same, CLICKS, 5000),
    Draw(SESSIONS, chain(cut(4), revisits(0.18, 1.5)), CLICKS, 4000, 2),
    Draw(SESSIONS, chain(cut(3), revisits(0.35, 0.4)), CLICKS, 4000),
    Draw(GAMES, chain(cut(5), revisits(0.3, 0.5)), CLICKS, 5000),
    Draw(SHOP, chain(sequences(1), cut(4), revisits(0.22, 1)), CLICKS, 4000),
    Draw(BUNDLED, chain(sequences(3), cut(5), revisits(0.4, 0.7)), CLICKS, 3000),
    # One moment has only a few fashions, which the mixer would learn by heart. So it sees many moments.
    *[Draw(TWEETS, until(end), Mix(later=0.1 / end), 700, 2) for end in np.linspace(0.3, 1, 15)],
    *[Draw(TWEETS, chain(clicks(1), until(end)), Mix(later=0.1), 700, 2) for end in (0.45, 0.65, 0.85)],
    *[Draw(SHOP, until(end), Mix(later=0.1 / end), 800, 2) for end in (0.4, 0.55, 0.7, 0.85)],
]

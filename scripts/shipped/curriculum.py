"""What the shipped IGPL+ learns from: several tables, each also thinned, cut, turned or stripped."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.training.lists.episodes import Mix
from igpl_engine.training.lists.variants import (
    core,
    fashionable,
    in_order,
    long_tail,
    plain,
    swapped,
    thinned,
)

BUNDLED = "bundled"
TABLES = {  # the file of each, without .csv.gz, and that of its items
    "ml-32m-sample": None,
    "movietweetings-100k": "movietweetings-100k-items.dat.gz",
    "anime": "anime-items.tsv.gz",
    "amazon-games": None,
    "book-crossing": None,
    "lastfm-2k": None,
    "steam-200k": None,
    "online-retail": "online-retail-items.csv.gz",
}
FILMS, TWEETS, ANIME, GAMES, BOOKS, MUSIC, STEAM, SHOP = TABLES

# The experiments test on these. So the network never sees them, and the mixer only in its last stage, which
# is repeated without each group.
TESTED = ((TWEETS,), (SHOP, FILMS))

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


class Lesson(NamedTuple):
    table: str
    change: Change
    mix: Mix
    episodes: int
    weight: int = 1  # how often each of its examples is drawn
    unheard: float = 0.0  # the share of the items that lose their events


SPLIT, PEOPLE = Mix(split=0.85, newcomer=0.06), Mix(split=0.7, newcomer=0.2)
LAST, WALKS = Mix(last=0.95), Mix(last=0.8, walker=0.15)
# These teach a rough mixer, which then chooses the subgraphs that the real one learns from.
FIRST_LESSONS = [
    Lesson(BUNDLED, same, PEOPLE, 3000, unheard=0.1),
    Lesson(BUNDLED, same, Mix(later=0.2), 2000),
    Lesson(ANIME, clicks(20, users=0.4), SPLIT, 1000),
    Lesson(GAMES, sequences(8), Mix(split=0.4, last=0.6), 4000),
]
LESSONS = [
    *[Lesson(BUNDLED, same, PEOPLE, 5000, 3)] * 2,
    Lesson(BUNDLED, part(events=0.8, items=0.6), PEOPLE, 4000, 2),
    *[Lesson(BUNDLED, same, PEOPLE, 3000, 2, unheard=0.15)] * 2,
    *[Lesson(BUNDLED, clicks(fewest), SPLIT, 2000, 4) for fewest in (5, 10, 15, 20)],
    Lesson(BUNDLED, same, Mix(later=0.15), 3000),
    Lesson(BUNDLED, same, WALKS, 3000),
    Lesson(BUNDLED, sequences(5), WALKS, 6000),
    *[Lesson(FILMS, same, PEOPLE, 5000, 3)] * 2,
    *[Lesson(FILMS, clicks(fewest), SPLIT, 2000, 4) for fewest in (5, 10, 20)],
    Lesson(FILMS, same, Mix(later=0.2), 3000),
    Lesson(FILMS, sequences(5), WALKS, 4000),
    Lesson(TWEETS, same, PEOPLE, 2500),
    Lesson(TWEETS, same, Mix(later=0.15), 3000, 2),
    Lesson(TWEETS, clicks(1), Mix(later=0.4), 3000),
    Lesson(TWEETS, sequences(5), LAST, 3000),
    Lesson(TWEETS, same, Mix(split=0.9), 2000, unheard=0.2),
    Lesson(ANIME, same, PEOPLE, 2500, 2),
    Lesson(ANIME, part(users=0.5), PEOPLE, 2500, unheard=0.15),
    Lesson(ANIME, clicks(10), SPLIT, 2500, 2),
    Lesson(ANIME, clicks(40), SPLIT, 2500, 3),
    Lesson(ANIME, clicks(5, events=0.25), SPLIT, 2500),
    Lesson(ANIME, turned(20), SPLIT, 2000, 2),
    Lesson(GAMES, same, LAST, 12_000, 2),
    Lesson(GAMES, sequences(5, users=0.7), LAST, 8000, 2),
    Lesson(GAMES, sequences(4, items=0.6), LAST, 6000),
    Lesson(GAMES, same, SPLIT, 4000),
    Lesson(GAMES, clicks(8), SPLIT, 3000, 2),
    Lesson(GAMES, turned(5), SPLIT, 3000),
    Lesson(BOOKS, same, SPLIT, 2500, 2),
    Lesson(BOOKS, turned(1), SPLIT, 2500, 2),
    Lesson(MUSIC, same, PEOPLE, 2000, 2),
    Lesson(MUSIC, tail(60, 3), SPLIT, 2000, 2),
    Lesson(MUSIC, turned(1), SPLIT, 2500),
    Lesson(STEAM, same, PEOPLE, 2500),
    Lesson(STEAM, clicks(10), SPLIT, 2000, 2),
    Lesson(SHOP, same, Mix(later=0.12), 4000, 2),
    Lesson(SHOP, part(users=0.7), Mix(later=0.45), 3000),
    Lesson(SHOP, clicks(10), SPLIT, 2500, 2),
    Lesson(SHOP, sequences(1, events=0.3), WALKS, 2000),
    Lesson(SHOP, clicks(1, events=0.4), Mix(later=0.25), 3000, 2),
    Lesson(TWEETS, same, Mix(later=0.3), 3000, 2),
    Lesson(BUNDLED, clicks(1), Mix(later=0.4), 2000, 2),
    Lesson(ANIME, fashions(0.15, 12, 0.1), Mix(later=0.1), 2500, 2),
    *[Lesson(ANIME, fashions(0.03, 20, 0.03), Mix(later=0.05), 1500, 2)] * 3,
    *[Lesson(ANIME, fashions(0.05, 40, 0.05), Mix(later=0.08), 1500, 2)] * 2,
    Lesson(BUNDLED, fashions(0.1, 25, 0.2), Mix(later=0.06), 1500, 2),
    Lesson(STEAM, fashions(0.15, 25, 0.2), Mix(later=0.08), 1500, 2),
    Lesson(BOOKS, fashions(0.01, 30, 0.03), Mix(later=0.06), 1500),
]

"""Generated ratings in the shape of ml-32m, at any size, with planted tastes.

Each item has one taste, which is its genre. Each user has a first and a second taste, watches mostly
those, and rates them higher.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from igpl_engine.core.columns import GENRES, ITEM, TITLE, YEAR
from igpl_engine.core.dataset import HALF_STARS, Dataset, RatingArrays
from igpl_engine.errors import IgplError

TASTES = tuple(f"Taste {letter}" for letter in "ABCDEFGHIJKLMNOP")
_FULL_RATINGS, _FULL_USERS, _FULL_ITEMS = 32_000_000, 200_000, 85_000
_FEWEST_RATINGS = 20
_FIRST_SHARE, _SECOND_SHARE, _HIT_SHARE = 0.45, 0.15, 0.08  # of what a user watches
_USERS_AT_ONCE = 2_000


def generate(n_ratings: int, seed: int = 0) -> Dataset:
    """Exactly `n_ratings` ratings. At 32 million there are 200,000 users and 85,000 items."""
    if n_ratings < _FEWEST_RATINGS:
        raise IgplError(f"Generate at least {_FEWEST_RATINGS} ratings.")
    world = _World(n_ratings, seed)
    rng = np.random.default_rng([seed, 1])
    degrees = _degrees(n_ratings, world.size // 3, rng)
    users = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)
    items, values = np.empty(n_ratings, np.int32), np.empty(n_ratings)
    done = 0
    for start in range(0, len(degrees), _USERS_AT_ONCE):
        block = degrees[start : start + _USERS_AT_ONCE]
        rows = slice(done, done := done + block.sum())
        items[rows], values[rows] = world.histories(block, rng.integers(len(TASTES), size=len(block)), rng)
    timestamps = rng.integers(820_000_000, 1_697_000_000, n_ratings)
    ids = _ids(world.size)
    catalogue = {
        ITEM: ids,
        TITLE: "Generated " + ids,
        YEAR: pd.array(rng.integers(1930, 2024, world.size), "Int64"),
        GENRES: pd.array(TASTES, "str").take(world.tastes),
    }
    name = f"generated-{n_ratings}-{seed}"
    arrays = RatingArrays(users, items, values, timestamps)
    return Dataset(name, _ids(len(degrees)), pd.DataFrame(catalogue), arrays, HALF_STARS, catalogue=name)


def draw_history(dataset: Dataset, taste: str, n: int, seed: int = 0) -> dict[str, float]:
    """`n` ratings, in random order, by a new user of a generated data set whose first taste is `taste`."""
    _, n_ratings, world_seed = dataset.catalogue.split("-")
    world = _World(int(n_ratings), int(world_seed))
    if n > world.size // 2:
        raise IgplError(f"A history in this data set holds at most {world.size // 2:,} ratings.")
    rng = np.random.default_rng([seed, 2])
    items, values = world.histories(np.array([n]), np.array([TASTES.index(taste)]), rng)
    return {str(items[row] + 1): float(values[row]) for row in rng.permutation(n)}


def write_movielens(dataset: Dataset, folder: Path) -> None:
    """Write a generated data set as MovieLens's ratings.csv and movies.csv."""
    folder.mkdir(parents=True, exist_ok=True)
    arrays, items = dataset.arrays, dataset.items
    write_ratings(
        [arrays.users + 1, arrays.items + 1, arrays.values, arrays.timestamps], folder / "ratings.csv"
    )
    titles = items[TITLE] + " (" + items[YEAR].astype("str") + ")"
    movies = pd.DataFrame({"movieId": items[ITEM], "title": titles, "genres": items[GENRES]})
    movies.to_csv(folder / "movies.csv", index=False)


def write_ratings(columns: Sequence[np.ndarray | None], target: Path | IO[bytes]) -> None:
    table = pa.table(columns, ["userId", "movieId", "rating", "timestamp"])
    pyarrow.csv.write_csv(table, target, pyarrow.csv.WriteOptions(quoting_header="none"))


class _World:
    """The items: their order of popularity, their tastes and their quality."""

    def __init__(self, n_ratings: int, seed: int) -> None:
        rng = np.random.default_rng([seed, 0])
        share = n_ratings / _FULL_RATINGS
        self.size = round(_FULL_ITEMS * share**0.4)
        self.head = 300 * share**0.1  # about this many items take half of the draws
        self.by_rank = rng.permutation(self.size)
        ranks = np.argsort(self.by_rank)
        self.tastes = ranks % len(TASTES)
        self.quality = rng.normal(0, 0.4, self.size) + 0.4 * self.head / (ranks + self.head)

    def histories(
        self, degrees: np.ndarray, first: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The items and ratings of some users, one user after another."""
        count = len(degrees)
        second = (first + rng.integers(1, len(TASTES), count)) % len(TASTES)
        pairs, missing, head = np.empty(0, np.int64), degrees, self.head
        while missing.any():
            users = np.repeat(np.arange(count), missing)
            drawn = np.sort(users * self.size + self._watch(first[users], second[users], head, rng))
            pairs = np.sort(np.concatenate([pairs, drawn]), kind="stable")
            pairs = pairs[np.diff(pairs, prepend=-1) > 0]
            missing = degrees - np.diff(np.searchsorted(pairs, np.arange(count + 1) * self.size))
            head = min(head * 1.5, self.size)  # who has seen the hits goes deeper into the catalogue
        users, items = np.divmod(pairs, self.size)
        tastes = self.tastes[items]
        liking = 1.1 * (tastes == first[users]) + 0.6 * (tastes == second[users])
        mean = 2.9 + self.quality[items] + rng.normal(0, 0.35, count)[users] + liking
        return items, np.clip(np.round(2 * (mean + rng.normal(0, 0.65, len(pairs)))) / 2, 0.5, 5)

    def _watch(
        self, first: np.ndarray, second: np.ndarray, head: float, rng: np.random.Generator
    ) -> np.ndarray:
        """One item for each entry, with a chance that falls as 1 / (rank + head)²."""
        kind, quantile = rng.random((2, len(first)))
        heads = np.where(kind > 1 - _HIT_SHARE, head / 10, head)
        quantile *= self.size / (self.size + heads)
        ranks = (heads * quantile / (1 - quantile)).astype(np.int64)
        in_taste = ranks - ranks % len(TASTES) + np.where(kind < _FIRST_SHARE, first, second)
        ranks = np.where((kind < _FIRST_SHARE + _SECOND_SHARE) & (in_taste < self.size), in_taste, ranks)
        return self.by_rank[ranks]


def _degrees(n_ratings: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """Log-normal numbers of ratings for each user, between 20 and `most`, that sum to `n_ratings`."""
    count = max(1, round(n_ratings * _FULL_USERS / _FULL_RATINGS))
    weights = rng.lognormal(0, 1.4, count)
    degrees = np.full(count, _FEWEST_RATINGS)
    while spare := n_ratings - degrees.sum():
        weights[degrees == most] = 0
        degrees = np.minimum(degrees + rng.multinomial(spare, weights / weights.sum()), most)
    return degrees


def _ids(count: int) -> pd.Index:
    return pd.Index(pa.array(np.arange(1, count + 1)).cast(pa.string()), dtype="str")

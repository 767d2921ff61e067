"""ml-32m's real catalogue, with generated ratings that follow each film's real count and mean.

A film's taste is one of its genres. Each user has two tastes, and watches and likes those more.
"""

import gzip
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from benchmarks.generated import write_ratings
from benchmarks.stand_ins.catalogue import LINKS, MOVIES, read_catalogue

_RATINGS_A_USER = 159.25
_FIRST_PULL, _SECOND_PULL = 8.0, 3.0  # times as likely to be watched
_YEAR, _FIRST_TIME, _LAST_TIME = 31_557_600, 820_000_000, 1_697_000_000


def write_movielens_zip(real: Path, target: Path, n_ratings: int, seed: int = 0) -> None:
    films, rng = read_catalogue(real), np.random.default_rng(seed)
    columns = generate_ratings(films, n_ratings, rng)
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, file in (("movies.csv", MOVIES), ("links.csv", LINKS)):
            archive.writestr(f"ml-32m/{name}", gzip.decompress((real / file).read_bytes()))
        with archive.open("ml-32m/ratings.csv", "w") as ratings:
            write_ratings(columns, ratings)


def generate_ratings(films: pd.DataFrame, n_ratings: int, rng: np.random.Generator) -> list[np.ndarray]:
    """User ids, film ids, ratings and times, ordered by user and then film."""
    n_users = round(n_ratings / _RATINGS_A_USER)
    shares = np.cumsum(films["count"].to_numpy()) / films["count"].sum()
    counts = np.diff(np.round(shares * n_ratings).astype(np.int64), prepend=0)
    genres = films["genres"].str.replace("|IMAX", "").str.split("|")
    tastes = pd.factorize(np.array([names[rng.integers(len(names))] for names in genres]))[0]
    demand = np.sqrt(np.bincount(tastes, counts))
    first, second = rng.choice(len(demand), (2, n_users), p=demand / demand.sum())
    activity = 0.25 + rng.lognormal(0, 1.3, n_users)
    keys = []
    for taste in range(len(demand)):
        weights = activity * np.select([first == taste, second == taste], [_FIRST_PULL, _SECOND_PULL], 1)
        ladder = np.cumsum(weights) / weights.sum()
        for film in np.flatnonzero((tastes == taste) & (counts > 0)):
            keys.append(_audience(counts[film], weights, ladder, rng) * len(films) + film)
    users, items = np.divmod(np.sort(np.concatenate(keys)), len(films))
    liking = 0.7 * (tastes[items] == first[users]) + 0.4 * (tastes[items] == second[users])
    liking += rng.normal(0, 0.4, n_users)[users] + 0.8 * rng.standard_normal(n_ratings, np.float32)
    values = _with_means(liking, items, films["avg_rating"].to_numpy())
    released = (films["year"].fillna(1970).to_numpy(np.int64) - 1970) * _YEAR
    joined = rng.integers(_FIRST_TIME, _LAST_TIME - _YEAR, n_users)
    earliest = np.maximum(joined[users], released.clip(max=_LAST_TIME - _YEAR // 2)[items])
    times = earliest + rng.integers(_YEAR // 2, size=n_ratings)
    return [users + 1, films["movieId"].to_numpy()[items], values, times]


def _audience(count: int, weights: np.ndarray, ladder: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`count` different users, drawn by weight."""
    if count > len(weights) // 40:  # the winners of a race, as drawing would repeat too many
        return np.argpartition(rng.standard_exponential(len(weights)) / weights, count - 1)[:count].copy()
    users = np.empty(0, np.int64)
    while len(users) < count:
        drawn = np.searchsorted(ladder, rng.random(count - len(users)) * ladder[-1])
        users = pd.unique(np.concatenate([users, drawn]))
    return users


def _with_means(liking: np.ndarray, items: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Half stars. The scale's ends pull a mean inwards, so each film's level is corrected twice."""
    counts, levels = np.bincount(items, minlength=len(means)).clip(1), means.copy()
    for _ in range(2):
        levels += means - np.bincount(items, (liking + levels[items]).clip(0.5, 5), len(means)) / counts
    return (np.round(2 * (liking + levels[items])) / 2).clip(0.5, 5)

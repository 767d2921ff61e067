"""A catalogue of 100,000 real titles: ml-32m's, and Wikipedia's others as films with no ratings."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.stand_ins.catalogue import WIKIPEDIA, read_catalogue
from igpl_engine.core.dataset import HALF_STARS, Dataset, RatingArrays
from igpl_engine.reading.movielens import MOVIELENS, film_items
from igpl_engine.titles.spelling import words

SIZE = 100_000
_VOTES_FOR_A_RATING = 25
_COMMON = {"the", "of", "and", "a", "in", "to"}


def large_catalogue(folder: Path) -> Dataset:
    """Votes are made up from the real counts of ratings. Of the ratings, only one in ten is there."""
    real = read_catalogue(folder)
    wikipedia = pd.read_csv(folder / WIKIPEDIA, usecols=["title", "year"])
    films = film_items(real["movieId"].astype("str"), real["title"], real["genres"])
    films["imdb_id"] = real["imdbId"].map("tt{:07}".format)
    rated = real["count"].astype(int)
    films["popularity"] = rated * _VOTES_FOR_A_RATING + 100
    known = defaultdict(list)
    for title, year in zip(films["title"], films["year"].fillna(0), strict=True):
        for word in (spelt := set(words(title))):
            known[word, year].append(spelt)
    wikipedia = wikipedia.astype({"year": "Int64"}).dropna(subset="title").drop_duplicates(["title", "year"])
    is_new = [
        not _is_known(set(words(title)), year, known) for title, year in wikipedia[["title", "year"]].values
    ]
    new = wikipedia.loc[is_new, ["title", "year"]].tail(SIZE - len(films))
    ids = [f"tt9{number:07}" for number in range(len(new))]
    items = pd.concat(
        [films, new.assign(item=ids, imdb_id=ids, genres="", popularity=1000)], ignore_index=True
    )
    rows = np.repeat(np.arange(len(films), dtype=np.int32), -(-rated // 10))
    arrays = RatingArrays(np.zeros_like(rows), rows, np.full(len(rows), 4.0))
    return Dataset("large", pd.Index(["1"]), items, arrays, HALF_STARS, catalogue=MOVIELENS, is_films=True)


def _is_known(spelt: set[str], year: int, known: dict[tuple[str, int], list[set[str]]]) -> bool:
    """Whether a film of about that year has all of these words, or two or more and no others."""
    near = (
        other for word in spelt - _COMMON for y in (0, year - 1, year, year + 1) for other in known[word, y]
    )
    return any(spelt <= other or (other <= spelt and len(other) > 1) for other in near)

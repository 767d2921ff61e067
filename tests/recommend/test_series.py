"""Which films form a series, on the real catalogues."""

import numpy as np
import pandas as pd
import pytest

from igpl_engine.core.dataset import HALF_STARS, Dataset, RatingArrays
from igpl_engine.films.sequels import Film, Link, find_links
from igpl_engine.films.series import Series
from igpl_engine.reading.movielens import film_items
from igpl_engine.runtime import paths
from igpl_engine.titles.spelling import names

# Model-labelled, without seeing the answers: the sequels' places in a seeded sample of ml-32m's films.
SEQUELS = [2, 10, 14, 25, 26, 38, 47, 56, 86, 89, 95, 111, 118, 119, 152, 169, 170, 177, 191, 206, 207, 214]
SEQUELS += [221, 224, 230, 231, 232, 234, 247, 254, 258, 261, 263, 264, 266, 302, 314]


@pytest.fixture(scope="module")
def in_order(bundled):
    """For each film in a series, all the films of that series."""
    series = Series(bundled, np.bincount(bundled.arrays.items, minlength=len(bundled.items)))
    films = bundled.items.iloc[series.members]
    labels = [f"{names(title)[0]} {year}" for title, year in zip(films.title, films.year, strict=True)]
    return {one: own.tolist() for _, own in pd.Series(labels).groupby(series.labels) for one in own}


@pytest.mark.parametrize(
    "films",
    [
        ["The Godfather 1972", "The Godfather: Part II 1974", "The Godfather: Part III 1990"],
        ["Jurassic Park 1993", "The Lost World: Jurassic Park 1997", "Jurassic Park III 2001"],
        ["The Matrix 1999", "The Matrix Reloaded 2003", "The Matrix Revolutions 2003"],
        ["Ocean's Eleven 2001", "Ocean's Twelve 2004", "Ocean's Thirteen 2007"],
        ["Mad Max 1979", "The Road Warrior 1981", "Mad Max Beyond Thunderdome 1985"],
        ["The Dark Knight 2008", "The Dark Knight Rises 2012"],
    ],
)
def test_a_series_is_whole_and_in_order_of_release(in_order, films):
    assert in_order[films[0]] == films


@pytest.mark.parametrize(
    "film",
    ["The Lord of the Rings 1978", "The Bourne Identity 1988", "Batman Begins 2005", "Pretty Woman 1990"],
)
def test_namesakes_and_revivals_stand_alone(in_order, film):
    assert film not in in_order


@pytest.mark.parametrize("number", ["IV", "VI", "VIII"])
def test_a_roman_number_marks_a_sequel(number):
    films = [
        Film(title, year, frozenset(), 1) for title, year in (("Rocky", 1976), (f"Rocky {number}", 2006))
    ]
    assert find_links(films, lambda *_: False) == {1: Link(0, True)}


@pytest.mark.slow
def test_most_sequels_in_a_sample_of_ml_32m_are_found_and_few_other_films():
    files = ["films/ml-32m-movies", "films/ml-2023-counts", "tables/ml-32m-sample"]
    files = [paths.data_dir() / f"{name}.csv.gz" for name in files]
    if not all(file.exists() for file in files):
        pytest.skip("needs ml-32m's catalogue, its counts and a sample of its ratings in IGPL_DATA_DIR")
    movies, counts, ratings = map(pd.read_csv, files)
    counts = counts.set_index("movieId")["count"].reindex(movies.movieId).fillna(0).to_numpy(int)
    users, user_ids = pd.factorize(ratings.iloc[:, 0])
    rows = pd.Index(movies.movieId).get_indexer(ratings.iloc[:, 1])
    items = film_items(movies.movieId.astype(str), movies.title, movies.genres)
    films = Dataset("films", user_ids, items, RatingArrays(users, rows, np.ones(len(rows))), HALF_STARS)
    sample = np.random.default_rng(1).choice(np.argsort(-counts, kind="stable")[:4000], 330, replace=False)
    found = np.flatnonzero(Series(films, counts).family[sample] != sample)
    right = np.isin(found, SEQUELS).sum()
    assert (right, len(found)) == (28, 30)


@pytest.mark.parametrize(
    ("titles", "shared", "is_a_series"),
    [
        (("Before Sunrise", "Before Sunset"), 3, True),
        (("John Carter", "John Wick"), 1, False),
        (("Your Name", "Call Me by Your Name"), 0, False),
        (("Rocky", "Rocky II"), 0, True),
    ],
)
def test_people_tell_a_series_from_lookalikes(titles, shared, is_a_series):
    genres, team = frozenset({"Drama", "Romance"}), {"a", "b", "c"}
    later = frozenset([*sorted(team)[:shared], "z"])
    films = [Film(titles[0], 1995, genres, 1, frozenset(team)), Film(titles[1], 2004, genres, 1, later)]
    assert bool(find_links(films, lambda *_: False)) == is_a_series


def test_a_title_that_only_begins_alike_is_no_relative(bundled):
    series = Series(bundled, np.bincount(bundled.arrays.items, minlength=len(bundled.items)))
    assert not len(series.relatives(np.flatnonzero(bundled.items["title"] == "Lord of War")))

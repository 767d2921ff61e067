from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.generated import TASTES, draw_history, generate
from igpl_engine import IgplError, load_dataset
from igpl_engine.core.dataset import HALF_STARS, pair_keys
from igpl_engine.datasets.named import NAMED
from igpl_engine.reading.movielens import natural_title
from tests.builders import table_of


def test_the_bundled_set(bundled):
    assert (len(bundled.ratings), len(bundled.user_ids), len(bundled.items)) == (100_004, 671, 9_066)
    assert bundled.ratings.iloc[0].tolist() == ["1", "31", 2.5, 1260759144]
    assert bundled.items.set_index("item").loc["2571"].tolist() == [
        "The Matrix",
        1999,
        "Action|Sci-Fi|Thriller",
    ]
    assert (bundled.scale, bundled.catalogue) == (HALF_STARS, "movielens")
    assert bundled.items["year"].max() == NAMED["bundled"].last_year


@pytest.mark.parametrize(
    ("written", "natural"),
    [
        ("Postman, The (Postino, Il)", "The Postman (Il Postino)"),
        ("Seven (a.k.a. Se7en)", "Seven (a.k.a. Se7en)"),
        ("Dark Water (a.k.a. Deep, The)", "Dark Water (a.k.a. The Deep)"),
        ("Avventura, L' (Adventure, The)", "L'Avventura (The Adventure)"),
        ("Good, the Bad and the Ugly, The", "The Good, the Bad and the Ugly"),
        ("Crow, The: Wicked Prayer", "The Crow: Wicked Prayer"),
        ("I, Robot", "I, Robot"),
    ],
)
def test_natural_titles(written, natural):
    assert natural_title(written) == natural


@pytest.mark.parametrize(
    ("name", "held_out"), [("ml-latest-small", 0), ("ml-100k", 20_000), ("yahoo_music", 533)]
)
def test_named_sets(named, name, held_out):
    dataset, entry = named(name), NAMED[name]
    assert len(dataset.ratings) == entry.ratings - held_out
    assert dataset.scale == entry.scale
    assert (dataset.catalogue == "movielens") == (name == "ml-latest-small")
    if held_out:
        assert len(dataset.test) == held_out
        assert dataset.test.merge(dataset.ratings, on=["user", "item"]).empty
    if entry.last_year:
        assert "Les Misérables" in dataset.items["title"].tolist()
        assert dataset.items["year"].max() == entry.last_year


def test_a_modern_movielens_folder_is_recognised_by_its_titles(named):
    dataset = named("ml-latest-small")
    as_table = load_dataset(NAMED["ml-latest-small"].folder)
    assert (as_table.catalogue, as_table.fingerprint) == ("movielens", dataset.fingerprint)
    assert dataset.items["imdb_id"][0] == "tt0114709"


def test_unknown_names_and_misplaced_options():
    with pytest.raises(IgplError, match=r"no file or data set 'ml-100'.*ml-100k"):
        load_dataset("ml-100")
    with pytest.raises(IgplError, match="unrated is for a table's file"):
        load_dataset("bundled", unrated=0)


def test_clicks_are_held_out_with_their_repeats():
    clicks = table_of([(f"u{n % 7}", f"i{n % 11}", None, n + 1) for n in range(200)])
    split = clicks.hold_out(0.2, seed=0)
    held, kept = (set(pair_keys(rows)) for rows in (split.test_arrays, split.arrays))
    assert (len(held), len(kept), len(split.test) + len(split.events)) == (15, 62, 200)


def test_only_ratings_are_held_out_of_a_mixed_table():
    mixed = table_of([(f"u{n}", "x", n % 2 or None, None) for n in range(40)])
    assert mixed.hold_out(0.5, seed=0).test["rating"].tolist() == [1] * 10


def test_the_fingerprint_of_clicks_covers_their_times_and_weights():
    one, later = (table_of([("a", "x", None, 5), ("a", "y", None, time)]) for time in (6, 7))
    weighed = one.with_split(replace(one.arrays, weights=np.ones(2, np.float32)))
    other_nan = one.with_split(replace(one.arrays, values=-one.arrays.values))
    assert len({one.fingerprint, later.fingerprint, weighed.fingerprint}) == 3
    assert other_nan.fingerprint == one.fingerprint


def test_generated_data_has_its_shape_and_its_tastes():
    dataset = generate(200_000, seed=1)
    degrees = np.bincount(dataset.arrays.users)
    raters = np.bincount(dataset.arrays.items)
    assert len(np.unique(pair_keys(dataset.arrays))) == 200_000
    assert (len(degrees), degrees.min()) == (1_250, 20)
    assert degrees.max() > 20 * np.median(degrees)
    assert raters.max() > 50 * np.median(raters)
    assert set(dataset.arrays.values) == set(np.arange(1, 11) / 2)
    assert (
        dataset.fingerprint == generate(200_000, seed=1).fingerprint != generate(200_000, seed=2).fingerprint
    )

    history = pd.Series(draw_history(dataset, TASTES[3], 100))
    own = dataset.items.set_index("item")["genres"][history.index] == TASTES[3]
    assert len(history) == 100
    assert own.mean() > 0.3
    assert history[own].mean() > history[~own].mean() + 0.5

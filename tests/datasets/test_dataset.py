import numpy as np
import pandas as pd
import pytest

from benchmarks.generated import TASTES, draw_history, generate
from igpl_engine import IgplError, load_dataset
from igpl_engine.core.dataset import HALF_STARS, Scale, pair_keys
from igpl_engine.datasets.additions import add_ratings
from igpl_engine.datasets.films import natural_title
from igpl_engine.datasets.named import NAMED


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


def test_new_ratings_users_and_items(bundled):
    grown = add_ratings(bundled, b"user,item,rating,title\n1,31,5,Ignored\nann,31,1,Ignored\nann,new,4,New")
    assert grown.ratings.iloc[-3:, :3].to_numpy().tolist() == [
        ["1", "31", 5],
        ["ann", "31", 1],
        ["ann", "new", 4],
    ]
    assert len(grown.ratings) == len(bundled.ratings) + 2 == 100_006
    assert grown.items["title"].tolist() == [*bundled.items["title"], "New"]
    assert (grown.catalogue, grown.scale) == (bundled.catalogue, bundled.scale)
    assert grown.fingerprint != bundled.fingerprint
    assert grown.report.notes == ("Added 1 new user(s) and 1 new item(s), and replaced 1 earlier rating(s).",)


def test_an_added_rating_leaves_the_test_split(bundled):
    split = bundled.hold_out(0.1, seed=0)
    assert len(add_ratings(split, split.test[:5]).test) == len(split.test) - 5


def test_only_a_guessed_scale_grows(bundled):
    table = load_dataset(b"a,x,3\nb,x,5")
    assert add_ratings(table, b"c,x,1.5").scale == Scale(1.5, 5, 0.5)
    for dataset, rating in (bundled, 5.5), (table, 50), (load_dataset(b"a,x,1\nb,x,9"), -1):
        with pytest.raises(IgplError, match="outside the scale"):
            add_ratings(dataset, pd.DataFrame([["c", "x", rating]]))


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

import os
from dataclasses import replace

import pandas as pd
import pytest

from benchmarks.stand_ins.titles import large_catalogue
from igpl_engine.profiles.lists import read_list
from igpl_engine.runtime.paths import data_dir
from igpl_engine.titles.matching import EITHER, Reference, Status, matcher_for
from igpl_engine.titles.search import search


def without(dataset, items):
    return replace(
        dataset,
        items=dataset.items.assign(title=dataset.items["title"].mask(dataset.item_ids.isin(items), "")),
    )


@pytest.mark.parametrize(
    ("title", "year", "item"),
    [
        ("Godfather: Part 2, The", 1974, "1221"),
        ("12 Monkeys", 1995, "32"),
        ("Alien 3", 1992, "1320"),
        ("8½", 1963, "1251"),
        ("Wallace &amp; Gromit: A Close Shave", 1995, "745"),
        ("Star Wars", 1977, "260"),
        ("Dr. Strangelove", 1964, "750"),
        ("My Neighbour Totoro", 1988, "5971"),
        ("Casablanca", 1943, "912"),
        ("King Kong", 2005, "41569"),
        ("Return of the Jedi", None, "1210"),
        ("Shawshank Redemtion", None, "318"),
        ("Titanic", None, "1721"),
    ],
)
def test_other_spellings_match(bundled, title, year, item):
    assert matcher_for(bundled).match(Reference(title, year)).item == item


@pytest.mark.parametrize(
    ("wanted", "status"),
    [
        (Reference("King Kong"), Status.CHECK),
        (Reference("The Batman"), Status.CHECK),
        (Reference("Casablanca", 1944), Status.CHECK),
        (Reference("Inception: The Cobol Job", 2010), Status.CHECK),
        (Reference("Toy Story 4"), Status.NOT_FOUND),
        (Reference("Casablanca", 1983), Status.NOT_FOUND),
        (Reference("The Lion King", 2019), Status.TOO_NEW),
        (Reference("Fargo", 1996, medium="tv"), Status.TV),
        (Reference("Spider-Man 2", 2004, medium="game"), Status.NOT_FOUND),
        (Reference(item="1", catalogue="another"), Status.NOT_FOUND),
    ],
)
def test_what_may_be_another_film_is_not_used(bundled, wanted, status):
    match = matcher_for(bundled).match(wanted)
    assert (match.status, match.item) == (status, None)
    assert bool(match.candidates) == (status is Status.CHECK)


def test_an_imdb_id_outranks_the_title(bundled):
    ids = bundled.items["item"].map({"1": "tt0114709"})
    match = matcher_for(replace(bundled, items=bundled.items.assign(imdb_id=ids))).match
    assert match(Reference("Jumanji", 1995, imdb_id="tt0114709")).item == "1"
    assert match(Reference("Toy Story", 1995, imdb_id="tt0000001")).status is Status.CHECK
    assert match(Reference("Jumanji", 1995, imdb_id="tt0113497")).item == "2"


def test_films_taken_out_of_the_catalogue_stay_unmatched(bundled):
    gone = bundled.items.dropna().sample(1500, random_state=0)
    report = read_list(gone[["title", "year"]], without(bundled, gone["item"])).report
    assert len(report) == len(gone)
    assert report["item"].notna().mean() <= 0.005


@pytest.fixture(scope="module")
def large():
    if not (data_dir() / "films").is_dir():
        pytest.skip("needs ml-32m's catalogue and Wikipedia's films in IGPL_DATA_DIR/films")
    return large_catalogue(data_dir() / "films")


@pytest.mark.slow
@pytest.mark.parametrize("catalogue", ["ml-latest-small", "large"])
def test_titles_as_other_sites_spell_them(named, request, catalogue):
    if "IGPL_TITLE_MATCHES" not in os.environ:
        pytest.skip("needs a CSV of title, year and movieId in IGPL_TITLE_MATCHES")
    known = pd.read_csv(os.environ["IGPL_TITLE_MATCHES"], dtype="str", keep_default_na=False)
    dataset = request.getfixturevalue("large") if catalogue == "large" else named(catalogue)
    known = known[known["movieId"].isin(dataset.item_ids)].reset_index()
    found = read_list(known[["title", "year"]], dataset).report["item"]
    right = found == known["movieId"]
    assert right.mean() >= 0.985
    assert (found.notna() & ~right).mean() <= 0.003


def with_votes(bundled, *films):
    more = pd.DataFrame(films, columns=["item", "title", "year", "popularity"])
    counts = bundled.ratings["item"].value_counts().reindex(bundled.item_ids).to_numpy()
    return replace(
        bundled, items=pd.concat([bundled.items.assign(popularity=1000 * counts), more], ignore_index=True)
    )


def test_votes_tell_namesakes_apart_where_there_are_no_ratings(bundled):
    dataset = with_votes(
        bundled,
        *((f"x{number}", f"Film {number}", 2020, 600) for number in range(1000)),
        ("tt1", "Tin Harbour", 2024, 300),
        ("tt2", "Tin Harbour", 2025, 900_000),
        ("tt3", "Ozark", 2021, 300),
        ("tt4", "Glasswing", 2022, 400),
        ("tt5", "Glasswing", 2022, 500),
    )
    match = matcher_for(dataset).match
    assert [match(Reference("Tin Harbour", year)).item for year in (None, 2024, 2025)] == ["tt2"] * 3
    assert match(Reference("Ozark")).item == "tt3"
    for doubtful in Reference("Ozark", medium=EITHER), Reference("Ozark", 2020), Reference("Glasswing", 2022):
        assert match(doubtful).status is Status.CHECK
    assert search(dataset, "tin harb")["item"].tolist()[:2] == ["tt2", "tt1"]


def test_films_that_a_large_catalogue_lacks_raise_few_questions(large):
    matcher = matcher_for(large)
    films = large.items.dropna(subset="year").sample(1000, random_state=0)
    matches = [
        matcher.match(Reference(title, year, turned_down=f"movielens:{item}"))
        for item, title, year in films[["item", "title", "year"]].values
    ]
    assert sum(match.status is Status.CHECK for match in matches) <= 50
    assert sum(match.status is Status.MATCHED for match in matches) <= 25


@pytest.mark.parametrize(
    ("title", "year", "item"),
    [("Charlie Wilson's War", 2007, "56788"), ("Van Helsing", 2004, "7454"), ("Cats & Dogs", 2001, "4386")],
)
def test_a_missing_film_is_not_taken_for_a_spin_off_or_a_word_of_its_title(large, title, year, item):
    match = matcher_for(large).match
    assert match(Reference(title, year)).item == item
    assert match(Reference(title, year, turned_down=f"{large.catalogue}:{item}")).item is None

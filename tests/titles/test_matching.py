import os
from dataclasses import replace

import pandas as pd
import pytest

from igpl_engine.profiles.lists import read_list
from igpl_engine.titles.matching import Reference, Status, matcher_for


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


def test_titles_as_other_sites_spell_them(named):
    if "IGPL_TITLE_MATCHES" not in os.environ:
        pytest.skip("needs a CSV of title, year and movieId in IGPL_TITLE_MATCHES")
    known = pd.read_csv(os.environ["IGPL_TITLE_MATCHES"], dtype="str", keep_default_na=False)
    found = read_list(known[["title", "year"]], named("ml-latest-small")).report["item"]
    right = found == known["movieId"]
    assert right.mean() >= 0.985
    assert (found.notna() & ~right).mean() <= 0.003

from dataclasses import replace
from threading import Event, current_thread

import pandas as pd
import pytest

from igpl_engine.titles.matching import matcher_for
from igpl_engine.titles.search import best_known, prepare_search, search


@pytest.mark.parametrize(
    ("query", "item"),
    [
        ("The Matrix", "2571"),
        ("matrix, the", "2571"),
        ("MATR", "2571"),
        ("amelie", "4973"),
        ("AMÉLIE", "4973"),
        ("se7en", "47"),
        ("up", "68954"),
        ("empire strikes", "1196"),
        ("fiction pulp", "296"),
        ("godfather 2", "1221"),
        ("spiderman", "5349"),
        ("walle", "60069"),
        ("hawshan", "318"),
        ("shawshenk redemtion", "318"),
        ("the matirx", "2571"),
        ("king kong 2005", "41569"),
        ("King Kong (1933)", "2366"),
    ],
)
def test_the_meant_film_comes_first(bundled, query, item):
    assert search(bundled, query)["item"][0] == item


def test_equal_fits_come_most_rated_first(bundled):
    found = search(bundled, "star wars", limit=6)
    counts = bundled.ratings["item"].value_counts()[found["item"]].tolist()
    assert len(counts) == 6 and counts == sorted(counts, reverse=True)
    assert found["item"][0] == "260"


@pytest.mark.parametrize("query", ["zzzqqq", "[(*\\", "\x00", "x" * 10_000])
def test_nonsense_finds_nothing(bundled, query):
    assert search(bundled, query).empty


def test_an_empty_query_gives_the_most_rated(bundled):
    assert (
        search(bundled, " ", 3)["item"].tolist() == bundled.ratings["item"].value_counts().index[:3].tolist()
    )


def test_items_with_only_ids(bundled):
    ids = "B00-" + bundled.items["item"]
    table = replace(bundled, items=pd.DataFrame({"item": ids, "title": ids, "year": pd.NA, "genres": ""}))
    assert search(table, "b00-25")["item"][0] == "B00-25"
    assert search(table, "2571")["item"][0] == "B00-2571"


def test_a_search_uses_the_index_that_is_being_prepared(bundled, monkeypatch):
    fresh, builders, begun = replace(bundled), [], Event()

    def noted(dataset):
        builders.append(current_thread())
        begun.set()
        return matcher_for(dataset)

    monkeypatch.setattr("igpl_engine.titles.search.matcher_for", noted)
    prepare_search(fresh)
    assert begun.wait(120)
    prepare_search(fresh)
    assert search(fresh, "matrix")["item"][0] == "2571"
    assert len(builders) == 1 and current_thread() not in builders


def test_a_person_or_a_brand_is_found_after_the_titles(bundled):
    people = {"2571": "Émile Fargo|Someone Else", "1": "Emil Other", "296": "Émile Fargo"}
    dataset = replace(bundled, items=bundled.items.assign(cast=bundled.items["item"].map(people)))
    assert search(dataset, "emile fargo")["item"].tolist() == ["296", "2571"]
    assert search(dataset, "Fargo")["item"].tolist()[:3] == ["608", "296", "2571"]
    assert search(dataset, "someone el")["item"][0] == "2571"
    assert "2571" not in search(dataset, "fargo someone")["item"].tolist()


@pytest.mark.parametrize(
    ("title", "item"),
    [
        ("King Kong", "2366"),
        ("sabrina", "7"),
        ("Matrix", "2571"),
        ("The Heat", "103372"),
        ("Kill Bill", "6874"),
        ("Star Wars", "260"),
        ("Matr", None),
        (" ", None),
    ],
)
def test_a_bare_title_means_the_best_known_of_that_name(bundled, title, item):
    assert best_known(bundled, title) == item


def test_a_second_name_does_not_put_a_film_behind_an_obscure_namesake(bundled):
    items = bundled.items.copy()
    items.loc[items["item"] == "356", "title"] = "Parasite (Gisaengchung)"
    assert search(replace(bundled, items=items), "Parasite", 2)["item"].tolist() == ["356", "2256"]

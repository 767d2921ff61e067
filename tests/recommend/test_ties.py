from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.core.dataset import HALF_STARS, Dataset, RatingArrays
from igpl_engine.graph.history import History
from igpl_engine.recommend.ties import Ties

FILMS = [
    ("Night Ferry", "Drama", "Director One", "Actor One|Actor Two"),
    ("Salt Road", "Drama", "Director One", "Actor Three"),
    ("Afterburner", "Action|Drama", "Director Two", "Actor Four"),
    ("Low Tide", "Drama", "Director One (2)", "Actor Five"),
    ("Crossing", "Drama", "nm0000009", "Actor Two|Actor Five"),
    ("Embers", "Drama", "nm0000009", ""),
]


def recommender_of(items):
    """The items are cold, and stand among forty that twelve users have rated."""
    rated = pd.DataFrame({"title": [f"Other {row}" for row in range(40)], "genres": "Drama"})
    items = pd.concat([items, rated], ignore_index=True).fillna("").astype("str")
    items = items.assign(item=items["title"], year=pd.array([2020] * len(items), "Int64"))
    users, rows = np.nonzero(np.random.default_rng(0).random((12, 40)) < 0.5)
    arrays = RatingArrays(users.astype("i4"), (rows + len(items) - 40).astype("i4"), 1.0 + (users + rows) % 5)
    return igpl.Recommender(Dataset("few", pd.Index(list("abcdefghijkl")), items, arrays, HALF_STARS))


@pytest.fixture(scope="module")
def films():
    return recommender_of(pd.DataFrame(FILMS, columns=["title", "genres", "directors", "cast"]))


def test_a_person_is_named_with_the_liked_film_and_a_namesake_is_not(films):
    assert films.grounds({"Night Ferry": 5}, ["Salt Road", "Crossing", "Low Tide", "Night Ferry"]) == [
        ["directed by Director One, like Night Ferry"],
        ["with Actor Two, like Night Ferry"],
        [],
        [],
    ]
    assert films.grounds({"Night Ferry": 1}, ["Salt Road"]) == [[]]
    assert films.grounds({"Crossing": 5}, ["Embers"]) == [["the same director as Crossing"]]


def test_no_film_is_named_where_the_only_link_is_drama_and_a_period(films):
    who = {"Night Ferry": 5, "Other 1": 4.5, "Other 2": 1}
    listed = films.rank(who, ["Afterburner"], reasons=True)
    assert films.explain(who, "Afterburner")["effect"].abs().max() > 0
    assert listed.loc[0, ["because", "despite", "rests_on"]].tolist() == ["", "", ""]


def test_a_named_film_is_one_that_the_card_accounts_for():
    rows = [
        ("Pick", "Horror", "Director One", "Lead One|Support"),
        ("Same Director", "Drama", "Director One", ""),
        ("Same Support", "Drama", "Director Two", "Lead Two|Support"),
        ("Same Genre", "Horror", "Director Three", ""),
        ("Other Genre", "Western", "Director Four", ""),
    ]
    dataset = recommender_of(pd.DataFrame(rows, columns=["title", "genres", "directors", "cast"])).dataset

    def related(ratings):
        history = History(np.array(list(ratings)), np.array(list(ratings.values()), np.float32))
        return [rows[row][0] for row in ratings if Ties(dataset, history).are_related(0, row)]

    assert related({1: 1, 2: 3}) == ["Same Director"]
    assert related({2: 5}) == ["Same Support"]
    assert related({3: 5}) == ["Same Genre"]
    assert related({3: 5, 4: 5}) == []  # horror is not what most of their favourites are
    assert related({1: 5, 3: 5}) == ["Same Director"]
    dataset = replace(
        dataset, items=dataset.items.assign(year=dataset.items["year"].mask(lambda s: s.index == 3, 1980))
    )
    assert related({3: 5}) == []


def test_paths_lead_through_a_third_film_where_nothing_is_shared(films):
    columns = ["title", "rating", "value", "via_title", "via_value"]
    assert films.ties({"Night Ferry": 5}, "Salt Road")[columns].to_numpy().tolist() == [
        ["Night Ferry", 5, "Director One", "", ""]
    ]
    assert films.ties({"Night Ferry": 5}, "Low Tide")[columns].to_numpy().tolist() == [
        ["Night Ferry", 5, "Actor Two", "Crossing", "Actor Five"]
    ]
    assert films.ties({}, "Low Tide").empty


def test_a_group_hears_whose_reason_it_is(films):
    people, only = {"Ann": {"Night Ferry": 5}, "Bob": {"Low Tide": 5}}, igpl.Filters(only=["Crossing"])
    assert films.recommend_together(people, filters=only, reasons=True)["rests_on"][0] == (
        "Ann: with Actor Two, like Night Ferry | Bob: with Actor Five, like Low Tide"
    )


def test_a_brand_ties_goods_and_a_size_or_a_common_value_does_not():
    titles = ["Kettle", "Teapot", *(f"Cup {number}" for number in range(30))]
    goods = pd.DataFrame({"title": titles, "brand": ["Acme"] * 2 + [""] * 30, "stock": "in stock"})
    goods["size"] = ["1.5 L", "1.5 L", *(f"{number}00 ml" for number in range(30))]
    assert recommender_of(goods).grounds(["Kettle"], ["Teapot", "Cup 1"]) == [
        ["the same brand (Acme) as Kettle"],
        [],
    ]


def test_an_item_with_no_ties_rests_on_a_genre_and_its_standing(films):
    items = films.dataset.items.assign(average_rating=4.25, popularity=10.0)
    items.loc[items["item"] == "Other 1", "genres"] = "Action"
    reviewed = igpl.Recommender(replace(films.dataset, items=items))
    assert reviewed.grounds({"Other 1": 5}, ["Afterburner"]) == [
        ["a liking for Action", "rated 4.25 elsewhere"]
    ]

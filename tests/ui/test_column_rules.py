"""Steering a shop's list by the columns of its items."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.ui.choices import Choices
from igpl_engine.ui.recommend.column_rules import value_meant
from tests.builders import random_dataset
from tests.ui.driving import choose, expect_items, press, type_in


def test_a_typed_name_finds_the_best_known_that_holds_it(bundled):
    people = bundled.items.item.map({"1": "Ryûsuke Hamaguchi|Ann Lee", "108": "Jo Hamaguchi|Ann"})
    films = replace(bundled, items=bundled.items.assign(directors=people))
    meant = [value_meant(films, "people", typed) for typed in ("hamaguchi", "ryusuke", "ANN", "Nobody")]
    assert meant == ["Ryûsuke Hamaguchi", "Ryûsuke Hamaguchi", "Ann", "Nobody"]


@pytest.mark.slow
def test_where_at_most_boost_and_buying_again(page, server, store):
    clicks = igpl.load_dataset(random_dataset(0).ratings[["user", "item"]])
    rows = clicks.items.index.to_series()
    brands = rows.map(lambda row: ["Acme", "Zed", "Moss"][row % 3]).astype("str")
    clicks = replace(clicks, items=clicks.items.assign(brand=brands, price=rows.astype("Float64")))
    shop = Library(server.home / "tables").save("brands", clicks)
    recommender, user = igpl.Recommender(shop), shop.user_ids[0]
    Choices(server.home / "choices.json").set(dataset="brands")

    def expect_list(**filters):
        expect_items(page, "top", recommender.recommend(user, filters=igpl.Filters(**filters)).item.tolist())

    page.goto(server.url)
    page.get_by_role("radio", name="For a user in the data").click()
    type_in(page, "User id", user)
    expect_list()
    press(page, "Filters")
    type_in(page, "Price, at least", "3")
    expect_list(where={"price": {"min": 3}})
    choose(page, "Limit the places of each", "brand")
    rules = {"where": {"price": {"min": 3}}, "at_most": {"brand": 2}}
    expect_list(**rules)
    choose(page, "Show more or less of", "brand")
    choose(page, "Which", "Zed")
    expect(page.get_by_text("more of Zed")).to_be_visible()
    expect_list(**rules, boost={"brand": {"Zed": 2}})
    page.reload()
    press(page, "Filters")
    page.get_by_text("Offer items again").click()
    page.get_by_text("Only what is in the history").click()
    expect_list(**rules, boost={"brand": {"Zed": 2}}, again="only")
    choose(page, "Brand", "Moss")
    expect(page.get_by_text("Moss · price at least 3")).to_be_visible()
    page.reload()
    press(page, "Clear filters")
    expect_list()

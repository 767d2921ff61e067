"""The app on clicks, and on histories of films that were only seen."""

import re

import pandas as pd
from playwright.sync_api import expect

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.ui.choices import Choices
from tests.builders import random_dataset
from tests.ui.driving import (
    card,
    cards,
    download,
    expect_items,
    expect_ratings,
    go_to,
    items,
    metric,
    open_tab,
    press,
    type_in,
    upload,
)
from tests.ui.test_data_page import bring_table

OF_RATINGS_OR_FILMS = re.compile(r"\b(rated?|ratings?|rmse|films?|watch\w*|stars?|nan)\b|★", re.IGNORECASE)


def expect_no_word_of_ratings(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    assert not OF_RATINGS_OR_FILMS.search(page.locator("body").inner_text())


def test_a_shop_adds_items_and_gets_lists_reasons_and_subgraphs(page, server, store):
    clicks = igpl.load_dataset(random_dataset(0).ratings[["user", "item"]])
    shop = Library(server.home / "tables").save("shop", clicks)
    recommender = igpl.Recommender(shop)
    Choices(server.home / "choices.json").set(dataset="shop", model="igmc")
    page.goto(server.url)
    added = items(page, "starters")[0]
    press(card(page, "starters", added), "Add")
    expect_ratings(page, 1)
    expect_items(page, "top", recommender.recommend(store.load("Me", shop))["item"].tolist())
    expect(page.get_by_text("Because you had").first).to_be_visible()
    expect(page.locator("[data-rating]")).to_have_count(0)
    expect_no_word_of_ratings(page)

    user = shop.user_ids[3]
    page.get_by_role("radio", name="For a user in the data").click()
    type_in(page, "User id", user)
    expect_items(page, "top", recommender.recommend(user)["item"].tolist())
    press(page, "Filters")
    page.get_by_text("Offer items again").click()
    again = recommender.recommend(user, filters=igpl.Filters(again=True))["item"].tolist()
    assert set(again) & set(shop.events.query("user == @user")["item"])
    expect_items(page, "top", again)
    expect_no_word_of_ratings(page)
    page.keyboard.press("Escape")
    listed = pd.read_csv(download(page, "This list as CSV"), dtype=str)
    assert listed["item"].tolist() == again
    assert list(listed) == ["rank", "item", "title", "score", "because", "despite"]
    assert listed["because"].notna().any()

    press(cards(page, "top").nth(1), "Why?")
    expect(metric(page, "Place in list")).to_have_text("2")
    expect(page.get_by_text(f"User {user} had").first).to_be_visible()
    expect_no_word_of_ratings(page)
    for tab, last in (("Any pair", "Node labels"), ("Gallery", "Lowest scores")):
        open_tab(page, tab)
        expect(page.get_by_text(last, exact=True)).to_be_visible()
        expect_no_word_of_ratings(page)
    go_to(page, "Map of taste")
    expect(card(page, "found", again[0])).to_be_visible()
    expect_no_word_of_ratings(page)
    go_to(page, "Recommend")
    expect_items(page, "top", again)

    store.rename("Me", "shop")  # a table's name, with both open to be deleted
    for name, last in (("Compare", "Speed and accuracy"), ("Data", "The busiest corner")):
        go_to(page, name)
        expect(page.get_by_text(last)).to_be_visible()
        expect_no_word_of_ratings(page)
    press(page, "Edit")
    expect(page.get_by_text("Delete shop and all")).to_be_visible()


def test_films_that_were_only_seen_give_a_personal_list(page, server, store, bundled):
    for item in ("1214", "541", "924"):
        store.mark("Me", bundled, item, "seen")
    page.goto(server.url)
    expect(page.get_by_text("From the 3 films that you saw")).to_be_visible()
    expect_items(page, "top", igpl.Recommender(bundled).recommend(store.load("Me", bundled))["item"].tolist())
    expect(cards(page, "top").first).to_contain_text("Because you saw")
    press(cards(page, "top").first, "Why?")
    expect(page.get_by_test_id("stTable")).to_contain_text("Blade Runner")


def test_a_saved_log_leads_to_its_users_lists_and_takes_a_history_on_a_phone(page, server, store):
    log = random_dataset(0).ratings[["user", "item"]].to_csv(index=False)
    bring_table(page, server, "shop.csv", log.encode())
    press(page, "Save and use this table")
    page.get_by_role("link", name="See a list for any of its users").click()
    expect(page.get_by_role("radio", name="For a user in the data")).to_be_checked()
    shop = Library(server.home / "tables").open("shop")
    recommender, user = igpl.Recommender(shop), page.get_by_label("User id", exact=True).input_value()
    expect_items(page, "top", recommender.recommend(user)["item"].tolist())

    page.get_by_role("radio", name="For me").click()
    open_tab(page, "Import")
    expect(page.get_by_text("a title or an id on each line")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 844})
    upload(page, "\n".join(shop.item_ids[:2]), "bought.txt")
    expect(page.get_by_role("button", name="Undo import")).to_be_visible()
    assert store.load("Me", shop).seen == set(shop.item_ids[:2])
    expect_no_word_of_ratings(page)
    for button in page.locator(".st-key-importing button:visible").all():
        box = button.bounding_box()
        assert 0 <= box["x"] <= 390 - box["width"]
    page.get_by_text("All 2 imported rows").click()
    expect(page.get_by_test_id("stDataFrame").locator("th")).to_have_text(
        ["In your file", "Status", "Read as"]
    )

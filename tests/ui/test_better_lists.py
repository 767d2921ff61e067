"""More like this, links, a ranked list, how well we know you, and the filters for films of today."""

from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

import igpl_engine as igpl
from igpl_engine.data.library import Library
from tests.ui.driving import (
    card,
    cards,
    choose,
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

MINE = {"2571": 5, "1214": 4.5, "541": 5, "597": 1}


@pytest.fixture(scope="module")
def recommender(bundled):
    return igpl.Recommender(bundled)


@pytest.fixture
def rated(store, bundled):
    for item, rating in MINE.items():
        store.rate("Me", bundled, item, rating)
    return store


@pytest.mark.slow
def test_more_like_this_and_links_are_on_every_card(page, server, rated, bundled, recommender):
    page.goto(server.url)
    expect_ratings(page, 4)
    expect_items(page, "starters", [one for one in recommender.first_to_rate(20).item if one not in MINE][:6])
    first = items(page)[0]
    press(card(page, "top", first), "More like this")
    expect_items(page, "similar", recommender.similar(first, 6, filters=igpl.Filters(without=MINE)).item)

    page.get_by_role("searchbox").fill("toy story")
    link = card(page, "found", "1").get_by_role("link", name="Letterboxd")
    expect(link).to_have_attribute("href", "https://letterboxd.com/search/films/Toy+Story+1995/")
    press(card(page, "found", "1"), "More like this")
    alike = recommender.similar("1", 6, filters=igpl.Filters(without=MINE)).item.tolist()
    expect_items(page, "similar", alike)
    card(page, "similar", alike[0]).locator("[data-rating='4']").click()
    expect_ratings(page, 5)
    assert rated.load("Me", bundled).ratings[alike[0]] == 4
    assert items(page, "similar") == alike
    press(page, "Close")
    expect(cards(page, "similar")).to_have_count(0)


@pytest.mark.slow
def test_a_pasted_or_uploaded_list_is_ranked_and_changes_no_profile(
    page, server, rated, bundled, recommender
):
    page.goto(server.url)
    usual = recommender.recommend(rated.load("Me", bundled)).item.tolist()
    open_tab(page, "Rank a list")
    page.get_by_label("Titles, one on each line").fill("Grease 2\nAliens\nThe Matrix\nNo *Such* Film")
    press(page, "Rank these")
    ranked = recommender.rank(rated.load("Me", bundled), ["1381", "1200", "2571"])
    expect_items(page, "top", ranked.item)
    expect(page.get_by_text("No *Such* Film", exact=False).last).to_be_visible()
    assert pd.read_csv(download(page, "For Letterboxd"))["Title"].tolist() == ranked.title.tolist()

    open_tab(page, "Rate")
    expect_items(page, "top", usual)
    open_tab(page, "Rank a list")
    expect_items(page, "top", ranked.item)
    upload(page, "Title,Year\nBrazil,1985\n")
    expect_items(page, "top", ["1199"])
    for tab in "Rate", "Rank a list":
        open_tab(page, tab)
        expect(page.get_by_role("searchbox")).to_have_count(int(tab == "Rate"))
    expect(page.get_by_text("The list is from mine.csv")).to_be_visible()
    expect(page.get_by_label("Titles, one on each line")).to_be_empty()
    profile = rated.load("Me", bundled)
    assert profile.ratings == MINE and not (profile.seen or profile.watchlist)


@pytest.mark.slow
def test_a_list_ranked_together_keeps_every_film_and_why_explains_it(page, server, rated, bundled):
    rated.create("Ann")
    rated.rate("Ann", bundled, "1", 5)
    rated.mark("Ann", bundled, "1200", "not interested")
    page.goto(server.url)
    press(page, "Together")
    choose(page, "Also pick for", "Ann")
    expect(page.get_by_text("Top 10 for Me and Ann")).to_be_visible()
    page.reload()
    expect_ratings(page, 4)
    open_tab(page, "Rank a list")
    page.get_by_label("Titles, one on each line").fill("Aliens\nAlien\nToy Story 2\nToy Story 3\nKing Kong")
    press(page, "Rank these")
    expect(cards(page, "top")).to_have_count(4)
    page.get_by_role("radio", name="King Kong (1933)").click()
    expect(cards(page, "top")).to_have_count(5)
    ranked = items(page)
    assert set(ranked) == {"1200", "1214", "3114", "78499", "2366"}

    press(cards(page, "top").nth(3), "Why?")
    expect(metric(page, "Place in joint list")).to_have_text("4")
    go_to(page, "Recommend")
    expect_items(page, "top", ranked)


@pytest.mark.slow
def test_an_import_shows_how_well_we_know_you_and_offers_recent_taste(
    page, server, store, bundled, recommender
):
    theirs = bundled.ratings[bundled.ratings.user == "73"].sample(60, random_state=0)
    page.goto(server.url)
    open_tab(page, "Import")
    upload(page, theirs[["item", "rating", "timestamp"]].to_csv(index=False))
    expect_ratings(page, 60)
    profile = store.load("Me", bundled)
    check = recommender.how_well(profile)
    expect(metric(page, "Our predictions are off by")).to_have_text(f"{check.error:.2f}")
    expect(metric(page, "Hidden favourites")).to_have_text(f"{check.hits} of 50")

    recent = recommender.recommend(profile, filters=igpl.Filters(recency=1)).item.tolist()
    assert recent != items(page)
    press(page, "Filters")
    page.get_by_text("Recent", exact=True).click()
    expect_items(page, "top", recent)


@pytest.mark.slow
def test_new_releases_running_time_and_a_film_with_no_ratings(page, server, store, bundled):
    new = pd.DataFrame({"item": ["tt1"], "title": "Rust", "year": 2016, "genres": "Sci-Fi", "imdb_id": "tt1"})
    films = pd.concat([bundled.items.assign(runtime=120), new.assign(runtime=75)], ignore_index=True)
    library = Library(server.home / "tables")
    library.save("today", replace(bundled, items=films.astype({"runtime": "Int64"})))
    store.rate("Me", library.open("today"), "2571", 5)
    page.goto(server.url)
    choose(page, "Data set", "today")
    expect(cards(page, "top").first).to_contain_text("120 min")
    press(page, "New releases")
    expect(page.get_by_text("new releases, from 2015")).to_be_visible()
    assert set(films.set_index("item").year[items(page)]) <= {2015, 2016}

    page.get_by_test_id("stPopoverButton").filter(has_text="Filters").click()
    type_in(page, "Longest, in minutes", "90")
    expect_items(page, "top", ["tt1"])
    rust = card(page, "top", "tt1")
    expect(rust).to_contain_text("No ratings here yet")
    expect(rust.locator(".igpl-figure b")).not_to_be_empty()
    expect(rust.get_by_role("link", name="IMDb")).to_have_attribute("href", "https://www.imdb.com/title/tt1/")

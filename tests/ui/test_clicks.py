"""A click is saved, or else it does not look saved."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.ui.choices import Choices
from tests.ui.driving import (
    card,
    cards,
    expect_idle,
    expect_ratings,
    expect_saved,
    items,
    open_tab,
    press,
    type_in,
    wait_until,
)

GOLD = "rgb(240, 165, 0)"
FARGO = "608"


def rate(page, item, rating):
    star = card(page, "starters", item).locator(f"[data-rating='{rating}']")
    star.click()
    return star


def colour(star):
    return star.evaluate("star => getComputedStyle(star, '::before').backgroundColor")


@pytest.mark.slow
def test_clicks_outlast_a_restart_a_long_sleep_and_a_reload(new_page, start_server, tmp_path, bundled):
    page, lines, is_deaf = new_page(may_lose_server=True), [], False

    def connect(line):
        far = line.connect_to_server()
        line.on_message(lambda message: is_deaf or far.send(message))
        lines.append(line)

    page.route_web_socket(re.compile("stream"), connect)
    forgetful = "--server.disconnectedSessionTTL=0"
    with start_server(tmp_path, forgetful) as server:
        page.goto(server.url)
        first, second = items(page, "starters")[:2]
        expect_idle(page)
        lines[-1].close()  # with nothing clicked so far
        wait_until(page, lambda: len(lines) > 1)
        star = rate(page, first, 4)
        expect_ratings(page, 1)
        expect_saved(page)
        assert colour(star) == GOLD

        is_deaf = True
        star = rate(page, second, 2)
        expect(page.get_by_text("Your last click is not saved yet")).to_be_visible()
        assert colour(star) != GOLD
        page.once("dialog", lambda warning: warning.accept())
        page.goto("about:blank")
        is_deaf = False
        page.goto(server.url)
        expect_ratings(page, 2)
        page.reload()
        expect_ratings(page, 2)
        third = items(page, "starters")[0]
    store = ProfileStore(server.home / "profiles.sqlite")
    Choices(server.home / "choices.json").set(profile_id=store.id_of(store.create("Another tab's")))
    with start_server(tmp_path, forgetful, port=urlsplit(server.url).port):
        wait_until(page, lambda: Choices(server.home / "choices.json").get("profile_id") == store.id_of("Me"))
        expect_saved(page)
        expect_ratings(page, 2)
        rate(page, third, 5)
        expect_ratings(page, 3)
        expect_saved(page)
        page.close()
    assert store.load("Me", bundled).ratings == {first: 4, second: 2, third: 5}


@pytest.mark.slow
def test_undo_puts_back_what_was_there(page, server, store, bundled):
    store.rate("Me", bundled, FARGO, 5)
    store.add_import("Me", bundled, b"title,year,rating (0.5-5)\nFargo,1996,2\n")
    page.goto(server.url)
    open_tab(page, "Your ratings")
    press(card(page, "mine", FARGO), "Remove rating")
    expect_ratings(page, 0)
    press(page.locator(".igpl-undo"), "Undo")
    expect_ratings(page, 1)
    store.undo_import("Me", store.imports("Me")[0].id)
    assert store.load("Me", bundled).ratings == {FARGO: 5}


@pytest.mark.slow
def test_a_tab_follows_its_profile_through_a_rename_and_says_when_it_is_gone(page, server, store, bundled):
    store.create("Ann")
    page.goto(server.url)
    first, second = items(page, "starters")[:2]
    store.rename("Me", "Bo")  # as from another tab
    store.rename("Ann", "Me")
    rate(page, first, 4)
    expect_ratings(page, 1)
    expect(page.get_by_role("combobox", name="Profile")).to_have_value("Bo")
    assert store.load("Bo", bundled).ratings == {first: 4}

    press(page, "Edit")
    expect(page.get_by_label("This profile's name")).to_have_value("Bo")
    store.rename("Bo", "Cy")
    type_in(page, "This profile's name", "Di")
    expect(page.get_by_role("combobox", name="Profile")).to_have_value("Di")
    assert store.names() == ["Di", "Me"]

    expect(page.get_by_label("This profile's name")).to_have_count(0)
    expect_idle(page)
    store.delete("Di")
    rate(page, second, 3)
    expect(page.locator(".igpl-refused")).to_contain_text("Not saved.")
    expect_ratings(page, 0)
    expect(cards(page, "starters").locator("[aria-pressed=true]")).to_have_count(0)
    assert not store.load("Me", bundled).ratings


@pytest.mark.slow
def test_a_phone_has_large_stars_named_buttons_and_a_way_to_the_list(new_page, server):
    page = new_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.goto(server.url)
    assert cards(page, "starters").first.locator("[data-rating='4.5']").bounding_box()["width"] >= 24
    pointer, bar = page.locator(".igpl-pointer"), page.get_by_test_id("stHeader").bounding_box()
    expect(pointer).to_be_visible()
    assert pointer.bounding_box()["y"] + pointer.bounding_box()["height"] <= bar["height"]
    pointer.click()
    best = cards(page, "top").first
    expect(best).to_be_in_viewport()
    expect(page.locator(".igpl-pointer")).to_be_hidden()
    for name in ("Seen it", "Watchlist", "Not interested"):
        expect(best.get_by_text(name)).to_be_visible()
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")

    press(cards(page, "top").nth(4), "More like this")
    expect(cards(page, "similar")).to_have_count(6)
    expect_idle(page)
    expect(page.get_by_role("button", name="Close")).to_be_in_viewport()
    expect(cards(page, "similar").first).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_at_the_keyboard_undo_is_next_and_a_second_enter_rates_nothing(page, server, store, bundled):
    page.goto(server.url)
    refused, heir = items(page)[2:4]
    undo = page.get_by_role("button", name="Undo")
    for last_key, focused, dismissed in ("Enter", refused, set()), ("Tab", heir, {refused}):
        card(page, "top", refused).get_by_role("button", name="Not interested").press("Enter")
        expect(card(page, "top", refused)).to_have_count(0)
        expect(undo).to_be_focused()
        page.keyboard.press(last_key)
        expect(card(page, "top", focused)).to_be_focused()
        page.keyboard.press("Enter")
        expect_saved(page)
        profile = store.load("Me", bundled)
        assert (profile.dismissed, profile.ratings) == (dismissed, {})

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import igpl_engine as igpl
from igpl_engine.core.dataset import Scale
from igpl_engine.data.library import Library
from igpl_engine.recommend.wording import told
from igpl_engine.ui.picker import label_of
from igpl_engine.ui.recommend.overview import overview_of
from tests.builders import random_dataset, with_values
from tests.ui.driving import (
    card,
    cards,
    choose,
    download,
    expect_items,
    expect_ratings,
    expect_saved,
    items,
    metric,
    open_tab,
    press,
    type_in,
    upload,
)

MARKUP = "<img src=http://127.0.0.1:1/x> ![x](y) *a* :red[b] :smile: $c$ www.example.org a@example.org"


@pytest.fixture(scope="module")
def recommender(bundled):
    return igpl.Recommender(bundled)


def test_rating_changes_the_list_and_why_draws_a_subgraph(page, server, store, bundled, recommender):
    page.goto(server.url)
    expect(page.get_by_role("heading", name="The most liked films")).to_be_visible()
    most_liked = items(page)

    given = dict(zip(items(page, "starters"), [5, 0.5, 4.5, 1, 3.5], strict=False))
    page.evaluate(  # faster than the server can answer
        """async given => {
            for (const [item, rating] of Object.entries(given)) {
                const card = document.querySelector(`[data-list=starters] [data-item="${item}"]`);
                card.querySelector(`[data-rating="${rating}"]`).click();
                await new Promise(done => requestAnimationFrame(done));
            }
        }""",
        given,
    )
    expect_ratings(page, 5)
    assert store.load("Me", bundled).ratings == given
    best = recommender.recommend(store.load("Me", bundled))
    assert items(page) == best["item"].tolist() != most_liked
    first = cards(page, "top").first
    expect(first.locator(".igpl-figure b")).to_have_text(f"{best['predicted_rating'][0]:.1f}")
    reason = told(recommender.explain(given, best["item"][0]), bundled.scale).because.iloc[0]
    expect(first.locator(".igpl-chip").first).to_have_text(f"{reason['title']}{reason['rating']:g}★")
    assert pd.read_csv(download(page, "This list as CSV"), dtype=str)["item"].tolist() == items(page)

    page.get_by_role("searchbox").fill("the matrix rev")
    found = cards(page, "found").first
    expect(found).to_contain_text("The Matrix Revolutions")
    item = found.get_attribute("data-item")
    predicted = recommender.score(given, [item])["predicted_rating"][0]
    expect(found.locator(".igpl-figure b")).to_have_text(f"{predicted:.1f}")
    found.locator("[tabindex='0']").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect_ratings(page, 6)
    assert store.load("Me", bundled).ratings[item] == 3.5
    press(found, "Remove rating")
    expect_ratings(page, 5)

    press(cards(page, "top").nth(2), "Why?")
    expect(page).to_have_url(re.compile("/Subgraphs"))
    expect(page.frame_locator("iframe").first.locator("canvas")).to_be_visible()
    expect(page.get_by_text(best["title"][2]).first).to_be_attached()


def test_marks_filters_and_company_steer_the_list(page, server, store, bundled, recommender):
    def expect_list(n=10, **filters):
        best = recommender.recommend(store.load("Me", bundled), n, filters=igpl.Filters(**filters))
        expect_items(page, "top", best["item"].tolist())

    store.create("Example")
    store.rate("Example", bundled, "1", 2)
    store.rate("Me", bundled, "1214", 5)
    store.create("Empty")
    page.goto(server.url)
    choose(page, "Profile", "Empty")
    press(page, "Try an example profile")
    expect_ratings(page, 10)
    assert store.names() == ["Me", "Example", "Empty", "Example 2"]
    assert store.load("Example", bundled).ratings == {"1": 2}

    choose(page, "Profile", "Me")
    expect_ratings(page, 1)
    seen, dismissed, wanted = items(page)[:3]
    for item, label in [(wanted, "Watchlist"), (seen, "Seen it"), (dismissed, "Not interested")]:
        press(card(page, "top", item), label)
        expect_saved(page)
    expect_list()
    regretted = next(item for item in items(page) if item != wanted)
    card(page, "top", regretted).locator("[data-rating='1']").click()
    expect_ratings(page, 2)
    assert store.load("Me", bundled).ratings[regretted] == 1
    press(page, "Undo")
    expect_ratings(page, 1)
    me = store.load("Me", bundled)
    assert (me.seen, me.dismissed, me.watchlist) == ({seen}, {dismissed}, {wanted})

    page.get_by_role("slider", name="hidden gems").press("End")
    expect_list(discovery=1)
    press(page, "Filters")
    page.get_by_role("radio", name="5", exact=True).click()
    expect_list(5, discovery=1)
    choose(page, "Any of these genres", "Comedy")
    expect_list(5, discovery=1, genres="Comedy")
    page.reload()
    expect_list(5, discovery=1, genres="Comedy")
    press(page, "Clear filters")
    expect_list(5, discovery=1)

    press(page, "Together")
    choose(page, "Also pick for", "Example 2")
    both = {name: store.load(name, bundled) for name in ("Me", "Example 2")}
    together = recommender.recommend_together(both, 5, filters=igpl.Filters(discovery=1))
    expect_items(page, "top", together["item"].tolist())
    expect(cards(page, "top").first).to_contain_text(f"Example 2{together['rating for Example 2'][0]:.1f}")
    page.keyboard.press("Escape")
    press(cards(page, "top").nth(3), "Why?")
    expect(metric(page, "Place in joint list")).to_have_text("4")
    page.get_by_role("radio", name="Example 2").click()
    expect(metric(page, "Predicted rating")).to_have_text(f"{together['rating for Example 2'][3]:.2f}")

    choose(page, "Profile", "Example")  # which has neither those filters, nor that company, nor that film
    own = recommender.recommend(store.load("Example", bundled), 5)
    expect(page.get_by_role("combobox", name="The list for Example")).to_have_value(
        f"No. 1: {label_of(bundled, own['item'][0])}"
    )
    page.get_by_role("combobox", name="The list for Example").click()
    expect(page.get_by_role("option")).to_have_count(10)  # nor that length


def test_years_are_parted_and_a_group_with_no_history_is_spared_what_one_refused(
    page, server, store, bundled
):
    store.create("Ann")
    refused = overview_of(bundled).most_liked(igpl.Profile(), 1)[0]
    store.mark("Ann", bundled, refused, "not interested")
    page.goto(server.url)
    expect(card(page, "top", refused)).to_be_visible()
    press(page, "Together")
    choose(page, "Also pick for", "Ann")
    expect(card(page, "top", refused)).to_have_count(0)
    page.reload()
    press(page, "Filters")
    for label, year, words in [
        ("From year", "1990", "from 1990"),
        ("To year", "1980", "from 1980 · up to 1980"),
        ("To year", "1999", "from 1980 · up to 1999"),
    ]:
        type_in(page, label, year)
        expect(page.get_by_text(words, exact=True)).to_be_visible()


def test_an_import_is_reported_corrected_downloaded_and_undone(page, server, store, bundled):
    page.goto(server.url)
    open_tab(page, "Import")
    expect(page.get_by_text("This catalogue ends in 2016.")).to_be_visible()
    upload(page, "title,rating\nToy Story,10\nSe7en,1\nKing Kong,10\nDune (2021),7\nZzyzx Qq,1\n")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("scale")
    page.get_by_placeholder("Such as 1-10").fill("1-10")
    page.keyboard.press("Enter")
    expect(page.get_by_text("rated 1 to 10: 2 matched, 1 check this, 1 too new, 1 not found")).to_be_visible()
    expect_ratings(page, 2)
    press(page, "King Kong (1933)")
    expect_ratings(page, 3)

    page.get_by_text("All 5 imported rows").click()
    choose(page, "Correct a row", "Zzyzx Qq")
    expect(page.get_by_test_id("stDataFrame").get_by_label("Search")).to_have_count(1)
    assert not page.get_by_test_id("stDataFrame").get_by_label("Download as CSV").count()
    page.get_by_placeholder("Any part of a title").fill("casablanca")
    expect(page.get_by_role("combobox", name="Matches")).to_have_value("Casablanca (1942)")
    press(page, "Use this match")
    expect_ratings(page, 4)

    open_tab(page, "Your ratings")
    cards(page, "mine").filter(has_text="Toy Story").locator("[data-rating='2.5']").click()
    cards(page, "mine").filter(has_text="Seven").get_by_role("button", name="Remove rating").click()
    expect_ratings(page, 3)
    saved = igpl.read_profile(download(page, "Download as CSV"), bundled).ratings
    assert saved == {"1": 2.5, "2366": 5, "912": 0.5}

    open_tab(page, "Import")
    press(page, "Undo import")
    expect_ratings(page, 1)
    assert store.load("Me", bundled).ratings == {"1": 2.5}


def test_other_scales_get_fitting_controls_and_text_stays_text(page, server, store):
    base, library = random_dataset(0), Library(server.home / "tables")
    base.items["title"] = MARKUP + " " + base.items["item"]
    values = np.random.default_rng(0).uniform(-10, 10, len(base.arrays))
    jokes = library.save("jokes", with_values(base, values, Scale(-10, 10)).relabelled(catalogue="jokes"))
    tens = with_values(base, 2 * base.arrays.values, Scale(0, 10, 1)).relabelled(catalogue="tens")
    tens = library.save("tens", tens)
    page.goto(server.url)
    press(page, "Edit")
    type_in(page, "A new profile", MARKUP[:80])
    expect(page.get_by_role("combobox", name="Profile")).to_have_value(MARKUP[:80].strip())
    name = store.names()[1]

    choose(page, "Data set", "jokes")
    expect(page.get_by_role("heading", name="The most liked items")).to_be_visible()
    first = cards(page, "starters").first
    expect(first).to_contain_text(MARKUP)
    first.get_by_role("spinbutton").fill("-7.25")
    page.keyboard.press("Enter")
    expect_ratings(page, 1)
    assert list(store.load(name, jokes).ratings.values()) == [-7.25]
    press(page, "Together")
    choose(page, "Also pick for", "Me")
    heading = page.locator("h2", has_text="Top 10 for")
    assert heading.inner_text().replace("\u2060", "") == f"Top 10 for {name} and Me"
    expect(page.get_by_test_id("stMain").locator("img, em, .katex, a[href*=example]")).to_have_count(0)
    page.reload()

    choose(page, "Data set", "tens")
    cards(page, "starters").nth(1).locator("[data-rating='0']").click()
    expect(cards(page, "starters").get_by_role("button", name="Rate 0", pressed=True)).to_be_visible()
    open_tab(page, "Your ratings")
    expect(cards(page, "mine").first.locator("[aria-pressed=true]")).to_have_text("0")
    assert 0 in store.load(name, tens).ratings.values()


def test_a_long_history_is_paged_and_a_damaged_model_gets_one_message(page, server, store, bundled):
    rows = [f"{item},{1 + at % 5},{10**9 + 86400 * at}\n" for at, item in enumerate(bundled.item_ids[:3000])]
    store.add_import("Me", bundled, "".join(["item,rating,timestamp\n", *rows[::-1]]).encode())
    for item in bundled.item_ids[3000:3010]:
        store.mark("Me", bundled, item, "seen")
    (server.home / "models").mkdir()
    (server.home / "models" / "broken.safetensors").write_bytes(b"not a model")
    page.goto(server.url)
    expect_ratings(page, 3000)
    open_tab(page, "Your ratings")
    expect_items(page, "mine", bundled.item_ids[2999:2992:-1].tolist())
    page.get_by_test_id("stPagination").get_by_text("2", exact=True).click()
    expect_items(page, "mine", bundled.item_ids[2992:2985:-1].tolist())
    page.get_by_role("searchbox", name="Find among").fill("jumanji")
    expect_items(page, "mine", ["2"])
    page.get_by_role("radio", name="Seen").click()
    expect(page.get_by_role("searchbox", name="Find among these 10")).to_have_value("")
    expect(cards(page, "mine")).to_have_count(7)

    choose(page, "Model", "broken")
    expect(page.get_by_test_id("stAlertContentError")).to_have_text(
        [re.compile("broken.safetensors is damaged")]
    )
    page.locator(".st-key-models").get_by_role("button", name="Edit").click()
    type_in(page, "This model's name", "still broken")
    expect(page.get_by_role("combobox", name="Model")).to_have_value("still broken")
    assert [path.stem for path in server.home.glob("models/*.safetensors")] == ["still broken"]
    page.locator(".st-key-models").get_by_role("button", name="Edit").click()
    page.get_by_text("Delete still broken").click()
    press(page, "Delete for good")
    expect(page.get_by_role("combobox", name="Model")).to_have_value("IGPL+")
    assert not list(server.home.glob("models/*.safetensors"))


def test_the_sidebar_shows_the_same_choices_on_every_page(page, server):
    page.goto(server.url)
    press(page, "Try an example profile")
    expect_ratings(page, 10)
    choose(page, "Device", "CPU")
    for link, heading in (("Data", "Data"), ("Experiments", "Experiments"), ("Recommend", "Your top 10")):
        page.get_by_role("link", name=link).first.click()
        expect(page.get_by_role("heading", name=heading, exact=True)).to_be_visible()
        expect(page.get_by_role("combobox", name="Profile")).to_have_value("Example")
        expect(page.get_by_role("combobox", name="Device")).to_have_value("CPU")

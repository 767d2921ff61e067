from dataclasses import replace

import networkx
import pandas as pd
import pytest
from playwright.sync_api import expect

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.ui.choices import Choices
from igpl_engine.ui.picker import label_of
from igpl_engine.ui.plots.theme import GREEN, RATING_COLOURS
from tests.ui.driving import card, choose, expect_idle, expect_saved, metric, open_tab, press, type_in

MINE = {"1": 4.5, "47": 3.5, "1214": 5, "260": 5, "541": 4.5, "356": 2, "597": 1}
MARKUP = '</script><img src=x onerror="alert(1)"><a href=x>**b**</a> %{x} {{ 7 * 7 }} $a$ \x01'
# The least and greatest x of the pixels that have exactly this colour, or null if there are none.
FIND_COLOUR = """(canvas, colour) => {
    const data = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data, found = [];
    const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
    for (let at = 0; at < data.length; at += 4)
        if (data[at + 3] === 255 && wanted.every((value, channel) => data[at + channel] === value))
            found.push((at / 4) % canvas.width);
    return found.length ? [Math.min(...found), Math.max(...found)] : null;
}"""


@pytest.fixture
def store(store, bundled):
    for item, rating in MINE.items():
        store.rate("Me", bundled, item, rating)
    return store


def drawn(frame):
    """The canvas, once both targets are painted far apart on it."""
    canvas = frame.locator("canvas")
    canvas.evaluate("() => network.redraw()")
    left, right = canvas.evaluate(FIND_COLOUR, GREEN)
    assert right - left > 100
    return canvas


def download(page, label, path):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    started.value.save_as(path)
    return path


def test_the_top_film_is_drawn_and_what_if_saves_nothing(page, server, store, bundled, tmp_path):
    recommender = igpl.Recommender(bundled)
    top = recommender.recommend(MINE).iloc[0]
    page.goto(f"{server.url}/Subgraphs")
    expect(metric(page, "Predicted rating")).to_have_text(f"{top.predicted_rating:.2f}")
    canvas = drawn(page.frame_locator("iframe"))
    assert canvas.evaluate(FIND_COLOUR, RATING_COLOURS[-1])
    nodes = canvas.evaluate("() => nodes.map((node) => [node.name, network.getPosition(node.id).x])")
    columns = [
        {x for name, x in nodes if name.startswith(("You", "User ")) == side} for side in (True, False)
    ]
    assert max(columns[0]) < min(columns[1])
    assert top.title in dict(nodes)
    expect(page.get_by_text("Left out:")).to_be_visible()
    *parts, score = map(float, page.locator(".igpl-parts b").all_inner_texts())
    assert (sum(parts), score) == (pytest.approx(top.score, abs=0.05), pytest.approx(top.score, abs=0.006))
    expect(page.locator(".igpl-parts")).to_contain_text(recommender.parts["subgraph"])

    strongest = recommender.explain(MINE, top["item"]).iloc[0]
    page.get_by_role("slider", name="a rating of").press("Home")
    changed = recommender.score(MINE | {strongest["item"]: 0.5}, top["item"]).iloc[0]
    deltas = page.get_by_test_id("stMetricDelta")
    expect(deltas.last).to_have_text(f"{changed.predicted_rating - top.predicted_rating:+.2f}")
    expect(metric(page, "Score")).to_have_text(f"{changed.score:.2f}")
    assert store.load("Me", bundled).ratings == MINE
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("(hypothetical)")
    graph = networkx.read_graphml(download(page, "GraphML", tmp_path / "what-if.graphml"))
    assert f"{label_of(bundled, strongest['item'])} had a rating of 0.5" in graph.graph["hypothetical"]
    page.get_by_text("were not in the history").click()
    expect(deltas.first).to_have_text(f"{-strongest.effect:+.2f}")  # what its path says

    tall = page.locator("iframe").bounding_box()["height"]
    page.get_by_role("slider", name="Most to draw").press("Home")
    page.wait_for_function(f"document.querySelector('iframe')?.clientHeight < {tall - 100}")


def test_markup_stays_text_in_tooltips_charts_and_downloads(page, server, tmp_path):
    rows = [("<b>ann</b>", "a", 1), ("<b>ann</b>", "b", 5), ("bob", "a", 2)]
    names = pd.DataFrame({"item": ["a", "b"], "title": [MARKUP, "=1+1"]})
    dataset = igpl.load_dataset(pd.DataFrame(rows, columns=["user", "item", "rating"]), item_names=names)
    title = Library(server.home / "tables").save("odd", dataset).items.title[0]
    Choices(server.home / "choices.json").set(dataset="odd", pair=("odd", "bob", "b"))
    page.goto(f"{server.url}/Subgraphs")
    expect(page.get_by_text("Rate a few items first")).to_be_visible()
    page.get_by_role("tab", name="Any pair").click()
    expect(metric(page, "True rating")).to_have_text("–")
    expect(page.get_by_text("User bob gave")).to_contain_text("<a href=x>**b**</a>")

    graph = networkx.read_graphml(download(page, "GraphML", tmp_path / "pair.graphml"))
    assert sorted(rating for *_, rating in graph.edges(data="rating")) == [1, 2, 5]
    assert title.replace("\x01", "\ufffd") in dict(graph.nodes(data="title")).values()
    alone = page.context.new_page()
    alone.set_content(download(page, "Web page", tmp_path / "pair.html").read_text("utf-8"))
    place = "() => network.canvasToDOM(network.getPosition(nodes.find((node) => node.mark === '3').id))"
    canvas = drawn(alone)
    canvas.hover(position=canvas.evaluate(place))
    expect(alone.locator(".vis-tooltip")).to_contain_text(title[:-2])
    expect(alone.locator(".vis-tooltip")).to_contain_text("label 3, hop 1")
    assert not alone.locator("img, a").count()
    alone.close()

    page.get_by_role("link", name="Data").click()
    heat_map = page.get_by_test_id("stPlotlyChart").last
    expect(heat_map.locator(".ytick").first).to_contain_text("</script><img src=x")
    heat_map.locator(".nsewdrag").hover(position={"x": 20, "y": 20}, force=True)
    expect(heat_map.locator(".hovertext")).to_contain_text("<a href=x>**b**</a> %{x} {{ 7 * 7 }} $a$")
    expect(heat_map.locator(".hovertext")).to_contain_text("User <b>ann</b>")


def test_a_pair_is_remembered_and_its_reasons_are_ratings_that_the_model_reads(page, server):
    page.goto(f"{server.url}/Subgraphs")
    choose(page, "Model", "IGMC")
    open_tab(page, "Any pair")
    type_in(page, "User id", "73")
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("User 73 and")
    page.get_by_placeholder("Any part of a title").fill("jumanji")
    for _ in range(2):
        expect(page.frame_locator("iframe").locator("h1")).to_have_text("User 73 and Jumanji")
        expect(page.get_by_text("User 73 gave").first).to_be_visible()
        page.reload()
        open_tab(page, "Any pair")


def test_the_gallery_fits_a_small_screen_and_leads_to_a_pair(new_page, server):
    page = new_page(viewport={"width": 1100, "height": 800})
    page.goto(f"{server.url}/Subgraphs")
    page.get_by_role("tab", name="Gallery").click()
    expect(page.get_by_test_id("stPlotlyChart").filter(has=page.locator(".js-line"))).to_have_count(10)
    chart = page.get_by_test_id("stPlotlyChart").first
    assert chart.locator("svg").first.bounding_box()["width"] <= chart.bounding_box()["width"] + 1
    predicted, true = (
        page.get_by_text("· true rating")
        .last.locator("xpath=ancestor::p")
        .inner_text()
        .split(" · true rating ")
    )
    page.get_by_role("button", name="Inspect").last.click()
    expect(metric(page, "Predicted rating")).to_have_text(predicted)
    expect(metric(page, "True rating")).to_have_text(true)
    drawn(page.frame_locator("iframe"))
    table = page.locator(".st-key-node-labels table")
    for width in 1400, 1280, 390, 1100:
        page.set_viewport_size({"width": width, "height": 800})
        assert table.evaluate("table => table.offsetWidth <= table.parentNode.clientWidth + 1"), width
    page.get_by_label("User id").fill("nobody")
    page.keyboard.press("Enter")
    expect(page.get_by_text("There is no user 'nobody'")).to_be_visible()


def test_a_film_that_nobody_has_rated_is_drawn_with_the_people_who_link_it(page, server, store, bundled):
    new = pd.DataFrame({"item": ["tt1"], "title": "Rust", "year": 2016, "genres": "Sci-Fi"})
    films = pd.concat([bundled.items, new], ignore_index=True)
    films["directors"] = films["item"].map({"tt1": "Ann <b>Lee", "1214": "Ann <b>Lee"}).fillna("")
    Library(server.home / "tables").save("today", replace(bundled, items=films))
    Choices(server.home / "choices.json").set(dataset="today")
    page.goto(server.url)
    page.get_by_role("searchbox").fill("Rust 2016")
    press(card(page, "found", "tt1"), "Why?")
    canvas = drawn(page.frame_locator("iframe"))
    links = canvas.evaluate("() => edges.map(({from, to}) => [nodes[from].name, nodes[to].name])")
    assert sorted(links) == [["Ann <b>Lee", "Alien"], ["Ann <b>Lee", "Rust"], ["You", "Alien"]]


def test_the_map_marks_a_history_and_its_picks_and_a_point_opens_a_card(page, server, store, bundled):
    picks = igpl.Recommender(bundled).recommend(store.load("Me", bundled))["item"]
    page.goto(f"{server.url}/Map")
    expect(card(page, "found", picks[0])).to_be_visible()
    traces = page.locator(".scatterlayer .trace")
    for place, count in enumerate([4, 2, 1, 10], 1):
        expect(traces.nth(place).locator(".point")).to_have_count(count)
    assert 500 < traces.first.locator(".point").count() <= 600  # less those that a pick hides
    expect_idle(page)
    last = traces.nth(4).locator(".point").last
    last.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(label_of(bundled, picks[9]))
    last.click(force=True)
    card(page, "found", picks[9]).locator("[data-rating='5']").click()
    expect(traces.nth(1).locator(".point")).to_have_count(5)
    expect_saved(page)
    assert store.load("Me", bundled).ratings == MINE | {picks[9]: 5}
    page.get_by_role("searchbox").fill("paris, texas")
    expect(card(page, "found", "1305")).to_be_visible()


def test_compare_lists_every_model_for_the_same_ratings(page, server, store, bundled):
    name = "igpl-plus-online-retail-12"
    igpl.load_model().save(server.home / "models" / f"{name}.safetensors")
    page.goto(f"{server.url}/Compare")
    lists = page.locator("ol.compared")
    expect(lists).to_have_count(5)
    for place in page.locator(".st-key-compared"), page.locator(".st-key-list-3"):
        assert place.get_by_text(name).last.evaluate("text => text.scrollWidth <= text.clientWidth")
    expect(page.locator(".ytick").nth(3)).to_contain_text("12")
    for place, model in enumerate(["igpl-plus", "igmc"]):
        recommender = igpl.Recommender(bundled, igpl.load_model(model))
        expected = recommender.recommend(MINE, filters=igpl.Filters(whole_series=True)).title.tolist()
        expect(lists.nth(place).locator("span")).to_have_text(expected)
    expect(lists.nth(3).locator(".shared")).to_have_count(10)  # a copy of the first
    rated = bundled.items.title[bundled.items.item.isin(MINE)]
    assert not set(rated) & set(lists.last.locator("span").all_inner_texts())
    expect(page.locator(".heatmap-label").nth(3)).to_have_text("10")
    figures = page.get_by_test_id("stTable").locator("tbody tr")
    expect(figures.first).to_contain_text(f"{igpl.load_model().card.validation['ndcg']:.3f}")
    expect(figures.nth(1)).to_contain_text(f"{igpl.load_model('igmc').card.validation['rmse']:.3f}")

    expect(page.get_by_text("gives a series one place")).to_be_visible()
    choose(page, "Switch off parts", f"popularity: {igpl.Recommender(bundled).parts['popularity']}")
    lacking = igpl.Recommender(bundled).without(["popularity"])
    expected = lacking.recommend(MINE, filters=igpl.Filters(whole_series=True)).title.tolist()
    expect(page.locator(".st-key-list-1", has_text="IGPL+ without popularity")).to_be_visible()
    expect(lists.nth(1).locator("span")).to_have_text(expected)

    for item in MINE:
        store.unrate("Me", bundled, item)
    page.reload()
    expect(page.get_by_text("With no ratings to go on")).to_be_visible()

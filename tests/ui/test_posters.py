from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.films.tmdb_stand_in import KEY, serving_tmdb
from tests.ui.driving import cards, expect_ratings, go_to, open_tab, press
from tests.ui.proxy import proxy_for


@pytest.fixture
def site():
    with serving_tmdb() as host:
        yield host


@pytest.fixture
def server(browser, start_server, site, tmp_path):
    with start_server(tmp_path, IGPL_TMDB_URL=f"{site.url}/3") as running:
        yield running


def open_settings(page):
    go_to(page, "Data")
    open_tab(page, "Data sets")
    expect(page.locator(".st-key-set-films")).to_be_visible()
    return page.locator(".st-key-tmdb")


def test_posters_follow_the_list_once_the_owner_gives_a_key(page, new_page, server, site):
    page.goto(server.url)
    cards(page, "starters").first.locator("[data-rating='4']").click()
    expect_ratings(page, 1)  # the model has loaded, so no look-up that is held below will time out
    settings = open_settings(page)
    expect(settings).to_contain_text("this app sends TMDB")
    assert site.asked == []
    settings.get_by_label("Country").fill("gb")
    for key, said in (("f" * 32, "refused the key"), (KEY, "on, with the services of GB")):
        settings.get_by_role("textbox", name="Your TMDB key").fill(key)
        press(settings, "Turn on")
        expect(settings).to_contain_text(said)

    site.may_answer.clear()
    go_to(page, "Recommend")
    expect_ratings(page, 1)
    expect(page.locator("[data-list=top]")).to_have_attribute("data-reasons", "ready")
    last = cards(page, "top").last
    expect(last.locator("img")).to_be_hidden()
    height = last.bounding_box()["height"]
    site.may_answer.set()
    expect(last.locator("img")).to_be_visible()
    expect(last).to_contain_text("On Filmhouse, Free & Easy<b>A plot</b>")
    expect(page.get_by_text("not endorsed, certified, or otherwise approved by TMDB")).to_be_visible()
    expect(page.get_by_role("img", name="TMDB")).to_be_visible()
    assert last.bounding_box()["height"] == height

    guest, received = new_page(secret=None), []
    guest.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(frame)))
    with proxy_for(urlsplit(server.url).port) as url:
        guest.goto(url)
        expect(cards(guest, "top").first.locator("img")).to_be_visible()
        expect(open_settings(guest)).to_have_count(0)
        guest.close()
    assert received and not any(KEY.encode() in frame for frame in received)

    press(open_settings(page), "Remove the key")
    expect(settings).to_contain_text("off, and nothing is sent")
    go_to(page, "Recommend")
    expect(page.locator("[data-list=top]")).to_have_attribute("data-posters", "false")

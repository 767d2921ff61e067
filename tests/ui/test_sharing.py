import re
import shutil

import pytest
from playwright.sync_api import expect

from igpl_engine.data.library import Library
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.networks.library import list_models
from igpl_engine.ui import ownership
from igpl_engine.ui.ownership import is_private
from tests.builders import random_dataset
from tests.ui.driving import cards, expect_ratings

OPTIONS = {
    "server.address": "127.0.0.1",
    "browser.serverAddress": "localhost",
    "server.allowedHosts": ["localhost", "127.0.0.1", "[::1]"],
    "server.corsAllowedOrigins": [],
    "server.enableCORS": True,
}
HEADERS = {"Host": "localhost:8501", "Origin": "http://localhost:8501"}


def options_of(page, label):
    page.get_by_role("combobox", name=label).click()
    expect(page.get_by_role("option").first).to_be_visible()
    names = page.get_by_role("option").all_inner_texts()
    page.keyboard.press("Escape")
    return set(names)


def give_things(folder, name):
    Library(folder / "tables").save(name, random_dataset(0))
    (folder / "models").mkdir()
    shutil.copy(list_models()["igpl-plus"], folder / "models" / f"{name}.safetensors")
    ProfileStore(folder / "profiles.sqlite").create(name)


def test_visitors_through_a_proxy_see_only_their_own_things(new_page, server, proxy):
    give_things(server.home, "owners")
    first = new_page(secret=None)
    first.goto(proxy)
    cards(first, "starters").first.locator("[data-rating='4']").click()
    expect_ratings(first, 1)
    (folder,) = server.home.glob("visitors/*")
    give_things(folder, "firsts")
    first.reload()
    expect_ratings(first, 1)

    second = new_page(secret=None)
    second.goto(first.url)  # a shared link
    expect_ratings(second, 0)
    for label in ("Profile", "Data set", "Model"):
        assert options_of(first, label) & {"owners", "firsts"} == {"firsts"}
        assert not options_of(second, label) & {"owners", "firsts"}
    second.get_by_text("Retrain", exact=True).click()
    expect(second.get_by_text("Training is off")).to_be_visible()
    expect(second.get_by_role("button", name="Start training")).to_have_count(0)


def owners_link(server):
    return re.search(r"http\S+owner=\w+", server.log.read_text())[0]


def test_the_first_browser_is_the_owner_and_the_link_makes_another(new_page, server):
    ProfileStore(server.home / "profiles.sqlite").create("owners")  # as 0.1.0 left it
    first, second = new_page(secret=None), new_page(secret=None)  # as through a tunnel that adds no header
    for page, address, profile in [
        (first, server.url, "owners"),
        (second, server.url, "Me"),
        (second, f"{server.url}/?owner=wrong", "Me"),
        (second, None, "owners"),
        (second, server.url, "owners"),
        (first, server.url, "owners"),
    ]:
        page.goto(address or owners_link(server))
        expect(page.get_by_role("combobox", name="Profile")).to_have_value(profile)
        expect(page.get_by_text("You are a guest here")).to_have_count(int(profile == "Me"))
        expect(page).not_to_have_url(re.compile("owner="))


def test_two_tabs_of_a_new_guest_are_one_guest(new_page, server, proxy):
    first = new_page(secret=None)
    second = first.context.new_page()
    for page in (first, second):
        page.goto(proxy, wait_until="commit")
    for page in (first, second):
        expect(cards(page, "starters").last).to_be_visible()
    for place, page in enumerate((first, second)):
        cards(page, "starters").nth(place).locator("[data-rating='4']").click()
        expect_ratings(page, place + 1)
    assert len(list(server.home.glob("visitors/*"))) == 1


def test_a_link_for_a_command_line_works_once_and_a_damaged_file_lets_nobody_claim(igpl_home):
    token = ownership.new_link(once=True).rpartition("=")[2]
    assert [ownership.use_link(token), ownership.use_link(token)] == [True, False]
    assert ownership.is_owner("a", has_link=False, in_private=True)
    (igpl_home / "owners.json").write_text("{")
    assert not ownership.is_owner("b", has_link=False, in_private=True)
    assert ownership.is_owner("a", has_link=True, in_private=False)


def test_an_app_opened_to_others_is_owned_only_by_its_link_and_can_allow_training(
    new_page, start_server, tmp_path
):
    with start_server(tmp_path, "--server.allowedHosts=*", IGPL_ALLOW_TRAINING="1") as opened:
        give_things(opened.home, "owners")
        page = new_page()
        page.goto(opened.url)
        assert options_of(page, "Profile") == {"Me"}
        page.get_by_text("Retrain", exact=True).click()
        expect(page.get_by_role("button", name="Start training")).to_be_visible()
        page.goto(owners_link(opened))
        expect(page.get_by_role("combobox", name="Profile")).to_have_value("owners")
        page.close()


@pytest.mark.parametrize(
    "change",
    [
        {"server.address": "0.0.0.0"},
        {"server.address": None},
        {"server.allowedHosts": []},
        {"server.allowedHosts": ["localhost", "films.example"]},
        {"server.corsAllowedOrigins": ["https://films.example"]},
        {"server.enableCORS": False},
        {"browser.serverAddress": "films.example"},
        {"Host": "films.example"},
        {"Origin": "https://films.example"},
        {"Origin": ""},
        {"X-Forwarded-For": "127.0.0.1"},
        {"Forwarded": "for=127.0.0.1"},
        {"X-Real-Ip": "127.0.0.1"},
        {"Via": "1.1 proxy"},
    ],
    ids=str,
)
def test_any_sign_of_sharing_bars_a_first_claim(change):
    assert is_private(OPTIONS.get, HEADERS, None)
    assert not is_private((OPTIONS | change).get, HEADERS | change, None)


def test_a_remote_address_or_the_owners_word_bars_a_first_claim(monkeypatch):
    assert not is_private(OPTIONS.get, HEADERS, "192.0.2.1")
    monkeypatch.setenv("IGPL_SHARED", "1")
    assert not is_private(OPTIONS.get, HEADERS, None)

import shutil
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.stand_ins import imdb_files
from tests.ui.driving import card, expect_idle, expect_ratings, go_to, open_tab, press, type_in, upload


@pytest.fixture
def server(browser, start_server, host, tmp_path):
    """One of its own, whose mirror is `host`."""
    with start_server(tmp_path) as running:
        yield running


@pytest.mark.slow
@pytest.mark.skipif(psutil.virtual_memory().total < 7e9, reason="ml-32m is not offered with so little memory")
def test_one_press_brings_the_catalogue_up_to_today(new_page, server, host):
    host.put_imdb()
    host.may_finish.clear()
    page = new_page()
    page.goto(server.url)
    first = page.locator(".st-key-offer-first")
    for stated in ("end in 2016", "1,300 MB", "239 MB", "non-commercial"):
        expect(first).to_contain_text(stated)
    expect_ratings(page, 0)
    press(first, "Not now")
    expect(first).to_have_count(0)
    page.get_by_role("searchbox", name="Search for any").fill("Zyzzyx Quuxford")
    expect(page.locator(".st-key-offer-search")).to_contain_text("Is it a newer film?")
    open_tab(page, "Import")
    upload(page, "title,year,rating (0.5-5)\nAlien,1979,5\nTin Harbour,2025,4.5\nThe Long Thaw,2024,2\n")
    offer = page.locator(".st-key-offer-import")
    expect(offer).to_contain_text("2 of your films are newer than this catalogue")
    expect_ratings(page, 1)
    assert host.asked == []

    offer.get_by_role("button", name="Get today's films").dblclick()
    job = page.locator(".st-key-download-job")
    expect(job).to_be_visible()
    go_to(page, "Data")
    open_tab(page, "Data sets")
    expect(job).to_be_visible()
    page.goto(server.url)
    expect(job).to_be_visible()
    expect_ratings(page, 1)

    host.may_finish.set()
    expect_ratings(page, 3)
    ending = page.locator(".st-key-download-end")
    expect(ending).to_contain_text("Installed: IMDb's films")
    expect(ending).to_contain_text("Could not download ml-32m")
    expect(page.get_by_text("courtesy of IMDb")).to_be_visible()
    begun = [path for path, start in host.asked if not start]  # one that is held for long is taken up again
    assert len(begun) == len(set(begun)) == 6
    page.get_by_role("searchbox", name="Search for any").fill("Quiet Please")
    card(page, "found", "tt30000003").locator("[data-rating='4']").click()
    expect_ratings(page, 4)


@pytest.mark.slow
def test_a_guest_is_told_of_newer_films_and_can_fetch_nothing(new_page, proxy):
    page = new_page(secret=None)
    page.goto(proxy)
    page.get_by_role("searchbox", name="Search for any").fill("Heat 2024")
    expect(page.get_by_text("owner can bring them up to today")).to_be_visible()
    press(page, "Filters")
    type_in(page, "From year", "2020")
    expect(page.get_by_text("owner can bring them up to today")).to_have_count(2)
    expect(page.get_by_role("button", name="Get today's films")).to_have_count(0)


@pytest.mark.slow
def test_a_failed_download_shows_its_addresses_and_takes_the_files(page, server, host):
    page.goto(f"{server.url}/Data")
    open_tab(page, "Data sets")
    page.locator(".st-key-download-imdb button").click()
    ending = page.locator(".st-key-download-end")
    expect(ending).to_contain_text("the server answered 404")
    address = f"{host.url}/imdb/title.crew.tsv.gz"
    expect(ending.get_by_role("link", name="title.crew.tsv.gz")).to_have_attribute("href", address)
    expect(ending.locator("code")).to_contain_text(address)
    files = [{"name": name, "mimeType": "", "buffer": data} for name, data in imdb_files().items()]
    ending.locator("input[type=file]").set_input_files(files)
    expect(ending.get_by_role("button", name="Install")).to_be_enabled()
    expect_idle(page)
    press(ending, "Install")
    expect(ending).to_contain_text("Installed: IMDb's films")
    expect(page.locator(".st-key-set-films")).to_contain_text("films up to 2025")
    press(ending, "Dismiss")
    expect(ending).to_have_count(0)


@pytest.mark.slow
def test_an_install_of_three_files_is_offered_the_rest(page, server, host, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released/0.2.0/home/datasets", tmp_path / "data")
    host.put_imdb()
    page.goto(server.url)
    expect_ratings(page, 0)
    offer = page.locator(".st-key-offer-first")
    expect(offer).to_contain_text("Casts and names")
    press(offer, "Get today's films")
    expect(page.locator(".st-key-download-end")).to_contain_text("Installed: IMDb's films")
    page.get_by_role("searchbox", name="Search for any").fill("actress seven")
    expect(card(page, "found", "tt30000001")).to_contain_text(
        "Director One, Director Four · 131 min · IMDb 7.1"
    )


@pytest.mark.slow
def test_not_interested_says_what_else_it_hides(page, server):
    page.goto(server.url)
    godfather = card(page, "top", "858")
    press(godfather, "Not interested")
    expect(page.locator(".igpl-undo")).to_contain_text("Also hidden: The Godfather: Part II (1974)")

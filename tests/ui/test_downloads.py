import pytest
from playwright.sync_api import expect

from tests.stand_ins import imdb_files
from tests.ui.driving import open_tab, press


@pytest.fixture
def server(browser, start_server, host, tmp_path):
    """One of its own, whose mirror is `host`."""
    with start_server(tmp_path, IGPL_DATA_DIR=str(tmp_path / "data")) as running:
        yield running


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
    page.wait_for_timeout(500)
    press(ending, "Install")
    expect(ending).to_contain_text("Installed: IMDb's films")
    expect(page.locator(".st-key-set-films")).to_contain_text("films up to 2025")
    press(ending, "Dismiss")
    expect(ending).to_have_count(0)

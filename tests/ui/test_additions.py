import pytest
from playwright.sync_api import expect

from igpl_engine import load_dataset
from igpl_engine.data.library import Library
from tests.ui.driving import answer, choose, expect_idle, open_tab
from tests.ui.test_data_page import upload


def open_saved(page, server, content):
    library = Library(server.home / "tables")
    library.save("shop", load_dataset(content))
    page.goto(f"{server.url}/Data")
    choose(page, "Data set", "shop")
    return library


def type_rows(page, text):
    page.get_by_role("textbox", name="Or type them").fill(text)
    page.get_by_role("button", name="Preview").click()
    expect_idle(page)


@pytest.mark.slow
def test_an_addition_is_questioned_previewed_made_exported_and_undone(page, server):
    library = open_saved(page, server, b"user,item,rating,title\nann,0001,1,Tea\nbob,0002,5,\n")
    open_tab(page, "Add data")
    type_rows(page, "ann, tea, 4,5\nK3, 0002, 9\nK3, 0001, 2")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("9 is outside the table's scale")
    answer(page, "Leave such rows out").click()
    expect(page.get_by_text("Earlier ratings replaced: 1.")).to_contain_text("New users: 1 (K3)")
    assert len(library.open("shop").ratings) == 2
    page.get_by_role("button", name="Add these ratings").click()
    expect(page.get_by_text("Added to shop")).to_be_visible()

    open_tab(page, "Add data")
    page.get_by_text("Names and new items").click()
    upload(page, "Table of ids and names", "names.csv", "Artikel;Bezeichnung\n0002;Käse\n".encode())
    page.get_by_role("button", name="Add these names").click()
    expect(page.get_by_text("The long tail of items")).to_be_visible()
    assert library.open("shop").items["title"].tolist() == ["Tea", "Käse"]

    open_tab(page, "Add data")
    with page.expect_download() as download:
        page.get_by_role("button", name="Ratings as CSV").click()
    assert download.value.path().read_text() == "user,item,rating\nbob,0002,5\nann,0001,4.5\nK3,0001,2\n"
    for undone in "details of 1 item", "2 rating":
        page.get_by_role("button", name="Undo the latest").click()
        expect(page.get_by_text("Took back")).to_contain_text(undone)
        expect_idle(page)
    expect(page.get_by_text("no addition to undo")).to_be_visible()
    assert library.open("shop").ratings["rating"].tolist() == [1, 5]

    library.add_ratings("shop", b"user,item,rating\nzed,0001,3")  # behind this tab's back
    with page.expect_download() as download:
        page.get_by_role("button", name="Ratings as CSV").click()
    assert download.value.path().read_text().endswith("zed,0001,3\n")


@pytest.mark.slow
def test_a_log_shows_no_ratings_and_takes_nothing_once_it_is_deleted(page, server):
    rows = b"ann,x,2024-01-01\nann,x,2024-01-05\nbob,y,2024-02-01\n"
    library = open_saved(page, server, b"user,item,date\n" + rows)
    expect(page.get_by_test_id("stMetricLabel")).to_have_text(
        ["Events", "Users", "Items", "Pairs with events"]
    )
    expect(page.get_by_test_id("stPlotlyChart").filter(has=page.locator(".trace, .hm"))).to_have_count(5)
    open_tab(page, "Add data")
    type_rows(page, "cy, x")
    expect(page.get_by_text("What this will do")).to_be_visible()
    library.delete("shop")
    page.get_by_role("button", name="Add these events").click()
    expect(page.get_by_text("The table shop is gone")).to_be_visible()
    assert library.tables() == []
    page.get_by_role("button", name="Go on with films").click()
    expect(page.get_by_role("textbox", name="Or type them")).to_be_visible()

import re

import pytest
from playwright.sync_api import expect

from igpl_engine.core.dataset import Scale
from igpl_engine.data.library import Library
from tests.ui.driving import answer, choose, expect_idle, open_tab, type_in, wait_until
from tests.ui.slow_line import SlowLine

TABLE = b"a;b;c\nx;ann;8\ny;ann;-1\ny;bob;3\nx;bob;-1\nz;bob;6\nz;bob;7\n"
CLEAN_TABLE = b"user,item,rating\nann,x,4\nbob,x,2\nbob,y,5\n"
UNRATED = "-1 means unrated"


def upload(page, label, name, content):
    chooser = page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input")
    chooser.set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def bring_table(page, server, name, content):
    page.goto(f"{server.url}/Data")
    open_tab(page, "Your own table")
    upload(page, "Table of ratings", name, content)


@pytest.mark.slow
def test_an_analyst_corrects_saves_checks_and_extends_a_table(page, server):
    page.goto(f"{server.url}/Data")
    expect(page.get_by_text("1.64%")).to_be_visible()
    expect(page.get_by_test_id("stPlotlyChart").filter(has=page.locator(".trace, .hm"))).to_have_count(5)

    open_tab(page, "Your own table")
    upload(page, "Item names", "names.csv", b"item,title\nx,Kettle\n")
    upload(page, "Table of ratings", "shop.csv", TABLE)
    expect(page.get_by_text("stands apart from the others")).not_to_contain_text("--unrated")
    choose(page, "User column", "b")
    choose(page, "Item column", "a")
    answer(page, UNRATED).click()
    type_in(page, "Scale", "1 to 10")
    page.get_by_role("button", name="Save and use this table").click()
    expect(page.get_by_text("Kept 5 of 6 rows")).to_contain_text("Dropped 1: duplicate")
    expect(page.get_by_text("too sparse to tell")).to_be_visible()
    library = Library(server.home / "tables")
    saved = library.open("shop")
    assert sorted(saved.ratings.to_numpy().tolist()) == [["ann", "x", 8], ["bob", "y", 3], ["bob", "z", 7]]
    assert (saved.scale, saved.items.title[0]) == (Scale(1, 10, 1), "Kettle")

    open_tab(page, "Add data")
    page.get_by_role("textbox", name="Or type them").fill("cat, new, 9")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Add these ratings").click()
    expect(page.get_by_text("The long tail of items")).to_be_visible()
    expect(page.get_by_test_id("stMetricValue")).to_have_text(["6", "4", "3", "4", "50%", "6.75"])

    open_tab(page, "Data sets")
    page.get_by_role("button", name="Delete").last.click()
    page.get_by_role("button", name="Yes, delete it").click()
    expect(page.get_by_text("Your tables")).to_be_hidden()
    assert not library.tables()


@pytest.mark.slow
def test_an_answer_survives_typing_before_the_page_has_caught_up(page, server):
    line = SlowLine(page)
    bring_table(page, server, "shop.csv", TABLE)
    answer(page, UNRATED).wait_for()
    expect_idle(page)
    with line.unseen_run():
        answer(page, UNRATED).click()
    with line.unseen_run():
        type_in(page, "Scale", "1 to 10")
    line.catch_up()
    page.get_by_role("button", name="Save and use this table").click()
    expect(page.get_by_text("Every page now uses")).to_be_visible()
    assert len(Library(server.home / "tables").open("shop").arrays) == 5


@pytest.mark.slow
def test_an_answer_survives_a_run_that_typing_cuts_short(page, server):
    """A busy server drops a run that has not begun when the next is asked for."""
    dropped, is_busy = [], False

    def connect(line):
        far = line.connect_to_server()
        line.on_message(lambda message: dropped.append(message) if is_busy else far.send(message))

    page.route_web_socket(re.compile("stream"), connect)
    bring_table(page, server, "shop.csv", TABLE)
    answer(page, UNRATED).wait_for()
    expect_idle(page)
    is_busy = True
    answer(page, UNRATED).click()
    wait_until(page, lambda: dropped)
    is_busy = False
    type_in(page, "Scale", "1 to 10")
    expect(page.get_by_role("textbox", name="Value that means unrated")).to_have_value("-1")


@pytest.mark.slow
def test_what_is_typed_as_soon_as_a_table_is_saved_stays(page, server):
    """The charts of a large table take a while, and a person need not wait for them."""
    line = SlowLine(page, stall_after=b"Every page now uses")
    bring_table(page, server, "shop.csv", CLEAN_TABLE)
    page.get_by_role("button", name="Save and use this table").click()
    expect(page.get_by_text("Every page now uses")).to_be_visible()
    open_tab(page, "Add data")
    page.get_by_role("textbox", name="Or type them").fill("cat, new, 3")
    line.catch_up()
    expect(page.get_by_text("Add ratings from")).to_contain_text("shop")
    expect(page.get_by_role("textbox", name="Or type them")).to_have_value("cat, new, 3")


@pytest.mark.slow
def test_a_late_second_click_leaves_the_saved_table_in_use_and_its_report_on_show(page, server):
    """The click carries what the sidebar and the tabs showed before the first."""
    line = SlowLine(page)
    bring_table(page, server, "shop.csv", CLEAN_TABLE)
    save = page.get_by_role("button", name="Save and use this table")
    save.wait_for()
    expect_idle(page)
    for _ in range(2):
        with line.unseen_run():
            save.click()
    line.catch_up()
    expect(page.get_by_text("too sparse to tell")).to_be_visible()
    expect_idle(page)
    expect(page.get_by_text("Kept 3 of 3 rows")).to_be_visible()
    open_tab(page, "Add data")
    expect(page.get_by_text("Kept 3 of 3 rows")).to_be_hidden()
    expect(page.get_by_role("combobox", name="Data set")).to_have_value("shop")


@pytest.mark.slow
def test_a_guest_has_only_their_own_tables(new_page, server, proxy, bundled):
    Library(server.home / "tables").save("private", bundled)
    page = new_page(secret=None)
    page.goto(f"{proxy}/Data")
    open_tab(page, "Data sets")
    expect(page.get_by_text("films up to 2023")).to_be_visible()
    for hidden in ("private", "I have the file", "path of a file"):
        expect(page.get_by_text(hidden)).to_have_count(0)
    expect(page.locator("[class*=st-key-download]")).to_have_count(0)

    open_tab(page, "Your own table")
    upload(page, "Table of ratings", "users.csv", b"user\nann\nbob\n")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("item")
    open_tab(page, "Add data")
    upload(page, "Table of new ratings", "more.csv", b"user,item,rating\nann,1,4\n")
    page.get_by_role("button", name="Add these ratings").click()
    expect(page.get_by_text("100,005", exact=True)).to_be_visible()
    assert [table.name for table in Library(server.home / "tables").tables()] == ["private"]


@pytest.mark.slow
def test_typed_values_outlast_a_swap_and_a_double_click_adds_once(page, server):
    bring_table(page, server, "shop.csv", TABLE)
    answer(page, UNRATED).click()
    type_in(page, "Scale", "1 to 10")
    choose(page, "User column", "b")
    expect(page.get_by_text("given two roles")).to_be_visible()
    choose(page, "Item column", "a")
    expect(page.get_by_role("textbox", name="Scale")).to_have_value("1 to 10")
    page.get_by_role("button", name="Save and use this table").dblclick(delay=20)
    expect(page.get_by_text("Every page now uses shop")).to_be_visible()

    open_tab(page, "Add data")
    page.get_by_role("textbox", name="Or type them").fill("cat, new, 9")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("textbox", name="Value that means unrated")).to_have_value("-1")
    page.get_by_role("button", name="Add these ratings").dblclick(delay=20)
    expect(page.get_by_text("Added to shop")).to_be_visible()
    expect_idle(page)
    assert len(Library(server.home / "tables").additions("shop")) == 1

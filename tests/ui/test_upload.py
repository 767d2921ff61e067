from playwright.sync_api import expect

from igpl_engine.data.library import Library
from tests.ui.driving import answer, choose, expect_idle
from tests.ui.test_data_page import bring_table, upload

PLAYS = "user,item,rating\n" + "".join(f"u{n % 9},{n % 7},{n * n + 1}\n" for n in range(60))
NAMES = "Nr;Lager;Wort;Gruppe\n" + "".join(f"{n};Regal;Lied {n};Pop\n" for n in range(9))


def test_counts_are_asked_about_and_the_names_are_mapped(page, server):
    page.set_viewport_size({"width": 1400, "height": 1800})  # a scroll would close the menus
    bring_table(page, server, "plays.csv", PLAYS.encode())
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("look like counts")
    answer(page, "They are counts").click()
    expect(page.get_by_text("are read as weights")).to_be_visible()
    upload(page, "Item names", "names.csv", NAMES.encode())
    choose(page, "Names", "Wort")
    choose(page, "Categories", "Gruppe")
    page.get_by_role("button", name="Save and use this table").click()
    expect(page.get_by_text("Kept 60 of 60 rows")).to_contain_text("2 item(s) have no events")
    expect_idle(page)
    library = Library(server.home / "tables")
    saved = library.open("plays")
    library.delete("plays")
    assert (saved.has_ratings, saved.arrays.weights.max()) == (False, 59 * 59 + 1)
    assert saved.items.loc[8, ["title", "genres"]].tolist() == ["Lied 8", "Pop"]

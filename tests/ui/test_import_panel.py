from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.reading.sources import Upload
from igpl_engine.ui.recommend.imports.upload import last_batch, take_files
from tests.profiles.test_sites import EXPORT, NETFLIX
from tests.ui.driving import choose, download, expect_ratings, open_tab, press, upload

DOUBTS = b"title,rating\nKing Kong,5\nAlein,4\nStar Wars,3\nThe Batman,2"


@pytest.fixture
def panel(page, server, store):
    def open_panel():
        page.goto(server.url)
        open_tab(page, "Import")
        expect(page.get_by_text("This catalogue ends in")).to_be_visible()
        return page.locator(".st-key-importing")

    return open_panel


def click_twice(page, button, between, second):
    """The page is drawn again between the clicks. With `second` 1, they are too slow for a double click."""
    button.click()
    between()
    page.mouse.down(click_count=second)
    page.mouse.up(click_count=second)


def choose_files(page, files):
    chosen = [{"name": name, "mimeType": "text/csv", "buffer": data} for name, data in files.items()]
    page.locator("input[type=file]").set_input_files(chosen)


def test_an_upload_that_is_reported_twice_is_imported_once(bundled, tmp_path, monkeypatch):
    monkeypatch.setattr("streamlit.session_state", {})
    store = ProfileStore(tmp_path / "profiles.sqlite")
    store.create("Me")
    session = SimpleNamespace(store=store, profile_id="Me", dataset=bundled)
    for count, row in enumerate([b"Heat,4", b"Fargo,4"], 1):
        earlier = last_batch(session)
        for _ in range(2):
            take_files(session, earlier, [Upload("mine.csv", row)])
        assert len(store.imports("Me")) == count


@pytest.mark.parametrize("second", [1, 2])
def test_two_clicks_answer_one_question_and_undo_one_import(page, panel, store, bundled, second):
    for file in b"Heat,4", b"Fargo,4", DOUBTS:
        store.add_import("Me", bundled, file)
    shown = panel()
    answer = shown.get_by_role("button", name="King Kong (1933)")
    click_twice(page, answer, lambda: expect_ratings(page, 3), second)
    undo = shown.get_by_role("button", name="Undo import")
    click_twice(page, undo.nth(1), lambda: expect_ratings(page, 2), second)
    expect(shown.get_by_text("Undone.")).to_have_count(1)
    shown.get_by_role("button", name="Redo").nth(1).click()
    expect_ratings(page, 3)
    profile = store.load("Me", bundled)
    assert (profile.ratings, profile.counts()["check this"]) == ({"6": 4, "608": 4, "2366": 5}, 3)
    expect(shown.get_by_text("3 check this, 1 matched")).to_be_visible()


def test_the_second_half_of_a_double_click_presses_nothing(page, panel, store, bundled):
    store.add_import("Me", bundled, DOUBTS)
    shown = panel()
    shown.get_by_role("button", name="King Kong (1933)").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(shown, "Alien (1979)")
    expect(shown.get_by_text("3 to check")).to_be_visible()
    assert store.load("Me", bundled).ratings == {"1214": 4}


def test_questions_are_settled_in_bulk_and_asked_again(page, panel, store, bundled):
    store.add_import("Me", bundled, DOUBTS)
    shown = panel()
    press(shown, "King Kong (1933)")
    expect_ratings(page, 1)
    press(shown, "First suggestion for the rest")
    expect_ratings(page, 4)
    press(shown, "Ask those again")
    expect_ratings(page, 1)
    press(shown, "None for the rest")
    expect(shown.get_by_text("All checked.")).to_be_visible()
    assert store.load("Me", bundled).counts() == {"not found": 3, "matched": 1}


def test_a_scale_typed_after_an_upload_is_that_files_alone(page, panel, store, bundled):
    shown = panel()
    upload(page, "title,rating\nHeat,5\nFargo,3", "low.csv")
    expect(shown.get_by_text("low.csv")).to_be_visible()
    shown.get_by_placeholder("Such as 1-10").fill("1-10")
    page.keyboard.press("Enter")
    expect(shown.get_by_text("rated 1 to 10: 2 matched")).to_be_visible()
    choose_files(page, {name: EXPORT[name].encode() for name in ("ratings.csv", "watchlist.csv")})
    expect_ratings(page, 3)
    profile = store.load("Me", bundled)
    assert (profile.ratings, profile.watchlist) == ({"6": 2.5, "608": 1.5, "1214": 4}, {"2"})


def test_each_file_is_asked_about_and_a_rename_elsewhere_loses_none(page, panel, store, bundled):
    shown = panel()
    store.rename("Me", "Zoë")
    netflix = NETFLIX + "Kids,Jumanji,thumb,,2,TV,,"
    choose_files(page, {"a.txt": b"Alien", "b.txt": b"Heat", "netflix.csv": netflix.encode()})
    press(shown, "Paul")
    for name, answer in ("a.txt", "I have seen them"), ("b.txt", "I want to see them"):
        expect(shown.get_by_text(f"{name} has 1 title")).to_be_visible()
        press(shown, answer)
    expect(shown.get_by_role("button", name="Undo import")).to_be_visible()
    profile = store.load("Zoë", bundled)
    assert (len(profile.ratings), profile.seen, profile.watchlist) == (3, {"1214"}, {"6"})


def test_another_encoding_replaces_the_import(page, panel, store, bundled):
    shown = panel()
    choose_files(page, {"mine.csv": "title,rating\nAlien,5\nСталкер,4".encode("cp1251")})
    shown.get_by_placeholder("Such as cp1251").fill("cp1251")
    page.keyboard.press("Enter")
    expect(shown.locator(".st-key-import-2")).to_be_visible()
    assert store.load("Me", bundled).report["title"].tolist() == ["Alien", "Сталкер"]


def test_a_question_stays_with_its_profile_and_a_backup_is_up_to_date(page, panel, store, bundled):
    store.create("Bo")
    store.add_import("Me", bundled, b"title,rating\nHeat,4\nQwzx Vbnm,3")
    shown = panel()
    shown.get_by_text("All 2 imported rows").click()
    choose(page, "Correct a row", "Qwzx Vbnm")
    expect(shown.get_by_role("button", name="Not in this catalogue")).to_be_visible()
    expect(shown.get_by_role("button", name="Use this match")).to_have_count(0)
    upload(page, "Alien\nFargo")
    question = page.get_by_role("button", name="I have seen them")
    expect(question).to_be_visible()
    choose(page, "Profile", "Bo")
    expect(question).to_have_count(0)
    choose(page, "Profile", "Me")
    expect(question).to_be_visible()

    open_tab(page, "Your ratings")
    expect(page.get_by_role("button", name="Download as CSV")).to_be_visible()
    store.rate("Me", bundled, "1214", 5)  # as another tab would
    assert "Alien" in download(page, "Download as CSV").read_text()

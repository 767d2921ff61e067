import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from igpl_engine import IgplError
from igpl_engine.core.dataset import Scale
from igpl_engine.data.profile_database import FORMAT_VERSION
from igpl_engine.data.profile_store import ProfileStore


@pytest.fixture
def store():
    store = ProfileStore()
    store.create("me")
    return store


def test_profiles_are_named_and_apart(store, bundled, igpl_home):
    assert store.create("  Robert');  DROP TABLE-- ") == "Robert'); DROP TABLE--"
    store.rate("me", bundled, "1", 4)
    store.rename("me", "Zoë")
    assert ProfileStore().names() == ["Zoë", "Robert'); DROP TABLE--"]
    assert [store.load(name, bundled).ratings for name in store.names()] == [{"1": 4}, {}]
    store.delete("Zoë")
    store.create("Zoë")
    assert store.load("Zoë", bundled).ratings == {}
    assert ProfileStore(igpl_home / "visitor" / "profiles.sqlite").names() == []


def test_mistakes_get_a_message(store, bundled):
    store.create("you")
    for mistake, message in [
        (lambda: store.create("me"), "already"),
        (lambda: store.rename("you", "me"), "already"),
        (lambda: store.create(" "), "name"),
        (lambda: store.load("nobody", bundled), "no profile"),
        (lambda: store.rate("me", bundled, "x", 4), "no item"),
        (lambda: store.rate("me", bundled, "1", 6), "off the scale"),
        (lambda: store.rate("me", bundled, "1", float("nan")), "off the scale"),
        (lambda: store.confirm("me", bundled, 99, "1"), "no longer"),
    ]:
        with pytest.raises(IgplError, match=message):
            mistake()


def test_every_click_shows_in_the_next_load(store, bundled):
    for rating in (4, 2.5):
        store.rate("me", bundled, "1", rating)
        assert store.load("me", bundled).ratings == {"1": rating}
    store.unrate("me", bundled, "1")
    assert store.load("me", bundled).ratings == {}
    for mark, field in [("seen", "seen"), ("watchlist", "watchlist"), ("not interested", "dismissed")]:
        store.mark("me", bundled, "2", mark)
        assert getattr(store.load("me", bundled), field) == {"2"}
        store.unmark("me", bundled, "2", mark)
        assert getattr(store.load("me", bundled), field) == set()


def test_undoing_an_import_restores_what_it_replaced_and_keeps_later_edits(store, bundled):
    store.rate("me", bundled, "1", 2)
    store.add_import("me", bundled, b"1,5\n2,5\n3,5\n5,5")
    store.add_import("me", bundled, b"6,3")
    store.rate("me", bundled, "2", 1)
    store.unrate("me", bundled, "3")
    assert store.load("me", bundled).ratings == {"1": 5, "2": 1, "5": 5, "6": 3}
    assert [one.rows for one in store.imports("me")] == [1, 4]
    store.undo_import("me", store.imports("me")[1].id)
    profile = store.load("me", bundled)
    assert profile.ratings == {"1": 2, "2": 1, "6": 3}
    assert profile.report["item"].tolist() == ["6"]


def test_a_doubtful_row_counts_only_once_confirmed(store, bundled):
    report = store.add_import("me", bundled, b"Star Wars,5\nAlein,4\nMy Holiday Tapes,3").report
    assert report["status"].tolist() == ["check this", "check this", "not found"]
    assert "260" in report["candidates"][0]
    assert store.load("me", bundled).ratings == {}
    for row, item in zip(report["row"], ["260", None, "1"], strict=True):
        store.confirm("me", bundled, row, item)
    profile = store.load("me", bundled)
    assert profile.ratings == {"260": 5, "1": 3}
    assert profile.report["title"].tolist() == ["Star Wars", "Alein", "My Holiday Tapes"]
    assert profile.report["status"].tolist() == ["matched", "not found", "matched"]


def test_another_catalogue_matches_again_and_alters_nothing(store, bundled):
    items = bundled.items.assign(item=bundled.items["item"].to_numpy()[::-1])
    items.loc[1, ["title", "year"]] = "Past Lives", 2023
    newer = replace(bundled, items=items, catalogue="newer", scale=Scale(1, 5, 1))
    store.rate("me", bundled, "1", 3.5)
    assert store.add_import("me", bundled, b"Past Lives (2023),5").report["status"].tolist() == ["too new"]
    assert store.load("me", newer).ratings == {items["item"][0]: 4, items["item"][1]: 5}
    assert store.load("me", bundled).ratings == {"1": 3.5}


def test_tabs_editing_at_once_lose_nothing(store, bundled):
    items = bundled.item_ids[:40].tolist()

    def click(item):
        ProfileStore().rate("me", bundled, item, 4)
        return item in ProfileStore().load("me", bundled).ratings

    with ThreadPoolExecutor(4) as tabs:
        assert all(tabs.map(click, items))
    assert store.load("me", bundled).ratings == dict.fromkeys(items, 4)


STOP_IN_MID_IMPORT = """
import sys, igpl_engine
from igpl_engine.data import profile_database, profile_store

insert = profile_database.insert

def insert_and_wait(db, *rest):
    db.execute("PRAGMA cache_size = 1")  # so that the rows reach the file before the commit
    insert(db, *rest)
    print("written", flush=True)
    sys.stdin.read()

profile_database.insert = insert_and_wait
profile_store.ProfileStore().add_import("me", igpl_engine.load_dataset(), b"1,1\\n" * 3000)
"""


def test_a_kill_in_mid_write_leaves_the_profile_as_it_was(store, bundled):
    store.rate("me", bundled, "1", 4)
    size = store.path.stat().st_size
    command = [sys.executable, "-c", STOP_IN_MID_IMPORT]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        assert writer.stdout.readline() == "written\n"
        writer.kill()
    assert store.path.stat().st_size > size
    store.rate("me", bundled, "2", 3)
    assert store.load("me", bundled).ratings == {"1": 4, "2": 3}
    assert store.imports("me") == []


def test_a_newer_or_damaged_file_is_refused_and_left_alone(store):
    with closing(sqlite3.connect(store.path)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    with pytest.raises(IgplError, match="newer"):
        store.names()
    store.path.write_bytes(b"not a database" * 100)
    with pytest.raises(IgplError, match="cannot be used"):
        store.create("you")
    assert store.path.read_bytes() == b"not a database" * 100

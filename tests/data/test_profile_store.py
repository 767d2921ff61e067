import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pytest

from igpl_engine import IgplError, read_profile
from igpl_engine.core.dataset import Scale
from igpl_engine.data.profile_export import backup_csv
from igpl_engine.data.profile_store import ProfileGone, ProfileStore
from igpl_engine.profiles import database
from igpl_engine.profiles.database import FORMAT_VERSION
from tests.profiles.test_importing import SAMPLES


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
        (lambda: store.confirm("me", bundled, "first", "1"), "number"),
        (lambda: store.mark("me", bundled, "1", "dismissed"), "not interested"),
        (lambda: store.unmark("me", bundled, "1", ["seen"]), "no list"),
        (lambda: store.rate("me", bundled, "1", "4"), "off the scale"),
        (lambda: store.rate("me", bundled, None, 4), "no item"),
        (lambda: store.load("me", "bundled"), "data set"),
        (lambda: store.load(None, bundled), "name"),
        (lambda: store.undo_import("me", 5), "no longer"),
        (lambda: store.add_import("me", bundled, 5), "path"),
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
from igpl_engine.data import profile_store
from igpl_engine.profiles import database

insert = database.insert

def insert_and_wait(db, *rest):
    db.execute("PRAGMA cache_size = 1")  # so that the rows reach the file before the commit
    insert(db, *rest)
    print("written", flush=True)
    sys.stdin.read()

database.insert = insert_and_wait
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


def test_an_id_outlives_a_new_name_and_is_never_used_again(store, bundled):
    me = store.id_of("me")
    store.rename("me", "Zoë")
    store.create("me")
    store.rate(me, bundled, "1", 4)
    assert store.rename(me, "7") == "7"
    assert [store.load(name, bundled).ratings for name in (me, "7", "me")] == [{"1": 4}, {"1": 4}, {}]
    last = store.id_of("me")
    store.delete(last)
    store.create("me")
    with pytest.raises(ProfileGone):
        store.rate(last, bundled, "1", 4)


def test_undo_puts_back_what_was_there(store, bundled):
    store.rate("me", bundled, "608", 5)
    store.add_import("me", bundled, b"Fargo,2")
    store.undo("me", store.unrate("me", bundled, "608"))
    assert store.load("me", bundled).ratings == {"608": 2}
    [past] = store.imports("me")
    for change, rating in [(store.undo_import, 5), (store.undo_import, 5), (store.redo_import, 2)]:
        change("me", past.id)
        assert store.load("me", bundled).ratings == {"608": rating}


def test_a_click_sent_again_is_saved_once(store, bundled):
    store.rate("me", bundled, "1", 4, key="first")
    store.rate("me", bundled, "1", 2, key="second")
    store.rate("me", bundled, "1", 4, key="first")
    assert store.load("me", bundled).ratings == {"1": 2}
    store.undo("me", "second")
    store.rate("me", bundled, "1", 2, key="second")
    assert store.load("me", bundled).ratings == {"1": 4}


def test_an_older_export_leaves_later_changes_and_says_so(store, bundled):
    store.rate("me", bundled, "608", 5)
    added = store.add_import("me", bundled, b"title,rating,date\nFargo,2,2020-01-01\nAlien,4,2020-01-01")
    assert store.load("me", bundled).ratings == {"608": 5, "1214": 4}
    assert "For 1 of them" in added.summary()


def test_a_correction_holds_for_the_next_import(store, bundled):
    [row] = store.add_import("me", bundled, SAMPLES / "reimport.csv").report["row"]
    store.confirm("me", bundled, row, "608")
    store.add_import("me", bundled, SAMPLES / "reimport.csv")
    assert store.load("me", bundled).ratings == {"608": 4}
    assert [one.file for one in store.imports("me")] == ["reimport.csv"] * 2
    assert store.imports("me")[0].time == pytest.approx(time.time(), abs=600)


def test_namesakes_are_answered_apart_and_the_summary_follows(store, bundled):
    added = store.add_import("me", bundled, SAMPLES / "same-name-same-year.csv")
    store.confirm_all("me", bundled, dict(zip(added.report["row"], ["1653", None], strict=True)))
    assert store.load("me", bundled).ratings == {"1653": 5}
    now = store.load_import("me", bundled, store.imports("me")[0].id)
    assert now.summary() == "Letterboxd, rated 0.5 to 5: 1 matched, 1 not found."


@pytest.mark.parametrize(
    "file", [b"Star Wars,4", b"item,rating\n6,4", b"const,title,your rating\ntt0113277,Heat,8"]
)
@pytest.mark.parametrize("first", [None, "260"])
def test_not_in_this_catalogue_holds_for_any_row(store, named, file, first):
    dataset = named("ml-latest-small")
    [row] = store.add_import("me", dataset, file).report["row"]
    for answer in first, None:
        store.confirm("me", dataset, row, answer)
    profile = store.load("me", dataset)
    assert (profile.ratings, profile.counts()) == ({}, {"not found": 1})
    assert read_profile(backup_csv(profile, dataset).encode(), dataset).counts() == {"not found": 1}
    store.confirm("me", dataset, row, "1")
    assert store.load("me", dataset).ratings == {"1": 4}


def grown(dataset, *films):
    more = pd.DataFrame(films, columns=["item", "title", "year", "imdb_id"]).assign(genres="")
    return replace(dataset, items=pd.concat([dataset.items, more], ignore_index=True))


def test_a_profile_follows_a_growing_catalogue(store, bundled):
    added = store.add_import("me", bundled, b"title,year,rating\nHeat,1996,2\nPast Lives,2023,5")
    store.confirm("me", bundled, added.report["row"][0], None)
    assert store.load("me", bundled).too_new == 1
    with_imdb = grown(bundled, ("tt13238346", "Past Lives", 2023, "tt13238346"))
    store.mark("me", with_imdb, "tt13238346", "not interested")
    assert store.load("me", with_imdb).ratings == {"tt13238346": 5}
    later = grown(bundled, ("900000", "Renamed", 2023, "tt13238346"), ("900001", "Heat", 1996, "tt0000001"))
    profile = store.load("me", later)
    assert (profile.ratings["900001"], profile.dismissed, profile.too_new) == (2, {"900000"}, 0)


def test_a_scale_changes_one_import_only(store, bundled):
    for file in b"1,4\n2,8/10\n5,4", b"3,4":
        store.add_import("me", bundled, file)
    first = store.imports("me")[1].id
    with pytest.raises(IgplError, match="off that scale"):
        store.rescale_import("me", first, "1-3")
    store.rescale_import("me", first, "0-8")
    assert store.load("me", bundled).ratings == {"1": 3, "2": 4, "5": 3, "3": 4}


def test_a_backup_made_on_a_table_with_no_ratings_keeps_them(store, bundled):
    clicks = bundled.with_split(replace(bundled.arrays, values=bundled.arrays.values * float("nan")))
    store.rate("me", bundled, "1", 4)
    profile = store.load("me", clicks)
    assert (profile.ratings, profile.seen) == ({}, {"1"})
    assert read_profile(backup_csv(profile, clicks).encode(), bundled).ratings == {"1": 4}
    with pytest.raises(IgplError, match="no ratings"):
        store.rate("me", clicks, "1", 4)


def test_version_1_keeps_its_answers(bundled, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as db:
        db.executescript(
            f"""{database._STEPS[0]}; PRAGMA user_version = 1;
            INSERT INTO profiles (name) VALUES ('me');
            INSERT INTO imports VALUES (1, 1, 'Your own list', 2, 0);
            INSERT INTO entries VALUES
            (1, 1, 1, 'rated', 'Heat', 4, 0.5, 5, 0, 'Heat', 1996, '', '', '', '', '', 'bundled'),
            (2, 1, 1, 'rated', 'Alein', 3, 0.5, 5, 0, 'Alien', 1979, '', '', '1214', 'movielens', '', '');"""
        )
    store = ProfileStore(tmp_path / "old.sqlite")
    for dataset in bundled, replace(bundled, name="films"):
        summary = store.load_import("me", dataset, 1).summary()
        assert summary == "Your own list, rated 0.5 to 5: 1 not found, 1 matched."
    store.confirm("me", dataset, 1, None)
    store.confirm("me", dataset, 2, None)
    assert store.load("me", dataset).ratings == {}

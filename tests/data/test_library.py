import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from benchmarks.generated import generate, write_movielens
from igpl_engine import IgplError, load_dataset
from igpl_engine.data.library import Library, usable_name
from igpl_engine.data.saved_tables import revisions
from igpl_engine.reading.tables import cache
from tests.builders import table_of

TABLE = b"user,item,rating\na,x,1\nb,y,5\n"


def assert_same(one, other):
    assert_frame_equal(one.events, other.events)
    assert_frame_equal(one.items, other.items)
    for name in (
        "name",
        "scale",
        "catalogue",
        "is_films",
        "report",
        "fingerprint",
        "reading",
        "times_are_order",
    ):
        assert getattr(one, name) == getattr(other, name)


@pytest.fixture
def entries(monkeypatch, igpl_home):
    monkeypatch.setattr(cache, "FEWEST_RATINGS", 2)
    return lambda: list((igpl_home / "cache" / "tables").iterdir())


def test_a_large_table_is_parsed_once(tmp_path, entries, monkeypatch):
    generated = generate(20_000)
    write_movielens(generated, tmp_path / "ml")
    first = load_dataset(tmp_path / "ml")
    assert_frame_equal(first.ratings, generated.ratings)
    assert_frame_equal(first.items, generated.items)
    monkeypatch.setattr(cache, "load_table", None)
    assert_same(load_dataset(tmp_path / "ml"), first)


def test_small_tables_are_not_cached(tmp_path, igpl_home):
    (tmp_path / "t.csv").write_bytes(TABLE)
    load_dataset(tmp_path / "t.csv")
    assert not igpl_home.exists()


def test_the_cache_is_never_stale(tmp_path, entries):
    path, names = tmp_path / "t.csv", tmp_path / "names.csv"
    path.write_bytes(TABLE)
    load_dataset(path)
    before = path.stat()
    path.write_bytes(TABLE.replace(b"5", b"4"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load_dataset(path).scale.high == 4
    assert load_dataset(path, scale=(0, 9)).scale.high == 9
    for title in "One", "Other":
        names.write_text(f"x,{title}")
        assert load_dataset(path, item_names=names).items["title"][0] == title


def test_the_cache_is_bounded_and_heals(tmp_path, entries, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    path = tmp_path / "t.csv"
    path.write_bytes(TABLE)
    load_dataset(path, unrated=0)
    first = load_dataset(path)
    [entry] = entries()
    expected = first.ratings.copy()
    damaged = (entry / "train-users.npy").read_bytes()[:-1] + b"\x7f"
    (entry / "train-users.npy").unlink()
    (entry / "train-users.npy").write_bytes(damaged)
    assert_frame_equal(load_dataset(path).ratings, expected)
    assert (entry / "train-users.npy").read_bytes() != damaged


def test_save_list_open_add_delete():
    library = Library()
    saved = library.save("My shop", load_dataset(TABLE))
    assert_same(load_dataset("my SHOP"), saved)
    [before] = library.tables()
    library.add_ratings("My shop", b"c,z,3")
    [after] = Library().tables()
    assert (after.name, after.ratings, after.users, after.items) == ("My shop", 3, 3, 3)
    assert after.revision != before.revision
    assert load_dataset("My shop").catalogue == saved.catalogue
    library.delete("My shop")
    with pytest.raises(IgplError, match="no saved table"):
        library.open("My shop")


def test_ratings_on_top_of_a_built_in_set(bundled):
    library = Library()
    with pytest.raises(IgplError, match="Save it under a name"):
        library.add_ratings("bundled", b"ann,1,5")
    library.save("mine", bundled.hold_out(0.1, seed=0))
    library.add_ratings("mine", b"ann,1,5")
    mine = load_dataset("mine")
    assert (len(mine.ratings), len(mine.test), mine.catalogue) == (90_005, 10_000, "movielens")


def test_nothing_is_overwritten_and_roots_are_apart(tmp_path):
    library, table = Library(tmp_path / "one"), load_dataset(TABLE)
    library.save("shop", table)
    for name in "SHOP", "bundled", "../two/shop", "", ".", "a/b", "x" * 51:
        with pytest.raises(IgplError):
            library.save(name, table)
        assert library.save(usable_name(name), table, overwrite=True).name in library
    assert Library(tmp_path / "two").tables() == Library().tables() == []


def test_simultaneous_additions_are_all_kept():
    Library().save("shop", load_dataset(TABLE))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: Library().add_ratings("shop", f"u{n},x,3".encode()), range(6)))
    assert len(load_dataset("shop").ratings) == 8


def test_a_failed_write_leaves_the_table_as_it_was(monkeypatch):
    saved = Library().save("shop", load_dataset(TABLE))

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(IgplError, match="No space left"):
        Library().add_ratings("shop", b"c,z,3")
    assert_same(load_dataset("shop"), saved)


def test_a_newer_format_is_refused(igpl_home):
    Library().save("shop", load_dataset(TABLE))
    [path] = igpl_home.rglob("dataset.json")
    path.write_text(json.dumps({"version": 99}))
    with pytest.raises(IgplError, match="newer version"):
        load_dataset("shop")
    assert "newer version" in Library().tables()[0].problem


def test_everything_about_a_log_is_kept():
    log = table_of([("a", "x", None, 1), ("a", "x", None, 2)], times_are_order=True, reading={"unrated": 0})
    items = table_of([("a", "x", 1, 0), ("a", "unsold", 1, 0)]).items.assign(brand=["Acme|Bo", ""])
    log = replace(log, items=items, arrays=replace(log.arrays, weights=np.float32([2, 0.5])))
    saved = Library().save("log", log)
    assert_same(load_dataset("log"), saved)
    assert not load_dataset("log").has_ratings and Library().tables()[0].row_noun == "event"


def test_any_changed_or_missing_byte_is_noticed(igpl_home):
    saved = Library().save("shop", load_dataset(TABLE))
    rng = np.random.default_rng(0)
    for path in igpl_home.glob("tables/*/*/*"):
        whole = path.read_bytes()
        for at in rng.integers(len(whole), size=200 if path.suffix == ".json" else 20):
            for content in whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :], whole[:at]:
                path.write_bytes(content)
                try:
                    assert_same(load_dataset("shop"), saved)
                except IgplError as error:
                    assert "damaged" in error.message or "newer version" in error.message
        path.write_bytes(whole)
    assert_same(load_dataset("shop"), saved)


def test_a_damaged_table_can_be_undone_replaced_or_deleted(igpl_home):
    library = Library()
    library.save("shop", load_dataset(TABLE))
    library.add_ratings("shop", b"c,z,3")
    max(igpl_home.rglob("train-items.npy")).unlink()
    library.undo("shop")
    assert len(library.open("shop").ratings) == 2
    for mend in lambda: library.save("shop", load_dataset(TABLE), True), lambda: library.delete("shop"):
        next(igpl_home.rglob("dataset.json")).write_text("{")
        assert "damaged" in library.tables()[0].problem
        mend()
    assert [path.name for path in library.root.iterdir()] == [".lock"]


@pytest.mark.parametrize(("refused", "is_gone"), [("replace", False), ("unlink", True)])
def test_deletion_is_whole_or_nothing(monkeypatch, refused, is_gone):
    def in_use(*_, **__):
        raise PermissionError(13, "It is being used by another process")

    library = Library()
    saved = library.save("shop", load_dataset(TABLE))
    with monkeypatch.context() as windows:
        windows.setattr(os, refused, in_use)
        if is_gone:
            library.delete("shop")
        else:
            with pytest.raises(IgplError, match="as it was"):
                library.delete("shop")
    if not is_gone:
        assert_same(library.open("shop"), saved)
        return
    with pytest.raises(IgplError, match="gone"):
        library.add_ratings("shop", b"c,z,3")
    library.save("shop", saved)
    assert sorted(path.name for path in library.root.iterdir()) == [".lock", "table-shop"]


READER = """
import os, sys
from igpl_engine.data.library import Library
library = Library(".")
os.chdir(sys.argv[1])
Library(sys.argv[2]).open("shop")  # while it may still import anything
if os.getuid() == 0:  # who may write anywhere
    os.setuid(65534)
print(library.tables()[0].ratings, len(library.open("shop").ratings))
try:
    library.delete("shop")
except Exception as error:
    print(repr(error))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_table_is_read_in_a_read_only_home():
    with TemporaryDirectory() as folder:  # pytest's own is closed to other users
        for root in "read-only", "spare":
            library = Library(Path(folder, root))
            library.save("shop", load_dataset(TABLE))
            with library.feed("shop") as feed:
                feed.append([{"user": "c", "item": "x", "rating": 2}])
        for path in (Path(folder), *Path(folder).rglob("*")):
            path.chmod(0o555 if "spare" not in path.parts else 0o777)
        command = [sys.executable, "-c", READER, Path(folder, "read-only"), Path(folder, "spare")]
        sizes, refusal = subprocess.check_output(command, text=True).splitlines()
    assert sizes == "3 3"
    assert refusal.startswith("IgplError")


def test_undo_is_bounded_and_never_takes_the_wrong_addition(monkeypatch):
    monkeypatch.setattr(revisions, "MOST_UNDOS", 2)
    library = Library()
    library.save("shop", load_dataset(TABLE))
    for user in "cde":
        library.add_ratings("shop", f"{user},x,3".encode())
    latest, _ = library.additions("shop")
    assert len(list(library.root.glob("*/0*"))) == 3
    assert library.undo("shop", latest.id) == latest
    with pytest.raises(IgplError, match="undone already"):
        library.undo("shop", latest.id)
    library.undo("shop")
    with pytest.raises(IgplError, match="no addition left"):
        library.undo("shop")
    assert list(library.open("shop").user_ids) == ["a", "b", "c"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_an_export_loads_back(tmp_path, suffix):
    rows = b'user,item,rating,time,title\n=a,007,1.5,1700000000,"Tea, green"\nb,7,5,,@jam\n'
    saved, library = Library().save("shop", load_dataset(rows)), Library()
    events, items = tmp_path / f"events{suffix}", tmp_path / f"items{suffix}"
    library.export("shop", events)
    library.export("shop", items, items=True)
    loaded = load_dataset(events, item_names=items)
    assert_frame_equal(loaded.events, saved.events)
    assert_frame_equal(loaded.items, saved.items)
    with pytest.raises(IgplError, match="exists"):
        library.export("shop", events)


@pytest.mark.parametrize(
    "content",
    [
        b"user,item,date,event\na,x,2024-01-01,view\na,x,2024-01-02,purchase\nb,y,2024-01-02,view\n",
        b"user,item,position\na,x,1\na,y,2\na,x,3\nb,y,1\n",
        b"user,item,rating\na,x,1\na,y,\nb,y,5\n",
    ],
)
def test_logs_and_mixed_tables_load_back_too(tmp_path, content):
    saved = Library().save("shop", load_dataset(content))
    Library().export("shop", tmp_path / "rows.csv")
    assert load_dataset(tmp_path / "rows.csv").fingerprint == saved.fingerprint

import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from benchmarks.generated import generate, write_movielens
from igpl_engine import IgplError, load_dataset
from igpl_engine.data.library import Library, usable_name
from igpl_engine.datasets import cache

TABLE = b"user,item,rating\na,x,1\nb,y,5\n"


def assert_same(one, other):
    assert_frame_equal(one.ratings, other.ratings)
    assert_frame_equal(one.items, other.items)
    for name in "name", "scale", "catalogue", "is_films", "report", "fingerprint":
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
    (entry / "train-values.npy").write_bytes(b"")
    assert_same(load_dataset(path), first)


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
    path.write_text(json.dumps({"version": 2}))
    with pytest.raises(IgplError, match="newer version"):
        load_dataset("shop")
    assert "newer version" in Library().tables()[0].problem

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from igpl_engine import IgplError, load_dataset
from igpl_engine.data.library import Library
from igpl_engine.data.saved_tables.journal import read_batches
from igpl_engine.reading.tables import cache
from tests.builders import table_of

EVENT = {"user": "cy", "item": "tea", "rating": 4}


@pytest.fixture
def library():
    library = Library()
    library.save("shop", table_of([("ann", "tea", 5, 100), ("bob", "jam", 1, 200)]))
    return library


@pytest.fixture
def feed(library):
    with library.feed("shop") as feed:
        yield feed


def test_everyone_sees_a_batch_at_once(library, feed):
    before = library.revision("shop")
    dated = {"user": 7, "item": " figs ", "timestamp": "2024-01-02T00:00:00", "weight": 3}
    feed.append([EVENT, dated], [{"item": "pie", "title": "Pie", "attributes": {"brand": ["A", "B"]}}])
    feed.append(items=[{"item": "tea", "year": 1999}, {"item": "pie", "genres": "Food"}])
    shop = load_dataset("shop")
    now = pytest.approx(time.time(), abs=60)
    assert shop.events.fillna(0).values[2:].tolist() == [
        ["cy", "tea", 4, now, 1],
        ["7", "figs", 0, 1704153600, 3],
    ]
    assert shop.items.fillna(0).values.tolist() == [
        ["tea", "tea", 1999, "", ""],
        ["jam", "jam", 0, "", ""],
        ["pie", "Pie", 0, "Food", "A|B"],
        ["figs", "figs", 0, "", ""],
    ]
    [listed] = library.tables()
    assert (listed.ratings, listed.users, listed.items) == (4, 4, 4)
    assert before != listed.revision == library.fold("shop").revision == library.revision("shop")
    assert library.snapshot("shop").pending == 0
    assert library.open("shop").events.equals(shop.events) and library.open("shop").items.equals(shop.items)


def test_a_retried_batch_counts_once_even_after_a_fold_and_a_restart(library):
    library.save("log", table_of([("ann", "tea", None, 100)]))
    click = [{"user": "ann", "item": "tea"}]
    for attempt in range(3):
        with library.feed("log") as feed:
            receipt = feed.append(click, key="order 1")
            with pytest.raises(IgplError, match="different batch"):
                feed.append(click * 2, key="order 1")
            with pytest.raises(IgplError, match="has no ratings"):
                feed.append([EVENT])
        assert (receipt.batch, receipt.is_new) == (1, attempt == 0)
        assert len(library.fold("log").dataset.events) == 2


@pytest.mark.parametrize(
    "wrong",
    [
        {"rating": 9},
        {"rating": float("nan")},
        {"user": " "},
        {"user": "\ud800"},
        {"item": None},
        {"weight": 0},
        {"timestamp": 10**30},
        {"colour": 1},
    ],
    ids=ascii,
)
def test_one_bad_event_refuses_its_batch_and_is_named(library, feed, wrong):
    with pytest.raises(IgplError, match=rf"events\[1\]\.{next(iter(wrong))}"):
        feed.append([EVENT, EVENT | wrong])
    assert library.snapshot("shop").batch == 0


def test_attributes_cannot_multiply_without_end(library, feed):
    with pytest.raises(IgplError, match="50 kinds"):
        for number in range(60):
            feed.append(items=[{"item": "tea", "attributes": {f"a{number}": "x"}}])
    assert library.open("shop").items.shape == (2, 50)


def test_a_feed_follows_the_name(library, feed):
    feed.append([EVENT], [{"item": "bare"}], key="first")
    assert library.open("shop").items["title"].tolist() == ["tea", "jam", "bare"]
    other = table_of([("dee", "pie", 2, None)])
    with pytest.raises(IgplError, match="would discard 1 posted"):
        library.save("shop", other, overwrite=True)
    library.save("shop", other, overwrite=True, discard=True)
    assert feed.append([EVENT], key="first").is_new
    assert list(library.open("shop").user_ids) == ["dee", "cy"]
    library.delete("shop")
    with pytest.raises(IgplError, match="gone"):
        feed.append([EVENT])
    assert library.tables() == []


def test_a_changed_byte_in_the_journal_gives_all_of_it_or_an_error(library):
    with library.feed("shop") as feed:
        for user in "xyz":
            feed.append([EVENT | {"user": user}], key=user)
    [journal] = library.root.rglob("journal-*")
    whole, batches, refused = journal.read_bytes(), read_batches(journal, 0), 0
    for at in [at for at, byte in enumerate(whole) if byte][::2]:
        journal.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            assert read_batches(journal, 0) == batches
        except IgplError:
            refused += 1
    assert len(batches) == 3 and refused > 100


def test_readers_never_miss_a_batch_while_others_append_and_fold(library, feed):
    def work(number):
        user = f"u{number}"
        feed.append([EVENT | {"user": user}])
        return user in (library.fold if number % 3 else library.snapshot)("shop").dataset.user_ids

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(24)))
    assert len(library.open("shop").ratings) == 26


WRITER = """
import itertools, sys
from igpl_engine.data.library import Library
library = Library()
feed = library.feed("shop")
for number in itertools.count():
    user = f"{sys.argv[1]}{number}"
    feed.append([{"user": user, "item": item} for item in ("tea", "jam")])
    print(user, flush=True)
    if number % 20 == 19:
        library.fold("shop")
"""


@pytest.mark.slow
def test_no_acknowledged_batch_is_lost_when_writers_are_killed(library):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, name], stdout=subprocess.PIPE, text=True)
        for name in "pq"
    ]
    acknowledged = []
    for writer in writers:
        with writer:
            acknowledged += [writer.stdout.readline().strip() for _ in range(60)]
            writer.kill()
            acknowledged += writer.stdout.read().split()
    counts = library.fold("shop").dataset.events["user"].value_counts().drop(["ann", "bob"])
    assert set(acknowledged) <= set(counts.index) and set(counts) == {2}


def test_a_forgotten_user_is_nowhere_on_the_disk(igpl_home, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FEWEST_RATINGS", 1)
    monkeypatch.setattr("pandas.DataFrame.to_parquet", unpacked_parquet)
    (tmp_path / "t.csv").write_text("user,item,rating\nann,tea,1\nZebedee,tea,5\nbob,jam,4\n")
    library = Library()
    first = library.save("shop", load_dataset(tmp_path / "t.csv"))
    other = library.save("other", table_of([("ann", "tea", 5, None)]))
    (signals := igpl_home / "cache" / "signals").mkdir()
    twin = library.save("twin", other.relabelled(catalogue=first.catalogue))
    spared = {f"{table.owner}-{table.content_hash}" for table in (other, twin)}
    for name in spared:
        (signals / name).write_text("ann")
    for owner in (first.owner, load_dataset(tmp_path / "t.csv").owner):
        (signals / f"{owner}-{first.content_hash}").write_text("Zebedee")
    (signals / f"{first.fingerprint}-of-an-earlier-version").write_text("Zebedee")
    with library.feed("shop") as feed:
        for number in range(30):
            feed.append([{"user": "Zebedee", "item": f"i{number}"}, EVENT], key=f"Zebedee {number}")
            if number == 10:
                library.add_ratings("shop", b"user,item,rating\nZebedee,jam,2")

        def traces():
            files = [path for path in igpl_home.rglob("*") if path.is_file()]
            return {path.parts[-3] for path in files if b"Zebedee" in path.read_bytes()}

        assert traces() == {"cache", "tables", "table-shop"}
        assert library.forget_user("shop", "Zebedee") == 32
        assert traces() == set()
        assert not feed.append([{"user": "Zebedee", "item": "i0"}, EVENT], key="Zebedee 0").is_new
        feed.append([EVENT | {"user": "dee"}])
    assert library.open("shop").ratings["user"].tolist() == ["ann", "bob", "cy", "dee"]
    assert library.forget_user("shop", "Zebedee") == 0
    assert {path.name for path in signals.iterdir()} == spared
    library.undo("shop")
    assert library.open("shop").ratings["user"].tolist() == ["ann", "bob", "cy", "dee"]


def unpacked_parquet(frame, path):
    """So that a search of the bytes finds an id."""
    pq.write_table(pa.Table.from_pandas(frame), path, compression=None)

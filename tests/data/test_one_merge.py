"""Events give the same table whichever way they reach it, and whatever reaches it twice counts once."""

import errno
import random
import time

import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.core import storage
from igpl_engine.data.library import Library, TracesRemain
from igpl_engine.data.saved_tables.catalogue import load_catalogue
from igpl_engine.data.saved_tables.journal import Journal
from igpl_engine.recommend.people import find_person

START, HOUR = 1_600_000_000, 3600
KINDS = ["view", "cart", "purchase", "purchase", "refund", "impression"]


@pytest.fixture
def library():
    return Library()


def frame(rows):
    return pd.DataFrame(rows).rename(columns={"weight": "quantity"})


def saved(library, name, rows):
    return library.save(name, igpl.load_dataset(frame(rows)))


def post(library, name, *batches):
    with library.feed(name) as feed:
        for batch in batches:
            feed.append(batch)


def content(dataset):
    events = dataset.events
    events = events.astype(object).where(events.notna(), 0)
    return sorted(events.to_dict("records"), key=repr)


def sale(user, item, when=None, **more):
    return {"user": user, "item": item, "timestamp": when, **more}


def random_rows(rng, count, is_rated, is_dated, is_weighed):
    rows = []
    for number in range(count):
        row = {"user": f"u{rng.randrange(4)}", "item": f"i{rng.randrange(4)}"}
        if is_dated:
            row["timestamp"] = START + HOUR * rng.randrange(40)
        if is_rated:
            row["rating"] = rng.choice([1, 2, 4, 5, None]) if number > 1 else 1 + 4 * number
        if is_weighed:
            row["event"] = "view" if number < 2 else rng.choice(KINDS[:4] if is_rated else KINDS)
            row["weight"] = rng.randint(1, 3)
        if is_weighed and is_dated:
            row["basket"] = f"order {row['user']} {row['timestamp']}"
        rows.append(row)
    return rows


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_weighed", [True, False])
@pytest.mark.parametrize("is_dated", [True, False])
@pytest.mark.parametrize("is_rated", [True, False])
def test_loading_together_adding_and_posting_agree(library, is_rated, is_dated, is_weighed, seed):
    rng = random.Random(seed)
    rows = random_rows(rng, 50, is_rated, is_dated, is_weighed)
    if is_dated:  # an event with the pair and the second of an earlier file's is that very event
        rows = list({(row["user"], row["item"], row["timestamp"]): row for row in reversed(rows)}.values())
        rows.reverse()
    first, second = rows[:25], rows[25:]
    together = content(igpl.load_dataset(frame(rows)))
    before = saved(library, "added", first)
    library.save("posted", before)
    assert content(library.add_ratings("added", frame(second))) == together
    post(library, "posted", second[:9])
    library.fold("posted")
    post(library, "posted", second[9:15], second[15:])
    assert content(library.open("posted")) == together
    if is_dated and not is_rated:
        assert content(library.add_ratings("posted", frame(rows[10:40]))) == together
    if is_dated and len(before.items) == 4:
        fresh = [{key: row[key] for key in row.keys() - {"user"}} for row in second if row["user"] == "u0"]
        now = find_person(before, igpl.Activity("u0", fresh)).history
        later = find_person(library.open("posted"), "u0").history
        assert [str(part) for part in (*now[:2], now.times)] == [str(p) for p in (*later[:2], later.times)]


def test_a_return_in_a_later_file_cancels_once_and_from_its_own_basket(library):
    bought = [sale("ann", "tea", START + day * 24 * HOUR, weight=2, basket=f"o{day}") for day in range(3)]
    saved(library, "shop", [*bought, sale("bob", "jam", START, weight=1, basket="o9")])
    back = frame([sale("ann", "tea", START + 99 * HOUR, weight=-3, basket="o0")])
    for file in (back, back, frame(bought)):
        events = library.add_ratings("shop", file).events.query("user == 'ann'")
        assert events[["timestamp", "weight"]].values.tolist() == [
            [START + 24 * HOUR, 2],
            [START + 48 * HOUR, 1],
        ]


def test_a_refund_takes_one_purchase_from_a_log_that_has_no_kinds(library):
    saved(library, "shop", [sale("ann", "tea", START + day) for day in range(7)])
    post(library, "shop", [sale("ann", "tea", kind="refund")], [sale("bob", "tea", event="purchase")])
    library.add_ratings("shop", frame([sale("ann", "tea", START + 99, event="refund")]))
    assert library.open("shop").events.groupby("user")["weight"].sum().to_dict() == {"ann": 5, "bob": 1}


def test_an_export_survives_with_its_baskets(library, tmp_path):
    saved(library, "shop", [sale("ann", item, START, basket="o1") for item in ("tea", "jam")])
    post(library, "shop", [sale("ann", "pie", basket="o1"), sale("bob", "tea", basket=7), sale("bob", "jam")])
    for name in ("rows.csv", "rows.parquet"):
        library.export("shop", tmp_path / name)
        baskets = igpl.load_dataset(tmp_path / name).arrays.baskets
        assert baskets.tolist() == library.open("shop").arrays.baskets.tolist()
        assert pd.factorize(baskets)[0].tolist() == [0, 0, 0, 1, 2] and baskets[-1] == 0


@pytest.mark.parametrize("is_folded", [True, False])
@pytest.mark.parametrize("is_dated", [True, False])
def test_a_rating_dated_ahead_gives_way_to_the_next(library, is_folded, is_dated):
    now = int(time.time())
    saved(library, "t", [sale("bob", "tea", START, rating=1), sale("bob", "jam", START, rating=5)])
    post(library, "t", [sale("ann", "tea", now + HOUR, rating=5)])
    table = library.fold("t").dataset if is_folded else library.open("t")
    later = {"item": "tea", "timestamp": now if is_dated else None, "rating": 2}
    post(library, "t", [later | {"user": "ann"}])
    assert library.open("t").ratings.query("user == 'ann'")["rating"].tolist() == [2]
    assert find_person(table, igpl.Activity("ann", [later])).history.ratings.tolist() == [2]


def test_an_order_posted_with_no_time_counts_once_when_an_export_has_it(library):
    now = int(time.time())
    saved(library, "shop", [sale("ann", "tea", START, basket="o0")])
    post(
        library,
        "shop",
        [sale("ann", "tea"), sale("ann", "jam", basket="o1"), sale("bob", "tea", basket="o2")],
    )
    export = [
        sale("ann", "tea", now - 9 * 24 * HOUR, basket="earlier"),
        sale("ann", "tea", now - 2 * HOUR, basket="o1"),
        sale("ann", "jam", now - 3 * 24 * HOUR, basket="o1"),
        sale("bob", "tea", now - 60, basket="another"),
    ]
    for _ in range(2):
        events = library.add_ratings("shop", frame(export)).events
        assert events.groupby(["user", "item"]).size().tolist() == [1, 3, 2]


def test_an_export_brings_back_neither_a_deleted_user_nor_a_deleted_item(library):
    rows = [sale(user, item, START) for user in ("ann", "bob") for item in ("tea", "jam")]
    saved(library, "shop", rows)
    library.forget_user("shop", "ann")
    library.delete_items("shop", ["jam"])
    post(library, "shop", [sale("cy", "jam")])
    table = library.add_ratings("shop", frame(rows))
    assert (list(table.user_ids), list(table.item_ids)) == (["bob"], ["tea"])
    assert "Dropped 3: its user or item was deleted." in table.report.lines()
    library.add_items("shop", pd.DataFrame({"item": ["jam"], "title": ["Jam"]}))
    table = library.add_ratings("shop", frame([rows[0], sale("ann", "jam", int(time.time()) + 9)]))
    assert table.events[["user", "item"]].values.tolist() == [["bob", "tea"], ["ann", "jam"]]


def test_hiding_is_a_fact_of_the_table_that_no_undo_or_fold_changes(library):
    saved(library, "shop", [sale("ann", item, START) for item in ("tea", "jam", "pie")])
    library.add_ratings("shop", frame([sale("bob", "tea", START)]))
    library.hide_items("shop", ["tea", "jam", "pie"])
    library.fold("shop")
    library.hide_items("shop", "jam", hidden=False)
    library.delete_items("shop", ["pie"])
    with library.feed("shop") as feed:
        feed.append(items=[{"item": "pie", "attributes": {"price": 2.5}}, {"item": "kite", "hidden": True}])
    library.undo("shop")
    table = library.open("shop")
    assert (table.hidden, list(table.item_ids)) == ({"tea", "kite"}, ["jam", "tea", "pie"])
    assert table.events["item"].tolist() == ["tea", "jam"] and table.items["price"].max() == 2.5
    with pytest.raises(igpl.IgplError, match="no item 'taa'"):
        library.hide_items("shop", ["taa"])


def test_posted_numbers_compare_with_those_of_the_file(library):
    names = pd.DataFrame({"item": ["tea", "jam"], "price": [1.5, 30], "brand": ["Acme", "Zed"]})
    library.save("shop", load_catalogue(names))
    with library.feed("shop") as feed:
        feed.append(items=[{"item": "pie", "attributes": {"price": 4, "brand": 7}}])
        feed.append(items=[{"item": "tea", "attributes": {"price": "2.25"}}])
        with pytest.raises(igpl.IgplError, match=r"items\[0\].attributes.price"):
            feed.append(items=[{"item": "tea", "attributes": {"price": "cheap"}}])
        with pytest.raises(igpl.IgplError, match="no ratings"):
            feed.append([sale("ann", "tea", rating=3)])
    items = library.open("shop").items
    assert (items["price"].tolist(), items["brand"].tolist()) == ([2.25, 30, 4], ["Acme", "Zed", "7"])


def test_a_deletion_on_a_full_disk_either_has_not_happened_or_says_that_it_has(library, monkeypatch):
    saved(library, "shop", [sale("ann", "tea", START), sale("bob", "tea", START)])
    library.add_ratings("shop", frame([sale("cy", "tea", START)]))
    post(library, "shop", [sale("ann", "jam")])
    files = sorted(library.root.glob("*/0*"))

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def full_after_one_copy(description, checksum=storage._checksum):
        is_writing = description["lineage"] and description["deleted_users"]
        return full() if is_writing else checksum(description)

    with monkeypatch.context() as patch, pytest.raises(igpl.IgplError, match="No space"):
        patch.setattr(storage, "_checksum", full_after_one_copy)
        library.forget_user("shop", "ann")
    assert sorted(library.root.glob("*/0*")) == files and "ann" in library.open("shop").user_ids
    monkeypatch.setattr(Journal, "scrub", full)
    with pytest.raises(TracesRemain) as raised:
        library.forget_user("shop", "ann")
    library.undo("shop")
    assert raised.value.rows == 2 and list(library.open("shop").user_ids) == ["bob"]

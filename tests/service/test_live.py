import gc
import weakref
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.data.saved_tables.catalogue import load_catalogue
from igpl_engine.data.saved_tables.journal import Journal
from igpl_engine.recommend.people import find_person
from igpl_engine.service import generation, live, retries
from tests.builders import table_of
from tests.service.shops import LAST_DAY, purchases, ratings, wait_until


def rows_of(user, table="shop"):
    events = Library().open(table).events
    return events[events["user"] == user]


def history_of(shop, user):
    recommender, who = shop.live.view(user)
    history = find_person(recommender.dataset, who).history
    weights = np.ones(len(history.items)) if history.weights is None else history.weights
    items = recommender.dataset.item_ids[history.items]
    return sorted(zip(items, np.nan_to_num(history.ratings), weights, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("user", ["u0", "newcomer"])
def test_an_event_is_on_disk_and_in_the_next_list(shop, user):
    first, before = shop.listed(user=user)[0], len(rows_of(user))
    assert shop.post("/events", [{"user": user, "item": first}]) == {
        "table": "shop",
        "batch": 1,
        "repeated": False,
    }
    assert len(rows_of(user)) == before + 1
    assert first not in shop.listed(user=user, n=100)
    shop.live.refresh()
    assert first not in shop.listed(user=user, n=100)


@pytest.mark.slow
def test_a_history_is_the_same_before_and_after_the_graph_takes_it_in(shop, rated):
    shop.post("/events", [{"user": "u0", "item": item} for item in ("i1", "i1", "i29")])
    rated.post("/events", [{"user": "u0", "item": "i1", "rating": 5, "timestamp": LAST_DAY}])
    rated.post("/events", [{"user": "u0", "item": "i1", "rating": 2, "timestamp": LAST_DAY - 9}])
    rated.post("/events", [{"user": "u0", "item": "i1"}, {"user": "u0", "item": "i2"}])
    for one, entry in ((shop, ("i1", 0, 2)), (rated, ("i1", 2, 1))):
        before = history_of(one, "u0")
        one.live.refresh()
        assert history_of(one, "u0") == before and entry in before


@pytest.mark.slow
def test_what_comes_during_a_build_counts_once(serve):
    def build(order):
        shop.post("/events", [{"user": "new", "item": "i1"}])
        built = generation.build(order)
        shop.post("/events", [{"user": "new", "item": "i2"}])
        shop.call("DELETE", "/users/u0")
        return built

    Library().save("shop", purchases())
    shop = serve("shop", build=build)
    shop.live.refresh()
    assert history_of(shop, "new") == [("i1", 0, 1), ("i2", 0, 1)]
    assert history_of(shop, "u0") == []


@pytest.mark.slow
def test_a_batch_with_a_key_counts_once_even_after_a_restart(shop, serve):
    batch, key = [{"user": "new", "item": "i1"}], {"Idempotency-Key": "order 1"}
    assert [one.post("/events", batch, headers=key)["repeated"] for one in (shop, shop, serve("shop"))] == [
        False,
        True,
        True,
    ]
    assert len(rows_of("new")) == 1 and history_of(shop, "new") == [("i1", 0, 1)]
    assert shop.post("/events", batch * 2, 422, headers=key)["field"] == "Idempotency-Key"
    assert not shop.post("/events", batch, headers={"Idempotency-Key": "order 2"})["repeated"]


@pytest.mark.slow
def test_a_dated_batch_counts_once_with_no_key(shop, serve):
    batch = [{"user": "new", "item": "i1", "timestamp": LAST_DAY}]
    shop.post("/events", batch)
    shop.post("/events", [batch[0] | {"timestamp": LAST_DAY + 1}])
    assert serve("shop").post("/events", batch)["repeated"]
    assert len(rows_of("new")) == 2


def test_an_undated_batch_is_a_retry_only_if_it_comes_soon_and_next(shop, monkeypatch):
    def repeated(user, item):
        return shop.post("/events", [{"user": user, "item": item}])["repeated"]

    assert [repeated("a", "i1"), repeated("b", "i1"), repeated("a", "i1")] == [False, False, True]
    assert [repeated("a", "i2"), repeated("a", "i1")] == [False, False]
    monkeypatch.setattr(retries, "RETRY_SECONDS", 0)
    assert not repeated("a", "i1")
    assert len(rows_of("a")) == 4


@pytest.mark.slow
def test_new_items_and_other_programs_changes_arrive_by_themselves(shop):
    shop.live.start()
    shop.post("/items", [{"item": "kite", "title": "Red kite", "genres": ["Toys"]}])
    shop.post("/events", [{"user": "new", "item": "drum"}])
    Library().add_ratings("shop", pd.DataFrame({"user": ["cy"], "item": ["yoyo"], "timestamp": [LAST_DAY]}))
    wait_until(lambda: len(shop.listed(user="u0", only=["kite", "drum", "yoyo"])) == 3)
    assert shop.post("/recommend", {"genres": ["Toys"]})["items"][0]["title"] == "Red kite"


@pytest.mark.slow
def test_an_old_generation_is_freed_with_no_help_from_the_collector(shop):
    """The service freezes the collector's view of all that it made at its start."""
    shop.post("/recommend", {"user": "u0", "reasons": True})
    old = [
        weakref.ref(part)
        for part in (shop.live.generation.dataset, shop.live.generation.recommender.ranker.signals)
    ]
    gc.freeze()
    try:
        shop.live.refresh()
        assert [part() for part in old] == [None, None]
    finally:
        gc.unfreeze()


@pytest.mark.parametrize("name", ["igpl-plus", "igmc"])
def test_whatever_is_acknowledged_can_be_taken_in(serve, name):
    Library().save("tiny", table_of([("ann", "tea", 5, LAST_DAY), ("bob", "tea", 2, LAST_DAY)]))
    shop = serve("tiny", model=igpl.load_model(name))
    odd = [{"rating": 4.37}, {"timestamp": "9999-12-31"}, {"timestamp": "0001-01-02"}, {"weight": 1e12}]
    shop.post("/events", [{"user": "ann", "item": place} | more for place, more in enumerate(odd)])
    shop.call("DELETE", "/users/bob")
    shop.live.refresh()
    scored = shop.post("/predict", {"user": "ann", "items": ["tea", 0, 1, 2, 3]})["items"]
    assert [row["score"] is None for row in scored] == [False] * 5
    shop.call("DELETE", "/users/ann")
    shop.live.refresh()
    assert len(serve("tiny", model=igpl.load_model(name)).listed(history=["tea"])) == 4
    shop.post("/events", [{"user": "cy", "item": "tea", "rating": 3}])
    shop.live.refresh()
    assert len(shop.listed()) == 5


@pytest.mark.slow
def test_a_long_journal_is_folded(shop, monkeypatch):
    monkeypatch.setattr(generation, "_FOLD_AT_BATCHES", 2)
    for item, pending in (("i1", 1), ("i2", 0)):
        shop.post("/events", [{"user": "new", "item": item}])
        shop.live.refresh()
        assert Library().snapshot("shop").pending == pending
    assert len(rows_of("new")) == 2


@pytest.mark.slow
def test_it_goes_on_while_the_table_is_gone_and_takes_up_its_successor(shop, monkeypatch):
    monkeypatch.setattr(live, "_REST_AFTER_FAILURE", 0.1)
    shop.post("/events", [{"user": "new", "item": "i1"}])
    Library().delete("shop")
    shop.live.start()
    wait_until(lambda: shop.call("GET", "/health").json()["status"] == "stale")
    assert len(shop.listed(user="u0")) == 10
    assert "gone" in shop.post("/events", [{"user": "new", "item": "i2"}], 503)["detail"]
    Library().save("shop", purchases())
    wait_until(lambda: shop.call("GET", "/health").json()["status"] == "ok")
    shop.post("/events", [{"user": "new", "item": "i3"}])
    assert history_of(shop, "new") == [("i3", 0, 1)]


@pytest.mark.slow
def test_a_deleted_user_is_a_stranger_at_once_and_is_in_no_file(shop, igpl_home):
    user = "ann/o'neil@example.org"
    shop.post("/events", [{"user": user, "item": "i1"}])
    shop.live.refresh()
    shop.post("/events", [{"user": user, "item": "i3"}])
    assert shop.call("DELETE", f"/users/{quote(user, safe='')}").json() == {"table": "shop", "rows": 2}
    assert shop.listed(user=user) == shop.listed()
    assert not any(user.encode() in file.read_bytes() for file in igpl_home.rglob("*") if file.is_file())
    assert shop.call("DELETE", f"/users/{user}").json()["rows"] == 0
    shop.post("/events", [{"user": user, "item": "i3"}])
    assert history_of(shop, user) == [("i3", 0, 1)]
    shop.live.refresh()
    assert history_of(shop, user) == [("i3", 0, 1)]


def every_list(shop):
    asked = [
        ("/recommend", {"n": 99}),
        ("/recommend", {"user": "u0", "again": True, "n": 99}),
        ("/recommend", {"user": "u1", "only": ["i2", "i4"]}),
        ("/rank", {"user": "u0", "items": ["i2", "i4"]}),
        ("/similar", {"item": "i0", "n": 99}),
        ("/bought-together", {"items": ["i0"], "n": 99}),
    ]
    return {"i2" in [row["item"] for row in shop.post(*one)["items"]] for one in asked}


@pytest.mark.slow
def test_hiding_and_showing_count_in_the_next_request_and_last(shop, serve):
    for is_hidden in (True, False, True):
        shop.post("/items", [{"item": "i2", "hidden": is_hidden}])
        assert every_list(shop) == {not is_hidden}
        shop.live.refresh()
        assert every_list(shop) == {not is_hidden}
    assert every_list(serve("shop")) == {False}
    assert "i2" not in igpl.Recommender(igpl.load_dataset("shop")).recommend("u1", 99)["item"].tolist()
    Library().hide_items("shop", ["i2"], hidden=False)
    shop.live.refresh()
    assert every_list(shop) == {True}


@pytest.mark.slow
def test_a_deleted_item_is_gone_at_once_and_no_event_brings_it_back(shop):
    shop.call("DELETE", "/items/i2")
    shop.post("/events", [{"user": "u0", "item": "i2"}])
    shop.post("/items", [{"item": "i2", "hidden": False}])
    for _ in range(2):
        assert every_list(shop) == {False}
        shop.post("/similar", {"item": "i2"}, 404)
        shop.live.refresh()
    shop.post("/items", [{"item": "i2", "title": "Back again"}])
    shop.live.refresh()
    assert every_list(shop) == {True} and "i2" not in Library().open("shop").events["item"].tolist()


def test_a_deleted_item_is_no_reason_from_the_next_request_on(shop):
    def reasons():
        listed = shop.post("/recommend", {"user": "u0", "reasons": True})["items"]
        explained = shop.post("/explain", {"user": "u0", "item": listed[0]["item"]})["items"]
        return [one["item"] for row in listed for one in row["because_items"]], [
            one["item"] for one in explained
        ]

    cause = reasons()[0][0]
    shop.call("DELETE", f"/items/{cause}")
    assert all(named and cause not in named for named in reasons())


@pytest.mark.slow
def test_a_refund_counts_at_once(shop):
    order = [{"user": "new", "item": item, "event": "purchase", "basket": "A1"} for item in ("i1", "i3")]
    shop.post("/events", order)
    shop.live.refresh()
    shop.post(
        "/events", [order[0] | {"event": "refund"}, {"user": "new", "item": "i5", "event": "impression"}]
    )
    for _ in range(2):
        assert history_of(shop, "new") == [("i3", 0, 1)]
        shop.live.refresh()


@pytest.mark.slow
def test_events_count_at_once_after_the_table_is_replaced(shop):
    for item in ("i1", "i3"):
        shop.post("/events", [{"user": "old", "item": item}])
    shop.live.refresh()
    Library().save("shop", purchases(), overwrite=True, discard=True)
    shop.post("/events", [{"user": "new", "item": "i1"}])
    assert history_of(shop, "new") == [("i1", 0, 1)]
    shop.live.refresh()
    assert (history_of(shop, "new"), history_of(shop, "old")) == ([("i1", 0, 1)], [])


@pytest.mark.slow
def test_a_deletion_whose_traces_cannot_be_cleared_is_done_and_finished_later(shop, monkeypatch):
    def full(_):
        raise igpl.IgplError("The disk is full.")

    shop.post("/events", [{"user": "u0", "item": "i1"}])
    monkeypatch.setattr(live, "_REST_AFTER_FAILURE", 0.1)
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "scrub", full)
        assert shop.call("DELETE", "/users/u0", 202).json()["rows"] > 0
        assert history_of(shop, "u0") == []
        assert "u0" not in str(shop.post("/audience", {"item": "i29", "n": 99, "again": True}))
        shop.live.start()
        wait_until(lambda: "traces" in shop.call("GET", "/health").json().get("problem", ""))
    wait_until(lambda: shop.call("GET", "/health").json()["status"] == "ok")


@pytest.mark.slow
@pytest.mark.parametrize("is_saved", [True, False])
def test_a_new_model_is_taken_up_and_a_damaged_one_is_not(serve, model, tmp_path, is_saved):
    def health():
        assert len(shop.listed(user="u3")) == 10
        return shop.call("GET", "/health").json()

    model.save(file := tmp_path / "mine.safetensors")
    shop = serve(Library().save("rated", ratings()).name if is_saved else ratings(), file=file)
    shop.live.start()
    file.write_bytes(file.read_bytes()[:999])
    wait_until(lambda: "damaged" in health().get("problem", ""))
    assert (health()["model_file"], health()["model_hash"]) == (file.name, model.card.weights_hash)
    (other := igpl.load_model("igmc")).save(file)
    wait_until(lambda: health()["model_hash"] == other.card.weights_hash)
    assert (health()["status"], health()["model"]) == ("ok", "IGMC")
    assert shop.listed(user="u3") == igpl.Recommender(ratings(), other).recommend("u3")["item"].tolist()


def test_a_shop_starts_from_its_catalogue(serve):
    titles = {"a": "green tea", "b": "fig jam", "c": "black tea", "d": "red jam"}
    Library().save("new", load_catalogue(pd.DataFrame(titles.items(), columns=["item", "title"])))
    shop = serve("new")
    assert len(shop.listed()) == 4 and shop.post("/similar", {"item": "b"})["items"][0]["item"] == "d"
    shop.post("/events", [{"user": "ann", "item": "a", "event": "purchase", "basket": 1}] * 2)
    assert shop.listed(user="ann")[0] == "c"
    shop.live.refresh()
    assert history_of(shop, "ann") == [("a", 0, 10)] and len(shop.listed(user="ann")) == 3
    shop.call("DELETE", "/users/ann")
    assert len(serve("new").listed(user="ann")) == 4
    shop.post("/events", [{"user": "bob", "item": "a", "rating": 4}], 422)

import itertools
import time

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.data.library import Library
from tests.service.shops import purchase_rows, ratings


def same(answer, frame):
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    given = [{key: row[key] for key in row if not key.endswith("_items")} for row in answer["items"]]
    return len(rows) > 0 and given == [pytest.approx(row, abs=1e-4) for row in rows]


@pytest.mark.parametrize("name", ["igpl-plus", "igmc"])
def test_every_answer_is_the_recommenders(serve, name):
    model = igpl.load_model(name)
    shop, recommender = serve(ratings(), model=model), igpl.Recommender(ratings(), model)
    history = [{"item": "i1", "rating": 5}, {"item": "i2", "rating": 2}]
    filters = {"genres": ["Drama"], "from_year": 1990}
    for _ in range(2):
        assert same(shop.post("/recommend", {"user": "u3"}), recommender.recommend("u3"))
        assert same(
            shop.post("/recommend", {"history": history, "n": 3, "reasons": True, **filters}),
            recommender.recommend(history, 3, filters=igpl.Filters(**filters), reasons=True),
        )
        assert same(shop.post("/similar", {"item": "i1", "n": 4}), recommender.similar("i1", 4))
        assert same(
            shop.post("/predict", {"user": "u3", "items": ["i9", "i1"]}),
            recommender.score("u3", ["i9", "i1"]),
        )
        assert same(
            shop.post("/explain", {"history": history, "item": "i9"}), recommender.explain(history, "i9")
        )
        shop.post("/events", [])
        shop.live.refresh()


def test_reasons_come_as_items_too(serve, bundled):
    shop, own = serve(bundled), {"2571": 5, "1": 4.5, "296": 5, "780": 0.5}
    history = [{"item": item, "rating": rating} for item, rating in own.items()]
    listed = shop.post("/recommend", {"history": history, "reasons": True})["items"]
    assert any(row["because_items"] for row in listed)
    for row, side in itertools.product(listed, ("because", "despite")):
        causes = row[f"{side}_items"]
        assert "; ".join(f"{one['title']} ({own[one['item']]:g})" for one in causes) == row[side]


@pytest.mark.slow
def test_only_and_without(shop):
    named = {"history": ["i0"], "only": ["i0", "i1", "i2", "i4"], "without": ["i4"]}
    assert sorted(shop.listed(**named)) == ["i0", "i1", "i2"]
    assert sorted(shop.listed(**named, again=False)) == ["i1", "i2"]
    assert shop.listed(user="u0", only=[]) == []


def test_unknown_ids_are_skipped_and_reported(shop):
    answer = shop.post("/recommend", {"history": ["i0", "x"], "only": ["i2", "y"], "without": [7]})
    assert [row["item"] for row in answer["items"]] == ["i2"]
    assert answer["unknown"] == ["x", "y", "7"]
    answer = shop.post("/predict", {"user": "u0", "items": ["x", "i2"]})
    assert ([row["item"] for row in answer["items"]], answer["unknown"]) == (["i2"], ["x"])
    assert shop.post("/predict", {"items": ["x"]}) == {"items": [], "unknown": ["x"]}


def test_a_stranger_gets_what_is_popular_lately(shop):
    everything = shop.listed(user="nobody", n=100)
    assert everything.index("i29") >= 5
    assert everything[:10] == shop.listed() == shop.listed(history=["unknown"])


@pytest.mark.slow
def test_one_event_from_a_wrong_clock_does_not_age_the_rest(serve):
    rows = purchase_rows()
    rows["timestamp"] += int(time.time()) - rows["timestamp"].max()
    lists = []
    for name, when in ("right", int(time.time()) + 1), ("wrong", "2090-01-01"):
        Library().save(name, igpl.load_dataset(rows))
        shop = serve(name)
        shop.post("/events", [{"user": "u0", "item": "i28", "timestamp": when}])
        shop.live.refresh()
        lists.append(shop.listed())
    assert lists[0] == lists[1]


def test_ids_may_be_numbers(serve, bundled):
    Library().save("few", bundled.with_split(bundled.arrays.take(slice(500))))
    shop = serve("few")
    assert shop.listed(user=1, without=[1]) == shop.listed(user="1", without=["1"]) != shop.listed()
    assert shop.listed(history=[31, 1029]) == shop.listed(history=["31", "1029"])


MISTAKES = [
    ("/recommend", {"n": 0}, 422, "n"),
    ("/recommend", {"n": 10_001}, 422, "n"),
    ("/recommend", {"n": True}, 422, "n"),
    ("/recommend", {"n": 51, "reasons": True}, 422, "n"),
    ("/recommend", {"usr": "u1"}, 422, "usr"),
    ("/recommend", {"user": ["u1"]}, 422, "user"),
    ("/recommend", {"user": "\ud800"}, 422, "user"),
    ("/recommend", {"only": "i1"}, 422, "only"),
    ("/recommend", {"only": ["i1", None]}, 422, "only[1]"),
    ("/recommend", {"without": ["i"] * 100_001}, 422, "without"),
    ("/recommend", {"history": ["i1"] * 10_001}, 422, "history"),
    ("/recommend", {"history": ["i1", {"rating": 3}]}, 422, "history[1].item"),
    ("/recommend", {"history": [{"item": "i1", "rating": 6}]}, 422, "history"),
    ("/recommend", {"where": {"colour": "red"}}, 422, "where"),
    ("/recommend", {"from_year": 2000, "to_year": 1990}, 422, "to_year"),
    ("/recommend", [], 422, "body"),
    ("/similar", {}, 422, "item"),
    ("/similar", {"item": "x"}, 404, "item"),
    ("/explain", {"user": "u1", "item": "x"}, 404, "item"),
    ("/events", {"user": "u1", "item": "i1"}, 422, "body"),
    ("/events", [{"user": "u1", "item": "i1"}, {"user": "u1"}], 422, "events[1].item"),
    (
        "/events",
        [{"user": "u1", "item": "i1"}, {"user": "u1", "item": "i1", "rating": 9}],
        422,
        "events[1].rating",
    ),
    ("/events", [{"user": "u1", "item": "i1", "rating": True}], 422, "events[0].rating"),
    ("/events", [{"user": " ", "item": "i1"}], 422, "events[0].user"),
    ("/events", [{"user": "u1", "item": "i1", "timestamp": "soon"}], 422, "events[0].timestamp"),
    ("/events", [{"user": "u1", "item": "i1"}] * 10_001, 422, "body"),
    ("/events", [{"user": "u1", "item": "i1", "timestamp": "20240102"}], 422, "events[0].timestamp"),
    ("/items", [{"item": "new", "genres": {}}], 422, "items[0].genres"),
]


def test_a_mistake_names_its_field_and_changes_nothing(rated):
    for path, body, status, field in MISTAKES:
        problem = rated.post(path, body, status)
        assert problem["field"] == field and problem["detail"].startswith(f"{field}: "), problem
    as_json = {"Content-Type": "application/json"}
    for text, status, field in [(b"{", 400, "body"), (b"\xff\xfe{", 400, "body"), (b'{"n": NaN}', 422, "n")]:
        assert rated.call("POST", "/recommend", status, data=text, headers=as_json).json()["field"] == field
    assert Library().snapshot("rated").batch == 0


@pytest.mark.slow
def test_health_and_metrics(shop):
    shop.listed(user="u1")
    shop.post("/events", [{"user": "u1", "item": "i1"}, {"user": "u2", "item": "i1"}])
    shop.call("DELETE", "/users/secret")
    shop.call("GET", "/secret", 404)
    text = shop.call("GET", "/metrics").text
    assert 'igpl_requests_total{route="/recommend",status="200"} 1.0' in text
    assert "igpl_events_total 2.0" in text and "igpl_waiting_events 2.0" in text
    assert "secret" not in text
    shop.live.refresh()
    health = shop.call("GET", "/health").json()
    assert (health["status"], health["table"], health["batch"], health["rows"]) == ("ok", "shop", 1, 282)
    assert "igpl_waiting_events 0.0" in shop.call("GET", "/metrics").text


@pytest.mark.slow
def test_the_general_rules_and_pages_are_the_recommenders(serve):
    names = pd.DataFrame({"item": [f"i{n}" for n in range(2100)]})
    names = names.assign(title=names["item"] + " tea", brand=list("abc") * 700, price=np.arange(2100) / 4)
    dataset = igpl.load_dataset(purchase_rows(), item_names=names)
    shop, recommender = serve(dataset), igpl.Recommender(dataset)
    rules = {"where": {"price": {"max": 9}}, "at_most": {"brand": 4}, "boost": {"brand": {"a": 3}}}
    filters, page = igpl.Filters(**rules), {"n": 4, "offset": 4}
    asked = {
        "/recommend": ({"user": "u0", **page}, recommender.recommend("u0", filters=filters, **page)),
        "/similar": ({"item": "i1", **page}, recommender.similar("i1", filters=filters, **page)),
        "/bought-together": (
            {"items": ["i1"], **page},
            recommender.bought_together(["i1"], filters=filters, **page),
        ),
        "/rank": (
            {"user": "u0", "items": ["i1", "i2"]},
            recommender.rank("u0", ["i1", "i2"], filters=filters),
        ),
    }
    for path, (request, frame) in asked.items():
        assert same(shop.post(path, request | rules), frame), path
    audience = shop.post("/audience", {"item": "i1", "n": 5})["users"]
    assert same({"items": audience}, recommender.likely_users("i1", 5))
    pages = [
        shop.post("/audience", {"item": "i29", "n": 7, "offset": at, "again": True}) for at in range(0, 49, 7)
    ]
    assert sorted(one["user"] for page in pages for one in page["users"]) == sorted(dataset.user_ids)
    own = set(purchase_rows().query("user == 'u0'")["item"])
    assert set(shop.listed(user="u0", again="only", n=99)) == own
    category = names["item"][:2000].tolist()
    assert sorted(shop.listed(user="u0", only=category, n=2000)) == sorted(category)

import json

import pytest

from igpl_engine import IgplError
from igpl_engine.data.library import Library
from igpl_engine.service.bodies import MOST_BYTES
from igpl_engine.service.listening import bind
from tests.service.shops import purchases

EVENTS = [{"user": "u0", "item": "i1"}]


def test_a_web_page_changes_nothing(shop):
    for origin in ("https://shop.example", "null", "http://127.0.0.1:1"):
        assert shop.post("/events", EVENTS, 403, headers={"Origin": origin})["field"] == "Origin"
        shop.call("DELETE", "/users/u0", 403, headers={"Origin": origin})
        shop.call("OPTIONS", "/events", 403, headers={"Origin": origin})
    rebound = {"Host": "shop.example", "Origin": "http://shop.example"}
    assert shop.post("/events", EVENTS, 403, headers=rebound)["field"] == "Host"
    for kind in ("text/plain", "application/x-www-form-urlencoded", None):
        shop.call("POST", "/events", 415, data=json.dumps(EVENTS), headers={"Content-Type": kind})
    assert len(Library().open("shop").arrays) == 280
    shop.post("/events", EVENTS, headers={"Origin": shop.url})  # its own docs
    for host in ("localhost:8000", "[::1]:8000"):
        shop.call("GET", "/health", headers={"Host": host})


@pytest.mark.slow
def test_a_body_over_the_limit_is_refused_whether_or_not_it_says_its_size(shop):
    body, headers = b"[" + b" " * (MOST_BYTES - 2) + b"]", {"Content-Type": "application/json"}
    shop.call("POST", "/events", data=body, headers=headers)
    for data in (body + b" ", iter([body, b" "])):
        assert "4,000,000" in shop.call("POST", "/events", 413, data=data, headers=headers).json()["detail"]


@pytest.mark.slow
def test_with_a_key_only_the_status_and_the_docs_are_open(serve):
    shop = serve(purchases(), api_key="s3cret")
    for headers in ({}, {"Authorization": "Bearer s3cre"}, {"Authorization": "s3cret"}, {"X-API-Key": "é"}):
        for method, path in [
            ("POST", "/recommend"),
            ("POST", "/events"),
            ("DELETE", "/users/u0"),
            ("GET", "/metrics"),
        ]:
            shop.call(method, path, 401, json={}, headers=headers)
        assert shop.call("GET", "/health", headers=headers).json() == {"status": "ok"}
    assert "HTTPBearer" in shop.call("GET", "/openapi.json").text
    for headers in ({"Authorization": "Bearer s3cret"}, {"X-API-Key": "s3cret", "Host": "shop.example"}):
        assert len(shop.post("/recommend", {}, headers=headers)["items"]) == 10


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "shop.example", "localhost.example"])
@pytest.mark.parametrize("key", [None, ""])
def test_it_listens_elsewhere_only_with_a_key(host, key, monkeypatch):
    monkeypatch.delattr("socket.getaddrinfo")
    with pytest.raises(IgplError, match="IGPL_API_KEY"):
        bind(host, 0, key)


def test_a_port_that_is_taken():
    with bind("127.0.0.1", 0, None) as taken:
        taken.listen()
        with pytest.raises(IgplError, match="Cannot listen on port"):
            bind("127.0.0.1", taken.getsockname()[1], None)

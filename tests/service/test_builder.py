import io
import subprocess
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from igpl_engine import IgplError
from igpl_engine.data.library import Library
from igpl_engine.runtime.jobs import start_politely
from igpl_engine.service import builder, live
from igpl_engine.service.generation import Order
from tests.service.shops import purchases, wait_until


@pytest.mark.slow
def test_it_ends_when_the_service_dies_in_the_middle_of_an_order():
    builder.send("x" * 1000, order := io.BytesIO())
    with start_politely(builder.__name__, [], {}, 0, stdin=subprocess.PIPE) as process:
        try:
            process.communicate(order.getvalue()[:500], timeout=300)
        finally:
            process.kill()
    assert process.returncode == 0


@pytest.fixture(scope="module")
def real():
    with closing(builder.Builder()) as one:
        yield one


@pytest.mark.slow
def test_real_ratings_are_refreshed_with_their_blend(serve, real, named):
    Library().save("mine", named("ml-100k"))
    shop = serve("mine", build=real)
    before = shop.post("/predict", {"user": "1", "items": ["300", "400"]})["items"]
    shop.post("/events", [{"user": "new", "item": "kite", "rating": 5}])
    shop.live.refresh()
    assert shop.live.generation.recommender.ranker.scorer.blend is not None
    assert shop.listed(user="1", only=["kite"]) == ["kite"]
    after = shop.post("/predict", {"user": "1", "items": ["300", "400"]})["items"]
    for old, new in zip(before, after, strict=True):
        assert new["predicted_rating"] == pytest.approx(old["predicted_rating"], abs=0.3)


@pytest.mark.slow
def test_the_real_error_is_told_and_the_next_order_is_built(real, model):
    order = Order(Library().root, purchases(), model, "cpu")
    with pytest.raises(IgplError, match="could not be built: AttributeError"):
        real(replace(order, table=7))
    assert len(real(order).recommender.recommend("u0")) == 10


@pytest.mark.slow
def test_a_hung_build_shows_in_the_health_and_is_ended(serve, monkeypatch):
    monkeypatch.setattr(live, "_PATIENCE", 0.2)
    monkeypatch.setattr(builder, "HUNG_AFTER", 3.0)
    Library().save("shop", purchases())
    with closing(builder.Builder()) as hung:
        psutil.Process(hung._process.pid).suspend()
        shop = serve("shop", build=hung)
        shop.post("/events", [{"user": "new", "item": "i1"}])
        shop.live.start()
        for words in ("has been running", "hung for 3 seconds"):
            wait_until(lambda words=words: words in shop.call("GET", "/health").json().get("problem", ""))
        assert shop.call("GET", "/health").json()["status"] == "stale" and len(shop.listed()) == 10
        shop.live.stop()

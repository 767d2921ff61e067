import pytest

import igpl_engine as igpl
from igpl_engine.data.library import Library
from tests.service.shops import purchase_rows


@pytest.fixture
def file(tmp_path):
    purchase_rows().to_csv(tmp_path / "orders.csv", index=False)
    return tmp_path / "orders.csv"


@pytest.mark.slow
def test_what_is_posted_to_a_file_is_kept_in_a_copy_that_every_service_finds(serve, file):
    content, first, second = file.read_bytes(), *(serve(igpl.load_dataset(file)) for _ in range(2))
    first.listed(user="u0")
    first.call("DELETE", "/users/nobody")
    assert Library().tables() == []
    assert first.post("/events", [{"user": "new", "item": "i1"}])["table"] == "served-orders"
    second.post("/events", [{"user": "new", "item": "i3"}])
    later = serve(igpl.load_dataset(file))
    assert later.listed(user="new", only=["i1", "i3", "i5"], again=False) == ["i5"]
    assert len(igpl.load_dataset("served-orders").events) == 282
    assert file.read_bytes() == content


@pytest.mark.slow
def test_a_user_deleted_from_a_file_stays_deleted(serve, file):
    assert serve(igpl.load_dataset(file)).call("DELETE", "/users/u0").json()["rows"] > 0
    assert "u0" not in serve(igpl.load_dataset(file)).live.generation.dataset.user_ids


@pytest.mark.slow
def test_a_file_that_changed_neither_hides_nor_replaces_the_posted_events(serve, file):
    serve(igpl.load_dataset(file)).post("/events", [{"user": "new", "item": "i1"}])
    purchase_rows()[5:].to_csv(file, index=False)
    with pytest.raises(igpl.IgplError, match="serve served-orders by name"):
        serve(igpl.load_dataset(file))
    assert "new" in Library().open("served-orders").user_ids

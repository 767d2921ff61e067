from dataclasses import replace

import pytest

from igpl_engine import IgplError, load_dataset
from igpl_engine.datasets.downloads.installing import install
from igpl_engine.datasets.named import NAMED


@pytest.mark.parametrize(
    ("name", "train", "test", "ordered"),
    [
        ("gowalla", 810_128, 217_242, False),
        ("ml-1m-clicks", 796_244, 99_455, False),
        ("amazon-beauty", 176_139, 22_363, True),
        ("amazon-sports", 260_739, 35_598, True),
    ],
)
def test_a_click_benchmark_has_its_published_counts(named, name, train, test, ordered):
    dataset = named(name)
    assert (len(dataset.arrays), len(dataset.test_arrays), dataset.times_are_order) == (train, test, ordered)
    assert train + test == NAMED[name].ratings
    assert not dataset.has_ratings and not dataset.has_dates


def test_a_sequences_last_item_is_its_test_split(tmp_path, monkeypatch):
    monkeypatch.setenv("IGPL_DATA_DIR", str(tmp_path))
    monkeypatch.setitem(NAMED, "amazon-beauty", replace(NAMED["amazon-beauty"], ratings=5))
    with pytest.raises(IgplError, match="cannot be read as amazon-beauty"):
        install("amazon-beauty", b"<html>Not found</html>")
    install("amazon-beauty", b"1 30 10 20\r\n2 20 10\r\n")
    dataset = load_dataset("amazon-beauty")
    assert dataset.events.to_numpy().tolist() == [["1", "30", 0], ["1", "10", 1], ["2", "20", 0]]
    assert dataset.test.to_numpy().tolist() == [["1", "20", 2], ["2", "10", 1]]


def test_test_sessions_are_users_of_their_own_and_keep_their_order(named):
    sessions = named("retailrocket-sessions")
    assert len(sessions.arrays) + len(sessions.test_arrays) == NAMED[sessions.name].ratings
    assert not set(sessions.test_arrays.users) & set(sessions.arrays.users)
    assert sessions.events["item"][:4].tolist() == ["1", "2", "1", "1"] and sessions.times_are_order


def test_the_grocery_log_has_dates_baskets_and_attributes(named):
    grocery = named("complete-journey")
    assert len(grocery.arrays) == NAMED[grocery.name].ratings and grocery.has_dates
    assert 150_000 < len(set(grocery.arrays.baskets)) <= 155_848
    assert grocery.items["department"].nunique() > 20

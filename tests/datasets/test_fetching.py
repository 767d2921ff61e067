import random

import pytest

from igpl_engine import IgplError
from igpl_engine.datasets.downloads.fetching import fetch

MONDAY, TUESDAY = random.Random(0).randbytes(5000), random.Random(1).randbytes(6000)


@pytest.fixture
def get(host, tmp_path):
    host.files["/file"] = MONDAY

    def get(progress=lambda *_: None):
        fetch(f"{host.url}/file", tmp_path / "file", progress)
        return (tmp_path / "file").read_bytes()

    return get


def cut_for_good(host, get, size=2000):
    host.cuts = [size, 0]
    with pytest.raises(IgplError, match="was cut"):
        get()
    host.asked.clear()


def test_a_cut_connection_is_taken_up_again(host, get):
    host.cuts, seen = [1000, 1500], []
    assert get(lambda *step: seen.append(step)) == MONDAY
    assert [start for _, start in host.asked] == [0, 1000, 2500]
    assert seen == sorted(seen) and seen[-1] == (5000, 5000)


def test_a_later_try_fetches_only_the_rest_and_then_nothing(host, get):
    cut_for_good(host, get)
    assert get() == get() == MONDAY
    assert [start for _, start in host.asked] == [2000, 5000]


@pytest.mark.parametrize("fault", [None, "has_ranges", "has_tags", "minds_if_range"])
@pytest.mark.parametrize("today", [MONDAY, TUESDAY, TUESDAY[:2000], TUESDAY[:900]], ids=len)
def test_two_days_files_are_never_spliced(host, get, fault, today):
    if fault:
        setattr(host, fault, False)
    cut_for_good(host, get)
    host.files["/file"] = today
    assert get() == today


def test_a_file_past_the_limit_is_refused(get, monkeypatch):
    monkeypatch.setattr("igpl_engine.datasets.downloads.fetching.MAX_BYTES", 4000)
    with pytest.raises(IgplError, match="larger than the limit"):
        get()

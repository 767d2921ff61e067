from dataclasses import replace

import numpy as np
import pytest

import igpl_engine as igpl
from igpl_engine.signals import store

MINE = ["i1", "i2", "i3"]


@pytest.fixture
def opened(dated, monkeypatch):
    """A list from a fresh copy of the data, and whether its signals had to be worked out."""
    monkeypatch.setattr(store, "_FEWEST_KEPT", 0)

    def open_again(**changes):
        steps = []
        recommender = igpl.Recommender(
            replace(dated, **changes), on_progress=lambda *step: steps.append(step)
        )
        return recommender.recommend(MINE), bool(steps)

    return open_again


def test_signals_are_worked_out_once(opened):
    (first, built), (second, built_again) = opened(), opened()
    assert built and not built_again
    assert second.equals(first)


def test_other_times_or_attributes_get_signals_of_their_own(opened, dated):
    opened()
    assert opened(arrays=replace(dated.arrays, timestamps=dated.arrays.timestamps[::-1].copy()))[1]
    assert opened(items=dated.items.assign(genres="Western"))[1]


def test_one_changed_byte_anywhere_is_noticed(opened, igpl_home):
    expected, rng = opened()[0], np.random.default_rng(0)
    for path in sorted((igpl_home / "cache" / "signals").glob("*/*")):
        content = bytearray(path.read_bytes())
        content[content.rindex(b"PK\1\2", 0, content.index(b"PK\1\2") + 4) - 1 - rng.integers(4)] ^= 0x41
        path.write_bytes(content)
        found, rebuilt = opened()
        assert rebuilt and found.equals(expected), path.name


def test_a_home_that_cannot_be_written_still_gives_lists(opened, igpl_home):
    igpl_home.write_text("a file, where a folder should be")
    assert len(opened()[0]) == 10

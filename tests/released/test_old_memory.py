"""A checkpoint of 0.2.0 remembers who bought what, until `forget` or a new save replaces that memory."""

import numpy as np
import pytest
from safetensors.numpy import load_file

import igpl_engine as igpl
from igpl_engine.core.learned import Learned
from igpl_engine.data.library import Library
from igpl_engine.data.old_memory import LEARNED_KEY, OldMemory
from igpl_engine.networks.library import find_model

RELEASE = "0.2.0"


@pytest.mark.parametrize("name", ["kites", "stars"])
def test_forgetting_a_user_replaces_the_memory_and_keeps_the_model(expected, name):
    table, before = igpl.load_dataset(name), igpl.load_model(f"igpl-plus-{name}")
    assert before.learned.holds(table, table.arrays).mean() > 0.8
    Library().forget_user(name, "c1")
    after = igpl.load_model(f"igpl-plus-{name}")
    assert LEARNED_KEY not in load_file(find_model(f"igpl-plus-{name}"))
    assert isinstance(after.learned, Learned) and after.card == before.card

    left = igpl.load_dataset(name)
    assert (after.learned.share_known(left) > 0.5) == (before.learned.share_known(left) > 0.5)
    free = ~after.learned.may_know(left)
    assert 0 < np.count_nonzero(free) < len(free) / 5
    assert before.learned.holds(left, left.arrays.take(free)).mean() < 0.3  # it claims some by chance


def test_a_copy_never_inherits_the_memory(expected, tmp_path):
    model = igpl.load_model("igpl-plus-stars")
    model.save(tmp_path / "copy.safetensors")
    assert LEARNED_KEY not in load_file(tmp_path / "copy.safetensors")
    assert (
        igpl.load_model(tmp_path / "copy.safetensors").learned.share_known(igpl.load_dataset("stars")) > 0.5
    )


def test_a_damaged_memory_is_refused(expected):
    content = load_file(find_model("igpl-plus-stars"))[LEARNED_KEY].tobytes()
    for damaged in (b"", content[:-1], content[:20] + bytes([content[20] ^ 1]) + content[21:]):
        with pytest.raises(ValueError, match="damaged"):
            OldMemory.from_bytes(damaged)

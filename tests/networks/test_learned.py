from dataclasses import replace

import numpy as np
import pytest

import igpl_engine as igpl
from igpl_engine.core.hashing import pair_hashes, reserve
from igpl_engine.networks import learned
from igpl_engine.networks.learned import LearnedPairs, learned_by
from tests.builders import random_dataset


def test_the_hash_that_checkpoints_store_never_changes(bundled):
    assert pair_hashes(bundled, bundled.arrays.take(np.arange(1))).tolist() == [17679046821215931767]


def test_learned_pairs_are_found_in_a_shuffled_copy_and_reserved_ones_are_not(bundled):
    memory = LearnedPairs.from_bytes(LearnedPairs().with_events(reserve(bundled, 0.1)).to_bytes())
    copy = reserve(igpl.load_dataset(bundled.ratings.sample(frac=1, random_state=0)), 0.1)
    assert len(copy.test_arrays) == pytest.approx(10_000, abs=300)
    assert memory.holds(copy, copy.arrays).all()
    assert memory.holds(copy, copy.test_arrays).mean() < 0.01


def test_people_are_found_again_under_other_ids(bundled):
    memory, renamed = LearnedPairs().with_events(bundled), replace(bundled, user_ids="x" + bundled.user_ids)
    assert memory.holds(renamed, renamed.arrays).all()


def test_another_edition_overlaps_and_a_table_with_the_same_numbers_does_not(bundled, named):
    memory = LearnedPairs().with_events(bundled)
    edition, other = named("ml-latest-small"), named("ml-100k")
    assert memory.overlap(edition, edition.arrays) > 0.01
    assert memory.holds(other, other.arrays).mean() > 0.01
    assert not memory.concerning(other, other.arrays).filters


def test_a_part_of_a_dense_table_is_not_taken_for_chance():
    dense = random_dataset(0, 80, 30, density=1000)
    memory = LearnedPairs().with_events(dense.hold_out(0.9, 0))
    assert memory.overlap(dense, dense.arrays) == pytest.approx(0.1, abs=0.02)


def test_it_stays_bounded_and_forgets_nothing(monkeypatch):
    for name, bits in (("_SMALLEST", 2**10), ("_USUAL", 2**12), ("_LARGEST", 2**14)):
        monkeypatch.setattr(learned, name, bits)
    tables = [random_dataset(seed, 100, 100) for seed in range(30)]
    memory = LearnedPairs()
    for table in tables:
        memory = memory.with_events(table)
    assert len(memory.to_bytes()) < 2 * 2**14 / 8
    assert all(memory.holds(table, table.arrays).all() for table in tables)
    assert memory.with_events(tables[0]) is memory


def test_a_damaged_memory_is_refused():
    content = LearnedPairs().with_events(random_dataset(0)).to_bytes()
    for damaged in (b"", content[:-1], content[:20] + b"\xff" + content[21:]):
        with pytest.raises(ValueError, match="damaged"):
            LearnedPairs.from_bytes(damaged)


def test_a_first_version_checkpoint_is_known_by_its_fingerprint(bundled):
    card, other = igpl.load_model("igmc").card, random_dataset(0)
    memory = learned_by(card, None, other)
    assert memory.complete
    assert 4950 < np.count_nonzero(~memory.holds(bundled, bundled.arrays)) <= 5000  # its validation part
    lost = card.model_copy(update={"data": card.data.model_copy(update={"fingerprint": "gone"})})
    assert not learned_by(lost, None, other).complete

from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest

import igpl_engine as igpl
from igpl_engine.core.dataset import RatingArrays
from igpl_engine.core.hashing import mix, pair_hashes
from igpl_engine.core.held_out import HeldOut, usually_held_out
from igpl_engine.core.learned import Learned, Source
from igpl_engine.networks.learned import learned_by
from tests.builders import random_dataset


def learned_from(dataset, held_out=None):
    learned = Learned(sources=(Source.of(dataset, held_out or HeldOut()),))
    return Learned.model_validate_json(learned.model_dump_json())


def test_the_hash_that_checkpoints_store_never_changes(bundled):
    assert pair_hashes(bundled, bundled.arrays.take(np.arange(1))).tolist() == [17679046821215931767]


def test_a_table_is_known_again_in_another_order_and_under_another_name(bundled):
    rule = usually_held_out(bundled)
    copy = igpl.load_dataset(bundled.ratings.sample(frac=1, random_state=0))
    assert usually_held_out(copy) == rule
    learned = learned_from(bundled, rule)
    np.testing.assert_array_equal(learned.may_know(copy), ~rule.rows(copy))
    assert learned.share_known(copy) == pytest.approx(0.8, abs=0.05)


def test_what_was_added_later_is_new(bundled):
    times = bundled.arrays.timestamps
    is_early = times <= np.quantile(times, 0.1)
    learned = learned_from(bundled.with_split(bundled.arrays.take(is_early)))
    np.testing.assert_array_equal(learned.may_know(bundled), is_early)


def test_a_table_with_the_same_numbers_as_ids_is_new(bundled, named):
    assert not learned_from(bundled).may_know(named("ml-100k")).any()


def test_a_sketch_does_not_tell_what_one_person_bought():
    shop = random_dataset(0, 260, 120)
    source = Source.of(shop, HeldOut())
    assert source.overlap(shop, shop.arrays) > 0.8
    bits = np.unpackbits(np.frombuffer(b64decode(source.sketch), np.uint8))
    users, items = np.indices((260, 120)).reshape(2, -1)
    everything = RatingArrays(users, items, np.zeros(len(users)))
    keys = mix(pair_hashes(shop, everything))
    signs = bits[keys % np.uint64(len(bits))] == keys >> np.uint64(63)
    bought = np.isin(pair_hashes(shop, everything), pair_hashes(shop, shop.arrays))
    assert signs[bought].mean() < 0.62 and signs[~bought].mean() > 0.48


def test_a_growing_table_keeps_one_source_and_what_every_run_held_out(bundled):
    first = bundled.with_split(bundled.arrays.take(slice(50_000)))
    learned = learned_from(first, HeldOut(pairs=0.05))
    learned = learned.adding(Source.of(bundled, HeldOut(pairs=0.1)), bundled)
    assert [source.held_out.pairs for source in learned.sources] == [0.05]
    other = replace(random_dataset(0), name=bundled.name)
    assert len(learned.adding(Source.of(other, HeldOut()), other).sources) == 2


def test_a_first_version_checkpoint_is_known_by_its_fingerprint(bundled):
    model, other = igpl.load_model("igmc"), random_dataset(0)
    learned = learned_by(model, other)
    assert learned.complete
    assert np.count_nonzero(~learned.may_know(bundled)) == 5000  # its validation part
    data = model.card.data.model_copy(update={"fingerprint": "gone"})
    assert not learned_by(replace(model, card=model.card.model_copy(update={"data": data})), other).complete

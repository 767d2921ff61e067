"""Splits, cases, intervals and tuning, each against an answer that is known."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from igpl_engine.core.dataset import RatingArrays, pair_keys
from igpl_engine.core.metrics import list_gains, ndcg
from igpl_engine.core.repeats import joined
from igpl_engine.evaluation import splits
from igpl_engine.evaluation.cases import list_cases
from igpl_engine.evaluation.intervals import Sample
from igpl_engine.evaluation.tuning import best_settings, validation_cases
from igpl_engine.evaluation.verdict import compare
from igpl_engine.methods.method import Method
from tests.builders import random_dataset


def clicks(*rows):
    users, items, times = np.array(rows).T
    return random_dataset(0).with_split(RatingArrays(users, items, np.full(len(rows), np.nan), times))


def test_gains_are_as_by_hand():
    assert ndcg(np.array([7, 1, 8]), np.array([7, 8])) == pytest.approx(1.5 / (1 + 1 / np.log2(3)))
    gains = list_gains([np.arange(12)] * 3, [np.arange(50), np.array([11]), np.array([0, 0])])
    np.testing.assert_allclose(gains, [[1, 0, 1], [0.2, 0, 1]])


def test_repeats_of_a_pair_are_hidden_together():
    dataset = random_dataset(0, 100, 100)
    split = splits.at_random(dataset.with_split(joined(dataset.arrays, dataset.arrays)))
    assert len(split.hidden) == pytest.approx(0.2 * len(dataset.arrays), rel=0.25)
    assert not np.isin(pair_keys(split.hidden), pair_keys(split.known.arrays)).any()
    assert split.validation().hidden


def test_no_moment_is_cut_in_two():
    dataset = clicks((0, 1, 5), (0, 2, 9), (0, 3, 9), (1, 1, 9), (1, 2, 9), (2, 1, 1), (2, 4, 2))
    assert splits.by_time(dataset).hidden.timestamps.tolist() == [9] * 4
    assert splits.last_events(dataset).hidden.items.tolist() == [2, 3, 4]  # user 1 has no earlier event


def test_a_history_joins_repeats_and_only_new_items_are_relevant():
    dataset = clicks((0, 1, 1), (0, 2, 2), (0, 1, 3), (0, 1, 9), (0, 5, 9), (1, 2, 1), (1, 2, 9))
    cases = list_cases(splits.last_events(dataset), 10)
    ((history, *_),) = cases.queries
    assert [one.tolist() for one in (history.items, history.times, history.weights)] == [
        [1, 2],
        [3, 2],
        [2, 1],
    ]
    assert cases.relevant[0].tolist() == [5]


def test_intervals_cover_the_truth_19_times_in_20_though_a_users_errors_go_together():
    rng, users, covered = np.random.default_rng(0), np.repeat(np.arange(150), 20), []
    for _ in range(400):
        errors = Sample(
            (rng.normal(size=150)[users] + rng.normal(size=3000)) ** 2, users, root=True
        ).interval()
        gains = Sample(1.0 * (rng.random(500) < 0.1)).interval()
        covered.append([errors.low < 2**0.5 < errors.high, gains.low < 0.1 < gains.high])
    np.testing.assert_allclose(np.mean(covered, 0), 0.95, atol=0.03)


def test_the_verdict_rests_on_the_paired_difference():
    theirs = np.random.default_rng(0).random(200) * 0.9
    ours, rival = Sample(theirs + 0.02), Sample(theirs)
    assert ours.interval().low < rival.interval().high
    assert compare("ndcg", ours, {"rival": rival}).outcome == "better"
    lucky = Sample(0.5 * (np.arange(200) < 4))
    assert compare("ndcg", lucky, {"rival": Sample(np.zeros(200))}).outcome == "level"


@pytest.mark.parametrize("thorough", [False, True])
def test_tuning_finds_the_best_setting_and_sees_no_hidden_event(thorough):
    split, seen = splits.at_random(random_dataset(0, 200, 60, 0.3)), []

    @dataclass(eq=False)
    class Signed(Method):
        sign: int = -1

        def choices(self, dataset):
            return {"sign": (-1, 1)}

        def scores(self, histories):
            seen.extend(pair_keys(self.dataset.arrays))
            return self.sign * np.bincount(self.dataset.arrays.items, None, 60)

    cases = validation_cases(replace(split, hidden=None), 100)
    assert best_settings(Signed(), [cases, None], thorough) == [{"sign": 1}, {}]
    assert seen and not np.isin(pair_keys(split.hidden), seen).any()

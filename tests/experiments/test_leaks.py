"""Changing the test ratings changes no prediction, for every method of every experiment."""

from dataclasses import replace

import numpy as np
import pytest

from igpl_engine.core.dataset import Scale, pair_keys
from igpl_engine.evaluation.cases import list_cases
from igpl_engine.experiments import protocols
from igpl_engine.experiments.plans import EXPERIMENTS, Choice
from igpl_engine.experiments.runner import prepare


def flipped(ratings, where=True):
    return replace(ratings, values=np.where(where, ratings.values % 5 + 1, ratings.values))


def trials(name, dataset, monkeypatch, home, **choice):
    monkeypatch.setenv("IGPL_HOME", str(home))  # so that no checkpoint is shared between the two sides
    monkeypatch.setenv("IGPL_DATA_DIR", str(home))
    given = {
        dataset.name: dataset,
        "other": replace(protocols.oldest(protocols.with_test(dataset), 80), name="other"),
    }
    names = list(given) if name == "transfer" else [dataset.name]
    return prepare(name, Choice(names, quick=True, **choice), given, "cpu")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "variants"), [("benchmark", ()), ("sparsity", ["40"]), ("transfer", ()), ("ablations", ())]
)
def test_test_ratings_change_no_predicted_rating(name, variants, small, monkeypatch, tmp_path):
    # On a scale around 0, a barely trained network's output is not clipped to a constant.
    train, test = (replace(part, values=part.values - 3) for part in (small.arrays, small.test_arrays))
    centred, sides = replace(small, arrays=train, test_arrays=test, scale=Scale(-2, 2, 1)), []
    for side, dataset in enumerate([centred, centred.with_split(train, replace(test, values=-test.values))]):
        made = trials(name, dataset, monkeypatch, tmp_path / str(side), variants=variants)
        sides.append(
            {trial.run: (trial.fitted[""].predict(test.users, test.items), trial.data_hash) for trial in made}
        )
    assert {run.method for run in sides[0]} == set(EXPERIMENTS[name].methods)
    for run, (ratings, data_hash) in sides[0].items():
        assert np.ptp(ratings) > 0
        np.testing.assert_array_equal(ratings, sides[1][run][0], str(run))
        assert data_hash != sides[1][run][1]


def test_a_random_tenth_is_chosen_without_looking_at_ratings(small):
    whole = protocols.all_ratings(small)
    one, other = protocols.with_test(whole), protocols.with_test(whole.with_split(flipped(whole.arrays)))
    np.testing.assert_array_equal(pair_keys(one.test_arrays), pair_keys(other.test_arrays))
    assert not np.isin(pair_keys(one.test_arrays), pair_keys(one.arrays)).any()


@pytest.mark.slow
def test_hidden_ratings_change_no_list(small, monkeypatch, tmp_path):
    revealed = "10"
    whole = protocols.all_ratings(small)
    split = protocols.newcomers(protocols.without_fold(whole, 0), revealed)
    people, hidden = list_cases(split), np.isin(pair_keys(whole.arrays), pair_keys(split.hidden))
    sides = []
    for side, dataset in enumerate([whole, whole.with_split(flipped(whole.arrays, hidden))]):
        made = trials("new-users", dataset, monkeypatch, tmp_path / str(side))
        sides.append({trial.run.method: people.judge(trial.fitted[revealed]).lists for trial in made})
    assert set(sides[0]) == set(EXPERIMENTS["new-users"].methods)
    for method, lists in sides[0].items():
        for person, listed, other in zip(people.queries, lists, sides[1][method], strict=True):
            assert len(listed)
            assert not np.isin(listed, person.history.items).any()
            np.testing.assert_array_equal(listed, other, method)

from dataclasses import replace

import numpy as np
import pytest

from igpl_engine.core.dataset import RatingArrays, pair_keys
from igpl_engine.errors import IgplError
from igpl_engine.evaluation.cases import list_cases
from igpl_engine.experiments import protocols
from igpl_engine.experiments.plans import ABLATIONS, EXPERIMENTS, FOLDS, Choice, plan
from igpl_engine.experiments.recipes import recipe_for
from igpl_engine.training.recipe import make_recipe, paper_recipe


def ratings_of(items, values):
    return RatingArrays(np.zeros(len(items), np.int32), np.array(items), np.array(values, float))


def test_sparsity_keeps_the_oldest(bundled):
    split = protocols.with_test(bundled)
    kept = protocols.oldest(split, 20)
    assert len(kept.arrays) == 18_001
    assert kept.arrays.timestamps.max() == np.sort(split.arrays.timestamps)[18_000]
    assert kept.test_arrays is split.test_arrays


def test_each_user_is_new_in_one_fold(small):
    whole = protocols.all_ratings(small)
    assert len(whole.arrays) == len(small.arrays) + len(small.test_arrays)
    folds = [protocols.without_fold(whole, fold) for fold in range(FOLDS)]
    assert sorted(np.hstack([pair_keys(fold.test_arrays) for fold in folds])) == sorted(
        pair_keys(whole.arrays)
    )
    assert not any(np.isin(fold.test_arrays.users, fold.arrays.users).any() for fold in folds)


def test_a_history_is_revealed_by_count_or_by_share(small):
    fold = small.with_split(small.arrays, ratings_of(range(10), [3] * 10))
    splits = [protocols.newcomers(fold, revealed) for revealed in ("5", "10", "80%")]
    assert [(len(one.revealed), len(one.hidden)) for one in splits] == [(5, 5), (0, 0), (8, 2)]


def test_a_sequences_last_item_but_one_is_in_the_history_and_not_in_the_graph(small):
    events = replace(ratings_of([7, 3, 9, 4], [np.nan] * 4), timestamps=np.arange(4))
    split = protocols.clicks(replace(small.with_split(events), times_are_order=True))
    cases = list_cases(split)
    assert (split.known.arrays.items.tolist(), split.top) == ([7, 3], 10)
    assert (cases.queries[0].history.items.tolist(), cases.relevant[0].tolist()) == ([3, 7, 9], [4])
    assert protocols.clicks(small).top == 20


def test_new_items_have_no_event_left_and_are_all_that_is_ranked(small):
    split, years = protocols.new_items(small), small.items["year"].to_numpy(int)
    assert years[split.known.arrays.items].max() < years[split.hidden.items].min()
    last = years[small.arrays.items].max()
    np.testing.assert_array_equal(list_cases(split).allowed, (years >= last - 7) & (years < last))


def test_a_test_session_reveals_all_but_its_last_click(small):
    known = replace(ratings_of([1, 2, 1], [np.nan] * 3), timestamps=np.arange(3))
    test = replace(known, users=known.users + 1, items=np.array([5, 6, 5]))
    split = protocols.sessions(replace(small.with_split(known, test), times_are_order=True))
    cases = protocols.cases_of(plan("sessions")[0], split)
    ((history, barred, again),) = cases.queries
    assert (history.log.items.tolist(), history.user, len(barred), again) == ([5, 6], -1, 0, True)
    assert (cases.relevant[0].tolist(), split.top) == ([5], 20)


def test_recipes_are_the_defaults_and_the_papers_with_no_time_budget():
    recipes = {(run.dataset, run.method, run.seed): run for run in plan("benchmark")}
    assert recipe_for(recipes["douban", "igpl-plus", 2], 1) == make_recipe(
        settings={"seed": 2, "minutes": None, "validation": 0, "signals": False}
    )
    assert recipe_for(recipes["ml-100k", "igmc", 0], 1) == paper_recipe("igmc", "ml-100k")
    assert ("douban", "igmc", 1) not in recipes
    (transfer,) = plan("transfer", Choice(["douban"], ["igmc"], ["ml-100k"]))
    assert recipe_for(transfer, 1) == paper_recipe("igmc", "ml-100k")
    for name in EXPERIMENTS:
        assert all(recipe_for(run, 1).minutes is None for run in plan(name) if run.method.startswith("ig"))


@pytest.mark.parametrize("method", ABLATIONS)
def test_every_ablation_has_a_recipe_of_its_own(method):
    runs = plan("ablations", Choice(["mine"], [method]))
    assert len({str(recipe_for(run, 1)) for run in runs}) == len(ABLATIONS[method])


def test_no_model_is_tested_on_the_people_of_its_training_data():
    runs = plan("transfer", Choice(["bundled", "ml-latest-small"]), sources=[])
    assert {(run.variant, run.dataset) for run in runs} == {("bundled",) * 2, ("ml-latest-small",) * 2}
    assert {run.dataset for run in plan("new-users") if run.method == "shipped"} == {"ml-100k"}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("speed", {}, "Choose from benchmark"),
        ("benchmark", {"methods": ["ease"]}, "no benchmark method 'ease'"),
        ("benchmark", {"variants": ["20"]}, "Leave it out"),
        ("benchmark", {"folds": [0]}, "Only new-users"),
        ("benchmark", {"seeds": [-1]}, "A seed must be"),
        ("sparsity", {"variants": ["50"]}, "Choose from 20, 40"),
        ("new-users", {"folds": [5]}, "Choose from 0, 1"),
    ],
)
def test_a_wrong_choice_says_what_to_do(name, change, message):
    with pytest.raises(IgplError, match=message):
        plan(name, replace(Choice(), **change))

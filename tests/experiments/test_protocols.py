from dataclasses import replace

import numpy as np
import pytest
import torch

from igpl_engine.core.dataset import RatingArrays, pair_keys
from igpl_engine.core.metrics import rmse
from igpl_engine.errors import IgplError
from igpl_engine.experiments import gcmc, lists, splits
from igpl_engine.experiments.plans import ABLATIONS, EXPERIMENTS, FOLDS, Choice, plan
from igpl_engine.experiments.recipes import describe, recipe_for
from igpl_engine.training.recipe import make_recipe, paper_recipe
from tests.builders import random_dataset, with_values


def ratings_of(items, values):
    return RatingArrays(np.zeros(len(items), np.int32), np.array(items), np.array(values, float))


def test_sparsity_keeps_the_oldest(bundled):
    split = splits.with_test(bundled)
    kept = splits.oldest(split, 20)
    assert len(kept.arrays) == 18_001
    assert kept.arrays.timestamps.max() == np.sort(split.arrays.timestamps)[18_000]
    assert kept.test_arrays is split.test_arrays


def test_each_user_is_new_in_one_fold(small):
    whole = splits.all_ratings(small)
    assert len(whole.arrays) == len(small.arrays) + len(small.test_arrays)
    folds = [splits.without_fold(whole, fold) for fold in range(FOLDS)]
    assert sorted(np.hstack([pair_keys(fold.test_arrays) for fold in folds])) == sorted(
        pair_keys(whole.arrays)
    )
    assert not any(np.isin(fold.test_arrays.users, fold.arrays.users).any() for fold in folds)


def test_a_history_is_revealed_by_count_or_by_share():
    history = ratings_of(range(10), [3] * 10)
    sizes = {
        revealed: [(len(one.revealed), len(one.hidden)) for one in splits.newcomers(history, revealed)]
        for revealed in ("5", "10", "80%")
    }
    assert sizes == {"5": [(5, 5)], "10": [], "80%": [(8, 2)]}


def test_lists_are_judged_as_by_hand(small):
    nothing = ratings_of([], [])
    hidden = [ratings_of([1, 7, 8], [4, 5, 3]), ratings_of([2], [1])]
    people = [splits.Newcomer(nothing, ratings) for ratings in hidden]
    judged = lists.judge([np.array([8, 1, 3]), np.array([2, 3, 4])], people, small)
    second = 1 / np.log2(3)
    assert judged == pytest.approx(
        {"ndcg": second / (1 + second), "recall": 0.5, "coverage": 0.1, "users": 1}
    )


@pytest.mark.parametrize(("users", "items"), [(20, 40), (60, 15)])
def test_ease_agrees_with_its_closed_form(users, items):
    dataset = random_dataset(1, users, items, density=0.5)
    ease, ratings = lists.Ease(dataset, "liked", 3), dataset.arrays
    assert ease.dual == (users < items)
    matrix = np.zeros((users, items))
    matrix[ratings.users, ratings.items] = ratings.values >= 4
    inverse = np.linalg.inv(matrix.T @ matrix + 3 * np.eye(items))
    weights = np.eye(items) - inverse / np.diag(inverse)
    scores = ease.scores(ratings_of([0, 1, 2], [5, 2, 4]))
    assert scores[3:].any()
    np.testing.assert_allclose(scores[3:], (weights[0] + weights[2])[3:], atol=1e-10)


def test_gcmc_has_the_outputs_and_gradients_of_a_dense_one():
    dataset = random_dataset(2, 12, 9, density=0.6)
    levels, recipe = gcmc._levels(dataset.arrays.values), gcmc.GcmcRecipe(units=4, width=3)
    network, (pattern, order) = gcmc._Network(dataset, levels, recipe), gcmc._pattern(dataset, dataset.arrays)
    users, items = dataset.arrays.users, dataset.arrays.items + 12
    links = torch.zeros(5, 21, 21)
    links[levels, users, items] = links[levels, items, users] = 1
    links /= links.sum((0, 2)).clamp(1)[:, None]
    hidden = torch.einsum("rij,jru->iru", links, network.messages.view(21, 5, 4)).relu()
    rows = hidden.flatten(1) @ network.dense
    dense = torch.einsum("rb,pi,bij,pj->rp", network.mixture, rows[users], network.bases, rows[items])
    results = [
        [logits, *torch.autograd.grad(logits.sin().sum(), list(network.parameters()))]
        for logits in (network(pattern), dense[:, order])
    ]
    torch.testing.assert_close(*results)


def test_gcmc_finds_planted_tastes():
    dataset = random_dataset(3, 60, 60, density=1.0)
    agree = dataset.arrays.users % 2 == dataset.arrays.items % 2
    split = with_values(dataset, np.where(agree, 5.0, 1.0)).hold_out(0.1, 0)
    predicted = gcmc.predict_gcmc(split, split.test_arrays, gcmc.GcmcRecipe(epochs=60), lambda fraction: None)
    assert rmse(predicted, split.test_arrays.values) < 0.7  # biases alone give 2


def test_recipes_are_the_defaults_and_the_papers_with_no_time_budget():
    recipes = {(run.dataset, run.method, run.seed): run for run in plan("benchmark")}
    assert recipe_for(recipes["douban", "igpl-plus", 2], 1) == make_recipe(
        settings={"seed": 2, "minutes": None, "validation": 0}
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
    assert len({str(describe(recipe_for(run, 1))) for run in runs}) == len(ABLATIONS[method])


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

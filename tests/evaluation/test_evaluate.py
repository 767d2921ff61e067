from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.core.dataset import DAY, pair_keys
from igpl_engine.evaluation import evaluate as evaluation
from igpl_engine.evaluation.measuring import Measurer
from igpl_engine.methods.ease import Ease
from igpl_engine.methods.method import Method
from igpl_engine.training.recipe import make_recipe
from tests.builders import random_dataset


@dataclass(eq=False)
class Backwards(Method):
    name, label = "backwards", "Backwards"

    def scores(self, histories):
        return -np.bincount(self.dataset.arrays.items, None, len(self.dataset.items))


@pytest.fixture(scope="module")
def shop():
    dataset = random_dataset(0, 300, 80, density=0.4)
    times = 10**9 + 61 * np.arange(len(dataset.arrays))
    return igpl.load_dataset(dataset.ratings.assign(timestamp=times))


@pytest.fixture
def hidden(monkeypatch):
    """The pairs that each evaluation is judged on, by their ids."""
    seen, real = [], Measurer.measure

    def measure(self, task, methods, people, *rest):
        split = people.split
        seen.append(pairs(split.known.with_split(split.hidden)))
        assert not np.isin(pair_keys(split.hidden), pair_keys(split.known.arrays)).any()
        return real(self, task, methods[:1], people, *rest)

    monkeypatch.setattr(Measurer, "measure", measure)
    return seen


def pairs(dataset):
    return set(zip(dataset.events["user"], dataset.events["item"], strict=True))


@pytest.mark.slow
def test_the_shipped_model_beats_the_baselines_on_data_that_it_never_saw(named):
    result = igpl.evaluate(named("ml-100k"), tasks="new", users=40)
    table = result.table.set_index(["method", "metric"])
    assert (result.ratings, result.users, result.left_out, result.outcome) == (20_000, 40, 0, "better")
    assert ((table["low"] < table["value"]) & (table["value"] < table["high"])).all()
    assert table.loc[("Damped biases", "rmse"), "value"] == pytest.approx(0.955, abs=0.001)
    assert table.loc[("IGPL+", "rmse"), "value"] < 0.9
    assert table.loc[("IGPL+", "ndcg"), "value"] > table.loc[("Most liked", "ndcg"), "value"]
    assert set(result.settings) == {"EASE", "Recently popular"}


@pytest.mark.parametrize("split", ["random", "time", "last"])
def test_there_is_no_verdict_on_learned_pairs_after_additions_reordering_and_retraining(shop, split):
    first, second = (igpl.load_dataset(shop.ratings[rows]) for rows in (slice(2000, None), slice(1500)))
    model = igpl.train(first, recipe=make_recipe("igmc", {"epochs": 0.01, "validation": 0}))
    recipe = make_recipe("igmc", {"epochs": 0.01, "validation": 0}, model.card.design)
    model = igpl.train(second, recipe=recipe, start=model)
    result = igpl.evaluate(
        igpl.load_dataset(shop.ratings.sample(frac=1, random_state=0)), model, split=split, users=0
    )
    assert "the model learned from this data" in result.verdict


def test_the_baselines_are_shown_where_the_model_has_learned_all_that_is_hidden(shop):
    model = igpl.train(shop, recipe=make_recipe("igmc", {"epochs": 0.01, "validation": 0}))
    result = igpl.evaluate(shop, model, split="last")
    assert (result.outcome, result.comparisons, result.left_out) == ("none", [], 0) and result.users > 30
    assert {"EASE", "Most liked"} <= set(result.table["method"])
    assert model.label not in set(result.table["method"])


@pytest.mark.slow
def test_the_shipped_model_is_judged_only_on_what_it_left_out(bundled, hidden):
    for data in (bundled, igpl.load_dataset(bundled.ratings[::-1])):
        igpl.evaluate(data, users=0)
    model = evaluation.Checkpoint()
    unlearned = bundled.arrays.take(~model.learned(bundled).may_know(bundled))
    assert 3000 < len(hidden[0]) <= len(unlearned) < 11_000
    assert hidden[0] == hidden[1] <= pairs(bundled.with_split(unlearned))


def test_a_model_of_unknown_past_gets_no_verdict(shop):
    model = replace(igpl.train(random_dataset(5), "igmc", epochs=0.01), learned=None)
    result = igpl.evaluate(shop, model, users=0)
    assert (result.outcome, result.comparisons) == ("none", [])
    assert "0.1.0" in result.verdict


def test_any_method_can_be_judged_and_a_bad_one_is_called_worse(shop):
    result = igpl.evaluate(shop, Backwards(), methods=[Ease()])
    assert (result.outcome, result.table["method"][0]) == ("worse", "Backwards")
    assert result.table["method"].tolist().count("EASE") == 1


@pytest.mark.parametrize(
    ("seconds_apart", "split"), [(1, "pairs hidden at random"), (DAY, "everything after")]
)
def test_ratings_are_split_by_time_where_people_rate_as_they_go(shop, seconds_apart, split):
    table = igpl.load_dataset(
        shop.ratings.assign(timestamp=10**9 + seconds_apart * np.arange(len(shop.arrays)))
    )
    assert igpl.evaluate(table, Backwards(), tasks="new").split.startswith(split)
    learned_to_the_end = igpl.train(table, "igmc", epochs=0.01)
    assert "random" in igpl.evaluate(table, learned_to_the_end, tasks="new", users=0).split


def test_clicks_have_no_rmse(shop):
    clicks = shop.with_split(replace(shop.arrays, values=np.full(len(shop.arrays), np.nan)))
    result = igpl.evaluate(clicks, Ease(), split="time")
    assert (set(result.table["metric"]), result.ratings) == ({"ndcg"}, 0)
    assert "rating" not in (result.verdict + result.basis).lower()


def test_a_test_table_is_judged_whole_and_its_pairs_leave_the_graph(shop, hidden):
    strangers = pd.DataFrame({"user": ["new", "u3"], "item": ["i3", "new"], "rating": [4.0, 2.0]})
    test = pd.concat([shop.ratings[:300].drop(columns="timestamp"), strangers])
    result = igpl.evaluate(shop, test=test, users=0)
    assert result.ratings == len(hidden[0]) == 302
    assert "300 test pairs" in result.notes[-1]


def test_sparse_data_is_called_too_sparse():
    result = igpl.evaluate(random_dataset(0))
    assert (result.too_sparse, result.outcome) == (True, "none")
    assert "too sparse" in result.verdict


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "time"}, "has no dates"),
        ({"split": "last"}, "has no times"),
        ({"split": "test"}, "has no test split"),
        ({"split": "best"}, "Choose from random"),
        ({"split": "time", "test": "x.csv"}, "its own split"),
        ({"methods": ["recently-popular"]}, "needs dates"),
        ({"tasks": ["again"]}, "has ratings, and not purchases"),
        ({"tasks": "best"}, "Choose from new, again"),
        ({"methods": ["svd"]}, "no method 'svd'"),
        ({"test": pd.DataFrame({"user": ["u1"], "item": ["i1"], "rating": [9]})}, "outside the scale"),
    ],
)
def test_a_wrong_request_says_what_to_do(options, message):
    with pytest.raises(igpl.IgplError, match=message):
        igpl.evaluate(random_dataset(0), **options)

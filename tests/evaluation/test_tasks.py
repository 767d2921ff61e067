"""Each task's cases and rivals against an answer that is known, and a verdict before and after tuning."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.core.dataset import DAY, RatingArrays
from igpl_engine.evaluation import cases, splits
from igpl_engine.evaluation.hiding import Hiding
from igpl_engine.evaluation.tasks import TASKS
from igpl_engine.graph.history import History
from igpl_engine.methods.method import Method, Query
from igpl_engine.methods.networks import Checkpoint
from igpl_engine.methods.registry import make_method
from igpl_engine.networks.learned import learned_by
from igpl_engine.training.recipe import make_recipe
from igpl_engine.training.validation import hold_out
from tests.builders import random_dataset


def log(*rows, baskets=None):
    """From (user, item, day)."""
    users, items, days = np.array(rows, np.int32).T
    events = RatingArrays(
        users, items, np.full(len(rows), np.nan), DAY * days.astype(np.int64), baskets=baskets
    )
    return random_dataset(0).with_split(events)


@pytest.fixture(scope="module")
def grocer():
    """Each customer has staples in one aisle, and ten products of each aisle arrive late."""
    rng, rows = np.random.default_rng(0), []
    for user in range(150):
        staples = 30 * (user % 4) + rng.choice(20, 3, replace=False)
        for day in rng.choice(100, 8, replace=False):
            others = 30 * (user % 4) + rng.choice(30 if day > 92 else 20, 3)
            when = 1_700_000_000 + day * DAY + user
            rows += [(f"c{user}", f"p{item}", when, f"o{user}-{day}") for item in {*staples, *others}]
    items = pd.DataFrame({"item": [f"p{item}" for item in range(120)], "aisle": np.repeat(list("abcd"), 30)})
    events = pd.DataFrame(rows, columns=["user", "item", "timestamp", "basket"])
    return igpl.load_dataset(events, item_names=items.assign(title=items["item"]))


@pytest.fixture(scope="module")
def clicks():
    """Each click is on the item after the last, or else on the last again."""
    rng = np.random.default_rng(0)
    items = (rng.integers(50, size=(400, 1)) + np.cumsum(rng.random((400, 6)) < 0.8, 1)) % 50
    users, places = np.indices(items.shape)
    table = {
        "user": users.ravel(),
        "item": items.ravel(),
        "timestamp": (1_700_000_000 + 999 * users + places).ravel(),
    }
    return igpl.load_dataset(pd.DataFrame(table))


@dataclass(eq=False)
class Blind(Method):
    name, label = "blind", "Blind"

    def scores(self, histories):
        return np.zeros(len(self.dataset.items))


def test_a_table_is_asked_what_it_supports(grocer, clicks, bundled):
    def supported(dataset):
        return [name for name, task in TASKS.items() if not task.obstacle(dataset)]

    assert supported(grocer) == ["new", "again", "basket", "cold"]
    assert supported(grocer.with_split(replace(grocer.arrays, baskets=None))) == supported(grocer)
    assert supported(clicks) == ["new", "next"]
    assert supported(bundled) == ["new", "cold"]


def test_each_task_has_its_own_rivals_and_verdict(grocer, clicks):
    answers = igpl.evaluate(grocer, Blind()).tasks | igpl.evaluate(clicks, Blind(), tasks="next").tasks
    rivals = {name: one.table.set_index("method")["value"] for name, one in answers.items()}
    assert rivals["again"]["Own most bought"] > 0.7
    assert rivals["next"]["Transition counts"] > 0.85 > rivals["next"]["Own items, then transitions"]
    assert rivals["basket"]["Same-basket counts"] > 2 * rivals["basket"]["Blind"]
    assert rivals["cold"]["Shared attributes"] > 2 * rivals["cold"]["Blind"]
    assert {one.outcome for one in answers.values()} == {"worse"}


def test_a_split_that_cannot_serve_a_task_leaves_it_out_unless_it_is_named(grocer):
    assert list(igpl.evaluate(grocer, Blind(), split="random").tasks) == ["new"]
    assert igpl.evaluate(grocer, Blind(), split="random", tasks=["again"]).split.startswith(
        "everything after"
    )


def test_the_next_basket_is_the_first_hidden_day_with_its_repeats():
    split = splits.after(log((0, 1, 1), (0, 2, 1), (0, 1, 5), (0, 3, 5), (0, 4, 6), (1, 7, 5)), 2 * DAY)
    made = cases.next_basket_cases(split)
    assert [one.tolist() for one in made.relevant] == [[1, 3]]
    assert made.queries[0].again and not len(made.queries[0].barred)


def test_a_basket_comes_with_no_past_and_hides_its_rest():
    rows = [(0, 9, 1), *((0, item, 5) for item in (1, 2, 3, 4, 4, 5)), (1, 6, 5)]
    made = cases.basket_cases(splits.after(log(*rows, baskets=np.array([1, 2, 2, 2, 2, 2, 2, 3])), 2 * DAY))
    ((basket, barred, _),) = made.queries
    assert basket.is_basket and basket.user == -1 and basket.times is None and len(barred) == 3
    assert sorted([*basket.items, *made.relevant[0]]) == [1, 2, 3, 4, 5]


def test_the_simple_counts_are_as_by_hand():
    shop = log((0, 1, 1), (0, 2, 1), (1, 1, 2), (1, 2, 2), (1, 3, 2), (2, 1, 3), (2, 4, 4))
    old = [(0, 5, 1), (0, 5, 2), (0, 5, 3), (0, 6, 300), (0, 6, 300), (0, 6, 300), (0, 6, 300), (0, 1, 301)]
    history = History.of(log(*old).arrays, is_dated=True)

    def top(name, history, n):
        query = Query(history, history.items[:0], again=True)
        return make_method(name).fitted(shop).top([query], np.ones(40, bool), n)[0].items.tolist()

    assert top("most-bought", history, 1) == [5]
    assert top("most-bought-lately", history, 3) == [1, 6, 5]
    assert top("transitions", history, 2) == [2, 4]
    assert top("own-items", history, 4) == [1, 6, 5, 2]
    assert top("same-basket", History.in_order(np.array([3])), 3) == [1, 2, 3]


@pytest.mark.slow
def test_the_judged_lists_are_those_that_users_get(grocer):
    split = splits.by_time(grocer)
    recommender, method = igpl.Recommender(split.known, cache=False), Checkpoint().fitted(split.known)
    everything = np.ones(len(grocer.items), bool)
    for task in ("new", "again", "basket"):
        queries = TASKS[task].cases(split, 3, 0).queries
        for (history, *_), listed in zip(queries, method.top(queries, everything), strict=True):
            if task == "basket":
                served = recommender.bought_together(grocer.item_ids[history.items])
            else:
                filters = igpl.Filters(again=task == "again")
                served = recommender.recommend(grocer.user_ids[history.user], filters=filters)
            assert grocer.item_ids[listed.items].tolist() == served["item"].tolist()


@pytest.mark.parametrize("table", ["grocer", "clicks", "bundled"])
def test_training_leaves_out_all_that_an_evaluation_hides(table, request):
    dataset = request.getfixturevalue(table)
    split, source = hold_out(dataset, make_recipe(), is_tuning=True)
    learned = source.learned_rows(dataset)[0]
    assert np.count_nonzero(learned) == len(split.arrays) > len(dataset.arrays) / 2
    for hide in (splits.at_random, splits.by_time, splits.last_events):
        assert not learned[hide(dataset).rows].any()


@pytest.mark.slow
def test_the_same_events_are_judged_before_and_after_training(grocer, tmp_path):
    igpl.train(grocer, epochs=0.02).save(tmp_path / "own.safetensors")
    memory = learned_by(igpl.load_model(tmp_path / "own.safetensors"), grocer)
    assert memory.share_known(grocer) > 0.5
    for task in ("new", "again", "basket", "cold"):
        before, after = (Hiding(grocer, grocer, one, 0, False) for one in ([], [memory]))
        first, second = (one.cases(task, "time", True, 3000) for one in (before, after))
        assert not after.is_learned(second.split) and not second.split.ignored
        assert [one.tolist() for one in first.relevant] == [one.tolist() for one in second.relevant]

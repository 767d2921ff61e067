"""What every method promises, on every kind of table."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from igpl_engine import IgplError
from igpl_engine.core.dataset import Scale
from igpl_engine.core.repeats import joined
from igpl_engine.experiments import probe as probing
from igpl_engine.experiments.hooks import miniature
from igpl_engine.graph.history import History
from igpl_engine.methods.method import LISTS, RATINGS, Query
from igpl_engine.methods.registry import make_method, method_names
from tests.builders import random_dataset

NAMES = method_names()
KINDS = ("ratings", "mixed", "clicks", "sequences")


@cache
def table(kind):
    """Users 0 and 1 and item 0 have no events."""
    dataset = random_dataset(0, 40, 50, density=0.5)
    events = dataset.arrays.take((dataset.arrays.users > 1) & (dataset.arrays.items > 0))
    rows = np.arange(len(events))
    blank = {"ratings": rows < 0, "mixed": rows % 3 == 0}.get(kind, rows >= 0)
    events = replace(
        events, values=np.where(blank, np.nan, events.values - 3), timestamps=10**9 + 3601 * rows
    )
    if kind == "clicks":
        events = joined(events, events.take(rows[:60]))
        events = replace(events, weights=np.float32(1 + np.arange(len(events)) % 4))
    items = dataset.items.assign(popularity=pd.array(range(50), "Int64"))
    return replace(
        dataset, arrays=events, items=items, scale=Scale(-2, 2, 1), times_are_order=kind == "sequences"
    )


@cache
def fit(name, kind):
    return miniature(make_method(name), LISTS).fitted(table(kind))


def fitted(name, kind, output):
    """None where the method says that it cannot, and then it must refuse in words."""
    method = make_method(name)
    if output in method.outputs and not method.obstacle(table(kind)):
        return fit(name, kind)
    with pytest.raises(IgplError, match=r"needs|gives no"):
        method.check(table(kind), output)
    return None


def queries(kind):
    ratings = np.float32([2, -2, 1] if kind in ("ratings", "mixed") else [np.nan] * 3)
    histories = [
        History(np.array([3, 7, 9]), ratings),
        History(np.array([0, 12, 20]), ratings, times=np.array([3, 1, 2])),
        History(np.zeros(0, int), ratings[:0]),
    ]
    return [Query(history, np.append(history.items, 5)) for history in histories]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", NAMES)
def test_a_list_is_ordered_allowed_and_the_same_alone_as_in_a_batch(name, kind):
    if (method := fitted(name, kind, LISTS)) is None:
        return
    allowed, asked = np.arange(50) % 7 > 0, queries(kind)
    for query, (items, scores) in zip(asked, method.top(asked, allowed, 4), strict=True):
        assert 0 < len(set(items)) == len(items) <= 4
        assert allowed[items].all() and not np.isin(items, query.barred).any()
        assert np.isfinite(scores).all() and (np.diff(scores) <= 0).all()
        np.testing.assert_allclose(method.top([query], allowed, 4)[0].scores, scores, atol=1e-4)
    assert method.top([], allowed) == []
    assert not len(method.top(asked, np.zeros(50, bool))[0].items)


@pytest.mark.parametrize("kind", KINDS[:2])
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
def test_a_rating_is_on_the_scale_for_any_pair_in_any_order(name, kind):
    if (method := fitted(name, kind, RATINGS)) is None:
        return
    users, items = np.array([9, 0, 5, 1, 9, 30]), np.array([4, 8, 0, 0, 4, 2])
    ratings = method.predict(users, items)
    assert (np.abs(ratings) <= 2).all() and np.ptp(ratings) > 0
    np.testing.assert_allclose(method.predict(users[::-1], items[::-1]), ratings[::-1], atol=1e-5)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
def test_no_rating_is_predicted_for_clicks(name):
    with pytest.raises(IgplError, match=r"needs|no ratings"):
        fit(name, "clicks").predict(np.array([3]), np.array([3]))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_test_split_is_out_of_reach_and_the_method_stays_unfitted(name):
    method, split = miniature(make_method(name), LISTS), table("ratings").hold_out(0.1, 0)
    if not method.obstacle(split):
        assert method.fitted(split).dataset.test_arrays is None
    assert not hasattr(method, "dataset")


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_probe_repeats(name, monkeypatch):
    method = make_method(name)
    if name == "als":
        pytest.importorskip("implicit")
    for output in method.outputs:
        first = probing.probe(method, output)
        monkeypatch.setattr(probing, "_probes", {})
        assert np.ptp(first) > 0.002
        assert probing.agree(first, probing.probe(method, output))


@pytest.mark.slow
def test_a_probe_is_not_that_of_the_same_recipe_under_other_rules():
    ruled = make_method("igmc")
    assert not probing.agree(probing.probe(replace(ruled, ruled=False), LISTS), probing.probe(ruled, LISTS))


def test_each_half_of_igpl_plus_scores_in_its_own_way():
    methods = map(make_method, ("shipped", "signals-alone", "subgraph-alone"))
    assert not any(
        probing.agree(*two) for two in combinations([probing.probe(one, LISTS) for one in methods], 2)
    )

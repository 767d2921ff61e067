from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch

from igpl_engine import IgplError
from igpl_engine.core.dataset import RatingArrays
from igpl_engine.core.metrics import rmse
from igpl_engine.graph.history import History
from igpl_engine.methods import ease
from igpl_engine.methods.gcmc import Gcmc
from igpl_engine.methods.gcmc import network as gcmc
from igpl_engine.methods.method import Method, Query
from igpl_engine.methods.recently_popular import RecentlyPopular
from igpl_engine.methods.registry import make_method, register
from tests.builders import random_dataset, with_values


@pytest.mark.parametrize("sparse_cost", [0, 10**9])
@pytest.mark.parametrize(("users", "items"), [(20, 40), (60, 15)])
def test_ease_agrees_with_its_closed_form(users, items, sparse_cost, monkeypatch):
    monkeypatch.setattr(ease, "_SPARSE_COST", sparse_cost)
    dataset = random_dataset(1, users, items, density=0.5)
    fitted, ratings = ease.Ease("liked", 3).fitted(dataset), dataset.arrays
    assert fitted.dual == (users < items)
    matrix = np.zeros((users, items))
    matrix[ratings.users, ratings.items] = ratings.values >= 4
    inverse = np.linalg.inv(matrix.T @ matrix + 3 * np.eye(items))
    weights = np.eye(items) - inverse / np.diag(inverse)
    (scores,) = fitted.scores([History(np.arange(3), np.float32([5, 2, 4]))])
    assert scores[3:].any()
    np.testing.assert_allclose(scores[3:], (weights[0] + weights[2])[3:], atol=1e-5)


@pytest.mark.parametrize("name", ["ease", "als"])
def test_a_newcomer_gets_the_items_of_their_own_camp(name):
    if name == "als":
        pytest.importorskip("implicit")
    dataset = random_dataset(3, 200, 40, density=2.0)
    dataset = dataset.with_split(dataset.arrays.take(dataset.arrays.users % 2 == dataset.arrays.items % 2))
    history = History(np.array([1, 3, 5, 7]), np.full(4, np.nan, np.float32))
    (listed,) = make_method(name).fitted(dataset).top([Query(history, history.items)], np.ones(40, bool), 5)
    assert (listed.items % 2 == 1).all()


def test_a_liked_event_counts_half_after_one_half_life():
    days = np.array([0, 0, 10, 10]) * 86_400
    events = RatingArrays(np.arange(4), np.array([0, 0, 1, 2]), np.array([5, np.nan, 4, 1]), days)
    counts = RecentlyPopular(5).fitted(random_dataset(0).with_split(events)).scores([])
    assert counts[:3].tolist() == [0.5, 1, 0]


def test_gcmc_has_the_outputs_and_gradients_of_a_dense_one():
    dataset = random_dataset(2, 12, 9, density=0.6)
    levels = gcmc._levels(dataset.arrays.values)
    network = gcmc.GcmcNetwork(dataset, levels, Gcmc(units=4, width=3))
    pattern, entries = gcmc._pattern((12, 9), dataset.arrays.users, dataset.arrays.items)
    users, items = dataset.arrays.users, dataset.arrays.items + 12
    links = torch.zeros(5, 21, 21)
    links[levels, users, items] = links[levels, items, users] = 1
    links /= links.sum((0, 2)).clamp(1)[:, None]
    hidden = torch.einsum("rij,jru->iru", links, network.messages.view(21, 5, 4)).relu()
    rows = hidden.flatten(1) @ network.dense
    dense = torch.einsum("rb,pi,bij,pj->rp", network.mixture, rows[users], network.bases, rows[items])
    results = [
        [logits, *torch.autograd.grad(logits.sin().sum(), list(network.parameters()))]
        for logits in (network(pattern)[:, entries], dense)
    ]
    torch.testing.assert_close(*results)


def test_gcmc_finds_planted_tastes():
    dataset = random_dataset(3, 60, 60, density=1.0)
    agree = dataset.arrays.users % 2 == dataset.arrays.items % 2
    split = with_values(dataset, np.where(agree, 5.0, 1.0)).hold_out(0.1, 0)
    test = split.test_arrays
    predicted = replace(Gcmc(), epochs=60).fitted(split).predict(test.users, test.items)
    assert rmse(predicted, test.values) < 0.7  # biases alone give 2


@pytest.mark.parametrize(("taken", "message"), [("ease", "already"), ("../up", "letters, digits")])
def test_a_script_cannot_take_a_built_in_name_or_a_path(taken, message):
    @dataclass
    class Mine(Method):
        name, label = taken, "Mine"

    with pytest.raises(IgplError, match=message):
        register(Mine)

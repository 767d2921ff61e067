from itertools import count

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.loader import DataLoader
from torch_geometric.nn import RGCNConv, SAGEConv

import igpl_engine as igpl
from igpl_engine.core.dataset import Scale
from igpl_engine.errors import Cancelled
from igpl_engine.training.recipe import make_recipe
from tests.builders import random_dataset, with_values

RANDOM = random_dataset(0, n_users=40, n_items=40, density=0.3)
CONTINUOUS = with_values(
    RANDOM, np.random.default_rng(0).uniform(-10, 10, len(RANDOM.arrays)), Scale(-10, 10)
)


class Plain(nn.Module):
    def __init__(self, features, relations):
        super().__init__()
        self.layer, self.head = RGCNConv(features, 8, relations), nn.Linear(16, 1)

    def states(self, data):
        return self.layer(data.x, data.edge_index, data.edge_type)

    def forward(self, data):
        x = self.states(data)
        return 3 + self.head(torch.cat([x[data.user_index], x[data.item_index]], 1))


class Stateful(Plain):
    """All that keeps or draws something beside the learned weights."""

    def __init__(self, features, relations):
        super().__init__(features, relations)
        self.lazy, self.rest = SAGEConv(-1, 8), nn.Sequential(nn.BatchNorm1d(8), nn.Dropout())
        self.head.bias.requires_grad_(False)

    def states(self, data):
        return self.rest(self.lazy(super().states(data), data.edge_index))


def test_a_class_learns():
    by_item = with_values(RANDOM, 1.0 + 4 * (RANDOM.arrays.items % 2))
    recipe = make_recipe(Plain, {"epochs": 4, "learning_rate": 0.05, "validation": 0.2})
    assert igpl.train(by_item, Plain, recipe=recipe).card.validation["rmse"] < 1  # guessing gives 2


def test_a_class_with_state_resumes_saves_and_trains_on(tmp_path):
    recipe = make_recipe(Stateful, {"epochs": 1, "hops": 2, "cap": 5, "genres": True, "edge_dropout": 0.2})
    model, steps = igpl.train(RANDOM, Stateful, recipe=recipe), count()
    with pytest.raises(Cancelled):
        igpl.train(
            RANDOM, Stateful, recipe=recipe, resume=tmp_path / "run", should_stop=lambda: next(steps) > 2
        )
    resumed = igpl.train(RANDOM, Stateful, recipe=recipe, resume=tmp_path / "run")
    assert resumed.card.weights_hash == model.card.weights_hash

    model.save(path := tmp_path / "mine.safetensors")
    loaded = igpl.load_model(path, Stateful)
    before, after = (igpl.Recommender(RANDOM, one).score("u1", RANDOM.item_ids) for one in (model, loaded))
    assert before.score.nunique() > 10
    assert before.equals(after)
    assert igpl.train(RANDOM, start=loaded, epochs=0.2).card.started_from == model.card.weights_hash
    with pytest.raises(igpl.IgplError, match=r"load_model\(path, Stateful\)"):
        igpl.load_model(path)
    with pytest.raises(igpl.IgplError, match="other layers"):
        igpl.load_model(path, Plain)


def test_a_wrong_output_is_named():
    class PerNode(Plain):
        def forward(self, data):
            return self.states(data)

    with pytest.raises(igpl.IgplError, match=r"PerNode\.forward must return .* one rating for each subgraph"):
        igpl.train(RANDOM, PerNode)


@pytest.mark.parametrize("dataset", [RANDOM, CONTINUOUS])
def test_a_trained_class_reads_the_subgraphs_of_the_data_set(dataset):
    model = igpl.train(dataset, Plain, recipe=make_recipe(Plain, {"epochs": 0.2, "cap": 4, "validation": 0}))
    batch = next(iter(DataLoader(igpl.SubgraphDataset(dataset, cap=4), batch_size=30)))
    predicted = igpl.Recommender(dataset, model).predict(dataset.ratings[:30]).predicted_rating
    np.testing.assert_allclose(model.networks[0].module(batch).detach().flatten(), predicted, atol=1e-5)
    np.testing.assert_allclose(batch.y, dataset.ratings.rating[:30], rtol=1e-6)


def labelled_edges(data):
    """The nodes of one label may come in any order."""
    ends = data.x.argmax(1)[data.edge_index].tolist()
    return sorted(zip(*ends, data.edge_type.tolist(), data.edge_attr.tolist(), strict=True))


def test_widths_and_edge_types_are_the_data_sets_own():
    sparse = random_dataset(1, density=0.05)
    sparse = with_values(sparse, np.random.default_rng(0).uniform(1, 5, len(sparse.arrays)), Scale(1, 5))
    subgraphs = igpl.SubgraphDataset(sparse, hops=2)
    model = igpl.train(sparse, recipe=make_recipe("igmc", {"hops": 2, "epochs": 1}))
    recommender, sizes = igpl.Recommender(sparse, model), set()
    for data, row in zip(subgraphs, sparse.ratings.itertuples(), strict=True):
        exported = recommender.subgraph(row.user, row.item).to_pyg()
        assert data.x.shape[1] == 6
        assert torch.equal(data.x, exported.x)
        assert labelled_edges(data) == labelled_edges(exported)
        np.testing.assert_allclose(subgraphs.levels[data.edge_type.numpy()], data.edge_attr, rtol=1e-6)
        sizes.add(int(data.x.argmax(1).max()))
    assert min(sizes) < 4 <= max(sizes)  # some subgraphs have no second hop


def test_the_cap_the_seed_and_the_split():
    split = CONTINUOUS.hold_out(0.2, 0)
    first, again, other = (igpl.SubgraphDataset(split, "test", cap=3, seed=seed) for seed in (0, 0, 1))
    assert [data.y.item() for data in first] == pytest.approx(list(split.test.rating))
    assert max(data.num_nodes for data in first) == 8
    edges = [torch.cat([data.edge_attr for data in one]).tolist() for one in (first, again, other)]
    assert edges[0] == edges[1] != edges[2]
    assert not set(edges[0]) & {data.y.item() for data in first}
    for wrong in ({"split": "test"}, {"hops": 0}, {"cap": 0}, {"split": "other"}):
        with pytest.raises(igpl.IgplError):
            igpl.SubgraphDataset(RANDOM, **wrong)


def test_a_class_is_evaluated_under_its_name():
    dataset = random_dataset(0, n_users=120, n_items=80, density=0.2)
    recipe = make_recipe(Plain, {"epochs": 0.1, "cap": 3, "validation": 0.2})
    table = igpl.evaluate(dataset, igpl.train(dataset, Plain, recipe=recipe), users=3).table
    assert np.isfinite(table.value[(table.method == "Plain") & (table.metric == "rmse")].item())

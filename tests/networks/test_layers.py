from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.nn import GCNConv, RGCNConv, SortAggregation
from torch_geometric.utils import to_dense_batch

from igpl_engine import IgplError
from igpl_engine.graph.blocks import group_by_size
from igpl_engine.graph.rating_graph import graph_of
from igpl_engine.networks.network import Noise
from igpl_engine.networks.papers import blocks
from igpl_engine.networks.papers.kernels.sort_pooling import falling_order
from igpl_engine.networks.papers.readouts import SortPooling
from tests.builders import random_dataset, untrained

DATASET = random_dataset(0, density=0.3)
GRAPH = graph_of(DATASET)
PAIRS = GRAPH.known_pairs(DATASET.arrays.users[:13], DATASET.arrays.items[:13])
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
ELSEWHERE = [pytest.param(torch.float64, id="plain torch"), pytest.param("cuda", marks=needs_cuda)]


def edge_index(batch):
    destinations = np.repeat(np.arange(len(batch.counts)), np.diff(batch.indptr))
    return torch.tensor(np.stack([batch.sources, destinations]))


def assert_same_values_and_gradients(ours, our_inputs, theirs, their_inputs, tolerance=2e-4):
    weights = torch.randn(ours.shape, generator=torch.Generator().manual_seed(1))
    mine, wanted = (
        [output, *torch.autograd.grad((output * weights.to(output)).sum(), inputs, materialize_grads=True)]
        for output, inputs in ((ours, our_inputs), (theirs, their_inputs))
    )
    for one, other in zip(mine, wanted, strict=True):
        scale = max(other.abs().max().item(), 1)
        torch.testing.assert_close(one, other.to(one), rtol=0, atol=tolerance * scale)


def with_stock_layers(network, sparse):
    """The network by torch-geometric's own layers, on the edges of a RelationalBatch."""
    design, edges, layers = network.design, [edge_index(sparse)], nn.ModuleList()
    for ours in network.layers:
        sizes = ours.in_channels, ours.out_channels
        layers.append(
            GCNConv(*sizes) if design.layer == "gcn" else RGCNConv(*sizes, 5, 4, aggr=design.aggregation)
        )
    layers.load_state_dict(network.layers.state_dict())
    if design.layer == "rgcn":
        edges.append(torch.tensor(sparse.edge_type).long())
    states = [torch.tensor(sparse.counts[:, -layers[0].in_channels :])]
    for layer in layers:
        states.append(layer(states[-1], *edges).tanh())
    states, first = torch.cat(states[1:], 1), sparse.first_nodes
    if design.readout == "target":
        pooled = torch.cat([states[first[:-1]], states[first[:-1] + 1]], 1)
    else:
        pooled = torch.stack([part.sum(0) for part in states.split(np.diff(first).tolist())])
    return network.output(network.hidden(pooled).relu()).flatten(), layers


@pytest.mark.slow
@pytest.mark.parametrize("edge_dropout", [0.0, 0.3])
@pytest.mark.parametrize(
    "settings",
    [
        {"width": 8},
        {"width": 48, "depth": 2, "aggregation": "mean", "readout": "sum"},
        {"width": 5, "hops": 2, "cap": 6},
        {"depth": 1},
        {"layer": "gcn"},
        {"layer": "gcn", "readout": "sum", "hops": 2, "cap": None},
    ],
)
def test_products_of_blocks_equal_stock_layers(settings, edge_dropout, monkeypatch):
    monkeypatch.setattr(blocks, "_OVERHEAD_ON_CPU", 100)
    network, noise = untrained(DATASET, "igmc", **settings), Noise(3, edge_dropout)
    same_reach = untrained(DATASET, "igmc", hops=network.design.hops, cap=network.design.cap)
    wanted, stock = with_stock_layers(network, same_reach.extract(GRAPH, PAIRS, noise))
    groups = network.extract(GRAPH, PAIRS, noise)
    assert len(groups) > 1 or "hops" in settings
    assert_same_values_and_gradients(
        network(groups)["rating"], [*network.layers.parameters()], wanted, [*stock.parameters()]
    )


def test_subgraphs_are_grouped_only_where_that_saves_more_than_it_costs():
    sizes = np.array([[100, 5], [4, 90], [98, 6], [5, 100], [3, 3]])
    assert sorted(sorted(group) for group in group_by_size(sizes, 3000)) in (
        [[0, 2], [1, 3, 4]],
        [[0, 2, 4], [1, 3]],
    )
    assert len(group_by_size(sizes, 10**6)) == 1


def test_a_block_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("igpl_engine.networks.papers.network._MOST_CELLS", 200)
    with pytest.raises(IgplError, match="Set a cap"):
        untrained(DATASET, "igmc", width=8).extract(GRAPH, PAIRS)


def test_a_batch_holds_each_subgraphs_edges_both_ways_with_their_ratings():
    batch = untrained(DATASET, "igmc", cap=None).extract(GRAPH, PAIRS)
    arrays = DATASET.arrays
    ratings = dict(
        zip(zip(arrays.users - GRAPH.n_users, arrays.items, strict=True), arrays.values, strict=True)
    )
    ends = edge_index(batch).numpy()
    rows = np.sort(batch.catalogue_rows[ends], axis=0)
    assert [ratings[pair] for pair in zip(*rows, strict=True)] == list(batch.edge_type + 1)
    assert set(zip(*ends, strict=True)) == set(zip(*ends[::-1], strict=True))
    subgraphs = np.searchsorted(batch.first_nodes, ends, side="right")
    np.testing.assert_array_equal(*subgraphs)


def test_edge_dropout_drops_each_direction_on_its_own():
    network = untrained(DATASET, "igmc")
    whole, thinned = (network.extract(GRAPH, PAIRS, Noise(7, share)) for share in (0.0, 0.2))
    kept = set(map(tuple, edge_index(thinned).T.tolist()))
    assert len(kept) / len(whole.sources) == pytest.approx(0.8, abs=0.03)
    assert np.mean([(b, a) in kept for a, b in kept]) == pytest.approx(0.8, abs=0.03)


def test_sort_pooling_equals_the_papers_convolutions():
    torch.manual_seed(0)
    first_nodes, pooling = np.array([0, 4, 30, 43]), SortPooling(7, k=13)
    states = [torch.randn(43, 6), torch.randn(43, 1)]
    per_node = nn.Conv1d(1, 16, 7, stride=7)
    per_node.weight.data, per_node.bias.data = (
        pooling.per_node.weight[:, None].data,
        pooling.per_node.bias.data,
    )
    stock = nn.Sequential(per_node, nn.ReLU(), nn.MaxPool1d(2), pooling.across_nodes, nn.ReLU())
    subgraphs = torch.arange(3).repeat_interleave(torch.tensor(np.diff(first_nodes)))
    wanted = stock(SortAggregation(13)(torch.cat(states, 1), subgraphs)[:, None])
    padded, is_real = to_dense_batch(torch.cat(states, 1), subgraphs, fill_value=9)
    torch.testing.assert_close(pooling(padded, padded[..., -1], is_real, 2), wanted.mT.flatten(1))


def test_the_adjacent_rating_penalty_follows_its_formula():
    network, wanted = untrained(DATASET, "igpl"), 0
    for layer in network.layers:
        matrices = torch.einsum("rb,bio->rio", layer.comp, layer.weight)
        wanted += sum((matrices[level + 1] - matrices[level]).square().sum() for level in range(4))
    compiled, plain = network.penalty(0.5), deepcopy(network).double().penalty(0.5)
    assert [compiled.loss, plain.item()] == pytest.approx([0.5 * wanted.item()] * 2, rel=1e-5)
    assert_is_the_gradient(compiled, 0.5 * wanted, network)


def assert_is_the_gradient(compiled, loss, network):
    wanted = torch.autograd.grad(loss, [*network.parameters()], materialize_grads=True)
    for ours, theirs in zip(compiled.vector.split([one.numel() for one in wanted]), wanted, strict=True):
        tolerance = 1e-3 * theirs.abs().max().item()
        torch.testing.assert_close(ours, theirs.flatten().to(ours), rtol=0, atol=tolerance)


@pytest.mark.parametrize("where", ELSEWHERE)
@pytest.mark.parametrize("pairs", [1, 13])
@pytest.mark.parametrize("readout", ["target", "sort", "sum"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"aggregation": "mean", "genres": True}, {"hops": 2, "cap": 4}, {"depth": 2}, {"depth": 6}],
)
def test_the_compiled_pass_equals_autograd_on_the_papers_networks(settings, readout, pairs, where):
    compiled = untrained(DATASET, "igmc", readout=readout, **settings)
    plain, noise, genres = deepcopy(compiled).to(where), Noise(5, 0.2), compiled.feature_table(DATASET)
    batches = {one: one.extract(GRAPH, PAIRS.take(slice(pairs)), noise) for one in (compiled, plain)}
    wanted = DATASET.arrays.values[:pairs].astype(np.float32)
    ours, loss = (one.squared_error(batch, genres, noise, wanted, 0.1) for one, batch in batches.items())
    assert ours.loss == pytest.approx(loss.item(), rel=1e-4)
    assert_is_the_gradient(ours, loss, plain)
    with torch.inference_mode():
        ratings, reference = (one(batch, genres)["rating"] for one, batch in batches.items())
    torch.testing.assert_close(ratings, reference.to(ratings), rtol=1e-4, atol=1e-4)


def test_the_quick_sort_is_a_stable_one():
    keys = np.random.default_rng(0).choice(
        np.float32([-np.inf, -2.5, -1e-30, -0.0, 0.0, 1e-30, 3, 4e20]), 200
    )
    np.testing.assert_array_equal(falling_order(keys), np.argsort(-keys, kind="stable"))


@pytest.mark.parametrize("where", ELSEWHERE)
@pytest.mark.parametrize("settings", [{}, {"genres": True}])
def test_compiled_igpl_plus_equals_the_path_that_other_devices_take(settings, where):
    compiled = untrained(DATASET, "igpl-plus", **settings)
    plain, noise, genres = deepcopy(compiled).to(where), Noise(5, 0.2), compiled.feature_table(DATASET)
    batch = compiled.extract(GRAPH, PAIRS, noise)
    assert_same_values_and_gradients(
        torch.column_stack([*compiled(batch, genres, noise).values()]),
        [*compiled.parameters()],
        torch.column_stack([*plain(batch, genres, noise).values()]),
        [*plain.parameters()],
    )

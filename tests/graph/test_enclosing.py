import networkx as nx
import numpy as np
import pytest

from igpl_engine import IgplError
from igpl_engine.graph import enclosing
from igpl_engine.graph.enclosing import NO_CAP, Reach, extract_one, most_nodes
from igpl_engine.graph.history import History
from igpl_engine.graph.rating_graph import DAMPING, graph_of
from tests.builders import random_dataset


def as_networkx(dataset):
    n_users, arrays = len(dataset.user_ids), dataset.arrays
    graph = nx.Graph()
    graph.add_nodes_from(range(n_users + len(dataset.items)))
    graph.add_weighted_edges_from(zip(arrays.users, arrays.items + n_users, arrays.values, strict=True))
    return graph


def reference(graph, user, item, hops, n_users):
    """The papers' definition: labels by node, and ratings by (user, item)."""
    distances = nx.multi_source_dijkstra_path_length(graph, {user, item}, cutoff=hops, weight=None)
    labels = {node: 2 * hop + (node >= n_users) for node, hop in distances.items()}
    edges = {(min(a, b), max(a, b)): rating for a, b, rating in graph.subgraph(labels).edges(data="weight")}
    edges.pop((user, item), None)
    return labels, edges


def described(subgraph):
    ends = zip(subgraph.nodes[subgraph.users], subgraph.nodes[subgraph.items], strict=True)
    edges = dict(zip(ends, subgraph.ratings, strict=True))
    assert len(edges) == len(subgraph.ratings)
    assert list(subgraph.labels[:2]) == [0, 1]
    return dict(zip(subgraph.nodes, subgraph.labels, strict=True)), edges


@pytest.mark.parametrize("hops", [1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_extraction_equals_networkx(seed, hops):
    dataset = random_dataset(seed, density=0.04 * (seed + 1))
    graph, plain, rng = graph_of(dataset), as_networkx(dataset), np.random.default_rng(seed)
    users = np.r_[dataset.arrays.users[:20], rng.integers(graph.n_users, size=20)]
    items = np.r_[dataset.arrays.items[:20], rng.integers(graph.n_items, size=20)]
    pairs, reach = graph.known_pairs(users, items), Reach(hops, NO_CAP, NO_CAP)
    for pair, bound in enumerate(most_nodes(graph, pairs, reach)):
        subgraph = extract_one(graph.adjacency, pairs, pair, reach, 0)
        wanted = reference(plain, users[pair], graph.n_users + items[pair], hops, graph.n_users)
        assert described(subgraph) == wanted
        assert len(subgraph.nodes) <= bound


@pytest.mark.parametrize("hops", [1, 2])
def test_an_overlay_is_a_user_added_to_the_graph(hops):
    dataset = random_dataset(5)
    graph, plain = graph_of(dataset), as_networkx(dataset)
    history = History(np.array([1, 4, 9, 17]), np.array([5.0, 1.0, 3.0, 4.0]))
    plain.add_weighted_edges_from(
        (-1, graph.n_users + item, rating) for item, rating in zip(*history[:2], strict=True)
    )
    pairs = graph.overlay_pairs([(history, np.arange(graph.n_items))])
    for item in range(graph.n_items):
        subgraph = extract_one(graph.adjacency, pairs, item, Reach(hops, NO_CAP, NO_CAP), 0)
        assert described(subgraph) == reference(plain, -1, graph.n_users + item, hops, graph.n_users)


@pytest.mark.parametrize("hops", [1, 2])
def test_a_cap_samples_each_hop_and_keeps_every_edge_between_the_sampled(hops):
    dataset = random_dataset(6, density=0.6)
    graph, plain = graph_of(dataset), as_networkx(dataset)
    user, item = graph.user_degrees.argmax(), graph.item_degrees.argmax()
    pairs, samples = graph.known_pairs(np.array([user]), np.array([item])), set()
    for seed in range(5):
        labels, edges = described(extract_one(graph.adjacency, pairs, 0, Reach(hops, 3, 4), seed))
        assert list(np.bincount(list(labels.values()))[:4]) == [1, 1, 3, 4]
        assert np.bincount(list(labels.values())).max() <= 4
        assert len(edges) == plain.subgraph(labels).size() - plain.has_edge(user, graph.n_users + item)
        samples.add(frozenset(labels))
    assert len(samples) == 5


def test_subgraphs_too_large_for_memory_are_refused(monkeypatch):
    graph = graph_of(random_dataset(0, density=0.6))
    monkeypatch.setattr(enclosing, "MOST_EDGES", 100)
    enclosing.check_reach(graph, Reach(3, 3, 3))
    with pytest.raises(IgplError, match="Set a cap"):
        enclosing.check_reach(graph, Reach(3, NO_CAP, NO_CAP))


def test_biases_are_alternating_damped_means():
    dataset = random_dataset(1)
    graph, arrays = graph_of(dataset), dataset.arrays
    z, item_bias = (arrays.values - arrays.values.mean()) / arrays.values.std(), np.zeros(graph.n_items)
    for _ in range(6):
        user_bias = np.bincount(arrays.users, z - item_bias[arrays.items], graph.n_users)
        user_bias /= graph.user_degrees + DAMPING
        item_bias = np.bincount(arrays.items, z - user_bias[arrays.users], graph.n_items)
        item_bias /= graph.item_degrees + DAMPING
    np.testing.assert_allclose(graph.adjacency.bias, np.r_[user_bias, item_bias, 0], atol=1e-5)


def test_a_graph_among_some_users_holds_just_their_ratings():
    graph, users = graph_of(random_dataset(2)), np.array([2, 3, 11, 29])
    part = graph.among(users)
    assert (part.n_users, part.n_items) == (4, graph.n_items)
    for position, user in enumerate(users):
        np.testing.assert_array_equal(part.history(position)[:2], graph.history(user)[:2])

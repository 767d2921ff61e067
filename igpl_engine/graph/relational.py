"""Enclosing subgraphs as IGPL and IGMC read them: labelled nodes, and a relation for each rating level."""

from typing import NamedTuple

import numpy as np

from igpl_engine.graph.enclosing import Reach, enclose, new_workspace
from igpl_engine.graph.rating_graph import Adjacency, Pairs
from igpl_engine.runtime.compiler import helper, kernel, scramble, unsigned, with_room

BINS = 4096


class Relations(NamedTuple):
    """A rating's relation is `table[round((rating - low) * bins_per_unit)]`."""

    table: np.ndarray  # uint8 [BINS]
    low: float
    bins_per_unit: float
    n_levels: int


class RelationalBatch(NamedTuple):
    """Subgraphs side by side, with edges both ways, in order of the node entered and the relation."""

    first_nodes: np.ndarray  # int64 [subgraphs + 1]; the user comes first, then the item
    catalogue_rows: np.ndarray  # int32 [nodes]: an item's row in the catalogue; negative for a user
    # float32 [nodes, (levels + 1) × labels]: neighbours by relation and label, then the one-hot own label
    counts: np.ndarray
    indptr: np.ndarray  # int64 [nodes + 1]
    sources: np.ndarray  # int32 [edges]
    edge_type: np.ndarray  # uint8 [edges]
    weights: np.ndarray  # float32 [edges] for a mean over each relation; empty for a sum


@helper
def edge_kinds(
    ratings: np.ndarray, relations: Relations, edge_dropout: float, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each edge's relation, and 1 if it is kept on its way into the user, and into the item."""
    low, bins_per_unit = np.float32(relations.low), np.float32(relations.bins_per_unit)
    dropped = np.int32(edge_dropout * (1 << 15))  # each direction draws 15 bits of its own
    levels = np.empty(len(ratings), np.uint8)
    to_user, to_item = np.ones(len(ratings), np.uint8), np.ones(len(ratings), np.uint8)
    for edge in range(len(ratings) if dropped else 0):
        bits = scramble(seed, edge)
        to_user[edge], to_item[edge] = (bits & 0x7FFF) >= dropped, (bits >> 16) >= dropped
    for edge in range(len(ratings)):
        position = (ratings[edge] - low) * bins_per_unit + np.float32(0.5)
        levels[edge] = relations.table[np.uint32(min(max(position, np.float32(0)), np.float32(BINS - 1)))]
    return levels, to_user, to_item


@kernel
def relational_batch(
    graph: Adjacency,
    pairs: Pairs,
    reach: Reach,
    seed: int,
    most_nodes: int,
    relations: Relations,
    edge_dropout: float,
    mean: bool,
) -> RelationalBatch:
    n_pairs, n_labels = len(pairs.targets), 2 * reach.hops + 2
    width = (relations.n_levels + 1) * n_labels
    first_nodes, nodes = np.zeros(n_pairs + 1, np.int64), np.empty(most_nodes, np.int32)
    counts = np.empty((most_nodes, width), np.float32)
    indptr, n_levels = np.zeros(most_nodes + 1, np.int64), relations.n_levels
    sources, edge_type = np.empty(32 * most_nodes, np.int32), np.empty(32 * most_nodes, np.uint8)
    workspace = new_workspace(graph)
    first = n_edges = 0
    for pair in range(n_pairs):
        subgraph = enclose(graph, pairs, pair, reach, seed, workspace)
        size, labels, users, items = len(subgraph.nodes), subgraph.labels, subgraph.users, subgraph.items
        levels, to_user, to_item = edge_kinds(subgraph.ratings, relations, edge_dropout, scramble(seed, pair))
        tally = np.zeros((size, width), np.int32)  # integers, as repeated float sums wait on each other
        for edge in range(len(users)):
            user, item, column = users[edge], items[edge], levels[edge] * n_labels
            tally[user, unsigned(column + labels[item])] += to_user[edge]
            tally[item, unsigned(column + labels[user])] += to_item[edge]

        # A counting sort: slots[node, level] is where the next such edge goes.
        slots, used = np.empty((size, n_levels), np.int64), n_edges
        for node in range(size):
            tally[node, width - n_labels + labels[node]] = 1
            for column in range(width):
                counts[unsigned(first + node), column] = tally[node, column]
            for level in range(n_levels):
                slots[node, level] = n_edges
                for hop in range(reach.hops + 1):
                    n_edges += tally[node, unsigned(level * n_labels + 2 * hop + (~labels[node] & 1))]
            nodes[first + node], indptr[first + node + 1] = subgraph.nodes[node] - graph.n_users, n_edges
        sources, edge_type = with_room(sources, used, n_edges + 1), with_room(edge_type, used, n_edges + 1)
        for near, far, kept in ((users, items, to_user), (items, users, to_item)):
            for edge in range(len(users)):
                slot = slots[near[edge], levels[edge]]
                slots[near[edge], levels[edge]] = slot + kept[edge]
                place = unsigned(n_edges + (slot - n_edges) * kept[edge])  # dropped: the spare last slot
                sources[place], edge_type[place] = first + far[edge], levels[edge]
        first += size
        first_nodes[pair + 1] = first

    weights = np.empty(n_edges if mean else 0, np.float32)
    shares = np.empty(n_levels, np.float32)
    for node in range(first if mean else 0):
        for level in range(n_levels):
            total = 0.0
            for column in range(level * n_labels, (level + 1) * n_labels):
                total += counts[node, column]
            shares[level] = 1 / max(total, 1.0)
            for column in range(level * n_labels, (level + 1) * n_labels):
                counts[node, column] *= shares[level]
        for edge in range(indptr[node], indptr[node + 1]):
            weights[edge] = shares[edge_type[edge]]
    return RelationalBatch(
        first_nodes,
        nodes[:first],
        counts[:first],
        indptr[: first + 1],
        sources[:n_edges],
        edge_type[:n_edges],
        weights,
    )

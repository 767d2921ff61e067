"""Enclosing subgraphs as padded blocks of ratings, users by items, for batched matrix products."""

from typing import NamedTuple

import numpy as np

from igpl_engine.graph.enclosing import Reach, enclose, new_workspace
from igpl_engine.graph.rating_graph import Adjacency, Pairs
from igpl_engine.graph.relational import Relations, edge_kinds
from igpl_engine.runtime.compiler import kernel, scramble, unsigned, with_room

_NODE_CELLS = 16  # a node's own arithmetic costs about as much as this many cells of a block


class Subgraphs(NamedTuple):
    """Subgraphs one after another, before their padding is known."""

    sizes: np.ndarray  # int64 [subgraphs, 2]: its users and its items
    first_nodes: np.ndarray  # int64 [subgraphs + 1]
    labels: np.ndarray  # uint8 [nodes]: a subgraph's users, then its items, with each side's target first
    catalogue_rows: np.ndarray  # int32 [nodes]; negative for a user
    first_cells: np.ndarray  # int64 [subgraphs + 1]
    cells: np.ndarray  # uint8: a users × items block for each subgraph


class Blocks(NamedTuple):
    """Subgraphs of like size, padded to the same number of users and the same number of items."""

    members: np.ndarray  # int64 [subgraphs]: which of the batch's pairs they are
    # uint8 [subgraphs, directions, users, items]: 1 + the rating's relation, or 0 for none. With dropout,
    # direction 0 enters the users and 1 the items. Otherwise there is one, for both.
    cells: np.ndarray
    labels: np.ndarray  # uint8 [subgraphs, users + items]: 1 + the node's label, or 0 for padding
    catalogue_rows: np.ndarray  # int32 [subgraphs, users + items]; negative for a user and for padding


@kernel
def extract_blocks(
    graph: Adjacency,
    pairs: Pairs,
    reach: Reach,
    seed: int,
    most_nodes: int,
    most_cells: int,
    relations: Relations,
    edge_dropout: float,
) -> Subgraphs:
    """The same subgraphs, with the same edges dropped, as `relational_batch` gives.

    A subgraph of more than `most_cells` gets its size and no block.
    """
    n_pairs, directions = len(pairs.targets), 2 if edge_dropout else 1
    sizes = np.zeros((n_pairs, 2), np.int64)
    first_nodes, first_cells = np.zeros(n_pairs + 1, np.int64), np.zeros(n_pairs + 1, np.int64)
    labels, rows = np.empty(most_nodes, np.uint8), np.empty(most_nodes, np.int32)
    cells, workspace = np.empty(32 * most_nodes, np.uint8), new_workspace(graph)
    for pair in range(n_pairs):
        subgraph = enclose(graph, pairs, pair, reach, seed, workspace)
        size, first, start = len(subgraph.nodes), first_nodes[pair], first_cells[pair]
        places = np.empty(size, np.int64)  # among the nodes of its own side
        for node in range(size):
            side = subgraph.labels[node] & 1
            places[node] = sizes[pair, side]
            sizes[pair, side] += 1
        n_users, n_items = sizes[pair, 0], sizes[pair, 1]
        for node in range(size):
            at = first + places[node] + n_users * (subgraph.labels[node] & 1)
            labels[at], rows[at] = 1 + subgraph.labels[node], subgraph.nodes[node] - graph.n_users
        area = n_users * n_items if n_users * n_items <= most_cells else 0
        first_nodes[pair + 1], first_cells[pair + 1] = first + size, start + directions * area
        cells = with_room(cells, start, first_cells[pair + 1])
        for at in range(unsigned(start), unsigned(first_cells[pair + 1])):
            cells[at] = 0
        levels, to_user, to_item = edge_kinds(subgraph.ratings, relations, edge_dropout, scramble(seed, pair))
        for edge in range(len(levels) if area else 0):
            at = start + places[subgraph.users[edge]] * n_items + places[subgraph.items[edge]]
            cells[unsigned(at + (directions - 1) * area)] = (1 + levels[edge]) * to_item[edge]
            cells[unsigned(at)] = (1 + levels[edge]) * to_user[edge]
    return Subgraphs(sizes, first_nodes, labels, rows, first_cells, cells)


@kernel
def pad(subgraphs: Subgraphs, blocks: Blocks) -> None:
    """Copy the members into `blocks`, whose other arrays hold padding so far."""
    cells, (_, directions, users, _) = subgraphs.cells, blocks.cells.shape
    for place in range(len(blocks.members)):
        pair = blocks.members[place]
        n_users, n_items = subgraphs.sizes[pair, 0], subgraphs.sizes[pair, 1]
        for node in range(n_users + n_items):
            at, source = (
                node if node < n_users else node - n_users + users,
                subgraphs.first_nodes[pair] + node,
            )
            blocks.labels[place, at] = subgraphs.labels[source]
            blocks.catalogue_rows[place, at] = subgraphs.catalogue_rows[source]
        start = unsigned(subgraphs.first_cells[pair])
        for direction in range(directions):
            for user in range(n_users):
                row = blocks.cells[place, direction, user]
                for item in range(unsigned(n_items)):
                    row[item] = cells[start + item]
                start += unsigned(n_items)


def group_by_size(sizes: np.ndarray, overhead: int) -> list[np.ndarray]:
    """Halve the subgraphs by users or by items, while that saves over `overhead` cells of padding."""
    waiting, groups = [np.arange(len(sizes))], list[np.ndarray]()
    while waiting:
        members = waiting.pop()
        most_saved, halves = overhead, []
        for side in range(2 if len(members) > 1 else 0):
            order = members[np.argsort(sizes[members, side], kind="stable")]
            before, after = _padded_cells(sizes[order]), _padded_cells(sizes[order[::-1]])[::-1]
            saved = before[-1] - before[:-1] - after[1:]
            if saved.max() > most_saved:
                most_saved, halves = saved.max(), np.split(order, [saved.argmax() + 1])
        waiting += halves
        if not halves:
            groups.append(members)
    return groups


def _padded_cells(sizes: np.ndarray) -> np.ndarray:
    """The cost of the first 1, 2, 3… of these subgraphs as one group."""
    return np.arange(1, len(sizes) + 1) * (np.maximum.accumulate(sizes) + _NODE_CELLS).prod(1)

"""Enclosing subgraphs as IGPL+ reads them: residuals, degrees and likeness in place of labels.

In a 1-hop subgraph each context node touches exactly one target, so that edge becomes node
features. Likeness to the other target is counted over the whole subgraph; then only the most
alike nodes of each side are kept for the network, and the rest live on in the side's summary.
"""

from typing import NamedTuple

import numpy as np

from igpl_engine.graph.enclosing import Enclosure, Reach, enclose, new_workspace
from igpl_engine.graph.rating_graph import DAMPING, Adjacency, Pairs
from igpl_engine.runtime.compiler import helper, kernel, largest, scramble, unsigned, with_room
from igpl_engine.runtime.lanes import load, repeat, store

WHOLE_CONTEXT = Reach(hops=1, user_cap=1000, item_cap=5000)
UNRATED_CONTEXT = Reach(hops=1, user_cap=96, item_cap=160)  # with no ratings, a sample says as much

# A context node's features. The last six repeat the start of its own and the other side's summary.
RESIDUAL, RATING, SIDE, SIZE, BIAS, SPREAD = range(6)
OVERLAP, COSINE, SHARE_OF_OTHERS, SHARE_OF_OWN, LIFT, RARE_OVERLAP, CORRELATION, AGREEMENT = range(6, 14)
RELATIVE_COSINE, LEFT_OUT = range(14, 16)
OWN_SIDE, OTHER_SIDE, FEATURES = 16, 19, 22
# A side's summary: side 0 is the user with their items, side 1 the item with its raters.
TARGET_SIZE, TARGET_BIAS, TARGET_SPREAD, MEAN_RATING, MEAN_SIZE, SKEW, MEAN_BIAS = range(7)
BIAS_TREND, SIZE_TREND = range(7, 9)  # how the residuals go with the nodes' biases and sizes
MEAN_LIFT, TOTAL_LIFT, PAIR_LIFT = range(9, 12)  # overlaps, and pairs within them, against chance
NEARNESS, CLOSE_NEARNESS, AGREEING, LIFTED, SUMMARY = range(12, 17)  # logs of sums of likeness

_SUMS = 8  # lanes of the sums over a node's edges; see _sum_paths
f32 = np.float32


class ContextBatch(NamedTuple):
    x: np.ndarray  # float32 [nodes, FEATURES]
    catalogue_rows: np.ndarray  # int32 [nodes]: an item's row in the catalogue; negative for a user
    sides: np.ndarray  # int64 [nodes]: 2 × subgraph + side, ascending
    damping: np.ndarray  # float32 [nodes, 1]: scales a node's incoming messages by their number
    summaries: np.ndarray  # float32 [subgraphs, 2, SUMMARY]
    target_rows: np.ndarray  # int64 [subgraphs]: the target item's row in the catalogue
    users: np.ndarray  # int32 [edges]: the edges between kept nodes, once each
    items: np.ndarray
    residuals: np.ndarray  # float32 [edges]


@helper
def _size(degree: float) -> float:
    """Beyond a thousand ratings, more say nothing new, and no network has been trained there."""
    return np.log(f32(1 + min(degree, 1000))) * f32(1 / 3) - f32(1)


@helper
def _lift_out(graph: Adjacency, pairs: Pairs, pair: int, subgraph: Enclosure) -> np.ndarray:
    """Rows of rating, bias and degree for each node, as if the user had never been in the graph."""
    user, target, size = pairs.users[pair], pairs.targets[pair], len(subgraph.nodes)
    table = np.zeros((3, size), np.float32)
    ratings, bias, degrees = table[0], table[1], table[2]
    for node in range(1, size):
        original = subgraph.nodes[node]
        bias[node], degrees[node] = graph.bias[original], graph.indptr[original + 1] - graph.indptr[original]
    for edge in range(subgraph.spokes):
        node = max(subgraph.users[edge], subgraph.items[edge])
        ratings[node] = (subgraph.ratings[edge] - graph.mean) / graph.deviation
    shift = 0.0
    if user >= 0:
        for edge in range(graph.indptr[user], graph.indptr[user + 1]):
            if graph.neighbours[edge] == target:
                hidden = (graph.ratings[edge] - graph.mean) / graph.deviation
                degrees[1] -= 1
                shift = (bias[1] + graph.bias[user] - hidden) / (degrees[1] + DAMPING)
    bias[1] += shift
    total = 0.0
    for node in range(2, size):
        if subgraph.labels[node] == 2:
            # The target rating moved the item's bias, and that moved its raters' the other way.
            bias[node] -= shift / (degrees[node] + DAMPING)
            bias[1] += shift / (degrees[node] + DAMPING) / (degrees[1] + DAMPING)
            continue
        if user >= 0:
            degrees[node] = max(degrees[node] - 1, 0)  # the history may have events that the graph lacks
            bias[node] += (bias[node] + graph.bias[user] - ratings[node]) / (degrees[node] + DAMPING)
        total += ratings[node] - bias[node]
        degrees[0] += 1
    bias[0] = total / (degrees[0] + DAMPING)
    return table


@helper
def _sum_paths(
    graph: Adjacency, subgraph: Enclosure, bias: np.ndarray, degrees: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """Turn the context's ratings into residuals e, in place, and sum over each node's neighbours y:

    1, own[y]², degree[y]^-½, e · own[y] and e².
    """
    size = len(bias)
    offers, sums = np.zeros((size + 3, _SUMS), np.float32), np.zeros((size, _SUMS), np.float32)
    for node in range(size):
        offers[node, 0] = offers[node, 4] = 1
        offers[node, 1], offers[node, 3] = own[node] * own[node], own[node]
        offers[node, 2] = 1 / np.sqrt(degrees[node] + 1)
    offers[size, 0] = offers[size, 1] = offers[size, 2] = offers[size + 1, 3] = offers[size + 2, 4] = 1
    constant, linear = load(offers, size * _SUMS, _SUMS), load(offers, (size + 1) * _SUMS, _SUMS)
    square = load(offers, (size + 2) * _SUMS, _SUMS)
    users, items, ratings = subgraph.users, subgraph.items, subgraph.ratings
    mean, scale = f32(graph.mean), f32(1 / graph.deviation)
    for edge in range(unsigned(subgraph.spokes), unsigned(len(users))):
        ratings[edge] = (ratings[edge] - mean) * scale - bias[users[edge]] - bias[items[edge]]
        residual = repeat(ratings[edge], _SUMS)
        weight = constant + residual * (linear + residual * square)
        user, item = users[edge] * _SUMS, items[edge] * _SUMS
        store(sums, user, load(sums, user, _SUMS) + weight * load(offers, item, _SUMS))
        store(sums, item, load(sums, item, _SUMS) + weight * load(offers, user, _SUMS))
    return sums


@helper
def _likeness(sums: np.ndarray, node: int, degree: float, others: float) -> tuple[float, float]:
    """How alike a node and the other target are in what they rated, and in how they rated it."""
    cosine = sums[node, 0] / np.sqrt((f32(1) + degree) * (f32(1) + others))
    return cosine, sums[node, 3] / (np.sqrt(sums[node, 1] * sums[node, 4]) + f32(3))


@helper
def _lift(found: np.float32, by_chance: np.float32) -> np.float32:
    return (found + f32(0.5)) / (by_chance + f32(0.5))


@helper
def _summarise(
    table: np.ndarray,
    own: np.ndarray,
    sums: np.ndarray,
    nodes: range,
    others: int,
    chance: float,
    summary: np.ndarray,
) -> np.ndarray:
    """Add a side's nodes to its summary, and return a key for each: the larger, the more alike.

    `chance` is the share of all ratings that touch the other side's nodes.
    """
    keys = np.empty(len(nodes), np.float32)
    overlaps = pairs = overlaps_by_chance = pairs_by_chance = residuals = f32(0)
    for node in nodes:
        degree, residual = table[2, node], own[node]
        cosine, correlation = _likeness(sums, node, degree, f32(others))
        agreeing = max(correlation, f32(0))
        keys[node - nodes.start] = (cosine + f32(0.01) / np.sqrt(degree + 1)) * (1 + 2 * agreeing)
        summary[TARGET_SPREAD] += residual * residual
        summary[SKEW] += residual * residual * residual
        summary[MEAN_RATING] += table[0, node]
        size, overlap, by_chance = _size(degree), sums[node, 0], degree * chance
        summary[MEAN_SIZE] += size
        summary[MEAN_BIAS] += table[1, node]
        summary[SIZE_TREND] += residual * size
        summary[BIAS_TREND] += residual * table[1, node]
        residuals += residual
        near, lift = f32(4) * cosine, _lift(overlap, by_chance)
        summary[MEAN_LIFT] += np.log(lift)
        overlaps, overlaps_by_chance = overlaps + overlap, overlaps_by_chance + by_chance
        pairs, pairs_by_chance = pairs + overlap * (overlap - 1), pairs_by_chance + by_chance * by_chance
        summary[NEARNESS] += near
        summary[CLOSE_NEARNESS] += near * near * near
        summary[AGREEING] += f32(10) * agreeing * agreeing
        summary[LIFTED] += min(lift, f32(4)) ** 3 / f32(4)
    count = len(nodes) + DAMPING
    summary[TARGET_SPREAD] = 2 * np.sqrt((summary[TARGET_SPREAD] + 0.7 * DAMPING) / count) - 1.6
    for column in range(MEAN_RATING, TOTAL_LIFT):
        summary[column] /= count
    summary[SIZE_TREND] = 6 * (summary[SIZE_TREND] - summary[MEAN_SIZE] * residuals / count)
    summary[BIAS_TREND] = 6 * (summary[BIAS_TREND] - summary[MEAN_BIAS] * residuals / count)
    summary[TOTAL_LIFT] = np.log(_lift(overlaps, overlaps_by_chance))
    summary[PAIR_LIFT] = np.log(_lift(pairs, pairs_by_chance))
    for column in range(NEARNESS, SUMMARY):
        summary[column] = np.log(min(summary[column], 1000) + 0.01) / 3
    return keys


@kernel
def context_batch(
    graph: Adjacency, pairs: Pairs, reach: Reach, seed: int, most_nodes: int, keep: int, by_likeness: bool
) -> ContextBatch:
    n_pairs = len(pairs.targets)
    x, nodes = np.empty((most_nodes, FEATURES), np.float32), np.empty(most_nodes, np.int32)
    sides, damping = np.empty(most_nodes, np.int64), np.zeros((most_nodes, 1), np.float32)
    summaries = np.zeros((n_pairs, 2, SUMMARY), np.float32)
    target_rows = np.empty(n_pairs, np.int64)
    users, items = np.empty(16 * most_nodes, np.int32), np.empty(16 * most_nodes, np.int32)
    residuals = np.empty(16 * most_nodes, np.float32)
    workspace = new_workspace(graph)
    n_nodes = n_edges = 0
    for pair in range(n_pairs):
        subgraph = enclose(graph, pairs, pair, reach, seed, workspace)
        target_rows[pair] = pairs.targets[pair] - graph.n_users
        table = _lift_out(graph, pairs, pair, subgraph)
        ratings, bias, degrees = table[0], table[1], table[2]
        size, first_rater = len(bias), 2 + int(degrees[0])
        own, reach_of = np.zeros(size, np.float32), np.zeros(2, np.float32)
        for node in range(2, size):
            side = 0 if node < first_rater else 1
            own[node] = ratings[node] - bias[node] - bias[side]
            reach_of[side] += degrees[node] / f32(len(graph.neighbours) / 2 + 1)
        sums = _sum_paths(graph, subgraph, bias, degrees, own)

        first_kept, kept_as = n_nodes, np.empty(size, np.int32)
        for side in range(2):
            members = range(first_rater, size) if side else range(2, first_rater)
            others, summary = size - 2 - len(members), summaries[pair, side]
            summary[TARGET_SIZE], summary[TARGET_BIAS] = _size(degrees[side]), bias[side]
            keys = _summarise(table, own, sums, members, others, reach_of[1 - side], summary).view(np.int32)
            for node in members:
                bits = scramble(seed, subgraph.nodes[node])
                keys[node - members.start] = (
                    keys[node - members.start] ^ (bits & 255) if by_likeness else bits
                )
            chosen = largest(keys, keep)
            mean_cosine = np.exp(3 * summary[NEARNESS]) / (4 * max(len(members), 1))
            left_out = np.log(max(len(members) / keep, 1.0)) / 2
            for node in members:
                kept_as[node] = n_nodes if chosen[node - members.start] else -1
                if kept_as[node] < 0:
                    continue
                degree, overlap = degrees[node], sums[node, 0]
                cosine, correlation = _likeness(sums, node, degree, f32(others))
                nodes[n_nodes], sides[n_nodes] = subgraph.nodes[node] - graph.n_users, 2 * pair + side
                row = unsigned(n_nodes)
                x[row, RESIDUAL], x[row, RATING], x[row, SIDE] = own[node], ratings[node], 2 * side - 1
                x[row, SIZE], x[row, BIAS] = _size(degree), bias[node]
                x[row, SPREAD] = 2 * graph.spread[subgraph.nodes[node]] - 1.6
                x[row, OVERLAP], x[row, COSINE] = 1.5 * _size(overlap) + 0.5, 4 * cosine - 1
                x[row, SHARE_OF_OTHERS] = 2 * overlap / (1 + others) - 0.5
                x[row, SHARE_OF_OWN] = 2 * overlap / (1 + degree) - 0.5
                x[row, LIFT] = np.log(_lift(overlap, degree * reach_of[1 - side]))
                x[row, RARE_OVERLAP] = np.log(f32(0.02) + sums[node, 2] / np.sqrt(f32(1) + degree)) + f32(2)
                x[row, CORRELATION] = 3 * correlation
                x[row, AGREEMENT] = sums[node, 3] / np.sqrt(overlap + 3) / 2
                x[row, RELATIVE_COSINE] = min(cosine / (mean_cosine + 0.01), 5) - 1
                x[row, LEFT_OUT] = left_out
                n_nodes += 1

        used = n_edges
        room = n_edges + min(len(subgraph.users), keep * keep) + 1
        users, items = with_room(users, used, room), with_room(items, used, room)
        residuals = with_room(residuals, used, room)
        for edge in range(unsigned(subgraph.spokes), unsigned(len(subgraph.users))):
            user, item, slot = kept_as[subgraph.users[edge]], kept_as[subgraph.items[edge]], unsigned(n_edges)
            users[slot], items[slot], residuals[slot] = user, item, subgraph.ratings[edge]
            n_edges += (user | item) >= 0
        for edge in range(unsigned(used), unsigned(n_edges)):
            damping[np.uint32(users[edge]), 0] += 1
            damping[np.uint32(items[edge]), 0] += 1
        for node in range(first_kept, n_nodes):
            damping[node, 0] = 1 / np.sqrt(2 * damping[node, 0] + 4)
            side = sides[node] % 2
            for column in range(3):
                x[node, OWN_SIDE + column] = summaries[pair, side, column]
                x[node, OTHER_SIDE + column] = summaries[pair, 1 - side, column]
    return ContextBatch(
        x[:n_nodes],
        nodes[:n_nodes],
        sides[:n_nodes],
        damping[:n_nodes],
        summaries,
        target_rows,
        users[:n_edges],
        items[:n_edges],
        residuals[:n_edges],
    )

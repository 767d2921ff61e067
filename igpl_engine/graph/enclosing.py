"""The one extractor: the h-hop enclosing subgraph of a pair, with the papers' node labels."""

from typing import NamedTuple

import numpy as np

from igpl_engine.errors import IgplError
from igpl_engine.graph.rating_graph import Adjacency, Pairs, RatingGraph
from igpl_engine.runtime.compiler import helper, kernel, largest, scramble, unsigned

NO_CAP = 2**31 - 1
MOST_EDGES = 10_000_000  # in one subgraph
_ABSENT, _PASSED_OVER = -1, -2


class Reach(NamedTuple):
    """How far a subgraph goes, and how many users and items each hop may add."""

    hops: int
    user_cap: int
    item_cap: int


class Enclosure(NamedTuple):
    """One subgraph. Node 0 is the user and node 1 the item; each hop adds items, then users."""

    nodes: np.ndarray  # int32 node in the graph; -1 for a new user
    labels: np.ndarray  # int32: 0 and 1 for the targets, 2i for a user of hop i, 2i + 1 for an item
    users: np.ndarray  # uint32 [edges], positions in `nodes`
    items: np.ndarray
    ratings: np.ndarray  # float32 [edges]
    spokes: int  # the edges that touch a target come first; this many


def check_reach(graph: RatingGraph, reach: Reach) -> None:
    """Refuse subgraphs that could not fit in memory, before any is built."""
    users, items = reach.hops * reach.user_cap, reach.hops * reach.item_cap
    if reach.hops == 1:
        users, items = min(users, graph.most_raters), min(items, int(graph.user_degrees.max(initial=0)))
    edges = min(users * items, graph.n_ratings)
    if edges > MOST_EDGES:
        raise IgplError(
            f"One subgraph of {reach.hops} hop(s) could hold {edges:,} ratings of this data set, and the "
            f"limit is {MOST_EDGES:,}. Set a cap on the nodes of each hop, such as 100, or use fewer hops."
        )


def most_nodes(graph: RatingGraph, pairs: Pairs, reach: Reach) -> np.ndarray:
    """An upper bound on the size of each pair's subgraph."""
    near = np.minimum(pairs.stops - pairs.starts, reach.item_cap)
    near += np.minimum(graph.degrees[pairs.targets], reach.user_cap) + 2
    far = (reach.hops - 1) * (min(reach.user_cap, graph.n_users) + min(reach.item_cap, graph.n_items))
    return np.minimum(near + far, len(graph.degrees) + 1)


@helper
def new_workspace(graph: Adjacency) -> np.ndarray:
    """Row 0: each node's position in the subgraph at hand. Row 1: the nodes met. Row 2: those taken."""
    workspace = np.empty((3, len(graph.indptr) + 1), np.int32)
    for node in range(workspace.shape[1]):
        workspace[0, node] = _ABSENT
    return workspace


@helper
def _meet(nodes: np.ndarray, local: np.ndarray, met: np.ndarray, count: int) -> int:
    for position in range(len(nodes)):
        node = np.uint32(nodes[position])
        met[unsigned(count)] = node
        if local[node] == _ABSENT:
            local[node] = _PASSED_OVER
            count += 1
    return count


@helper
def _take(fringe: np.ndarray, cap: int, seed: int, local: np.ndarray, taken: np.ndarray, size: int) -> int:
    """Sample by a key for each node, so that one rating more or less leaves the rest of the sample alone."""
    keys = np.zeros(len(fringe), np.int32)
    if len(fringe) > cap:
        for position in range(len(fringe)):
            keys[position] = scramble(seed, fringe[position])
    chosen = largest(keys, cap)
    for position in range(len(fringe)):
        if chosen[position]:
            local[np.uint32(fringe[position])], taken[unsigned(size)] = size, fringe[position]
            size += 1
    return size


@helper
def _join(
    node: int,
    neighbours: np.ndarray,
    values: np.ndarray,
    local: np.ndarray,
    ends: tuple[np.ndarray, np.ndarray, np.ndarray],
    count: int,
) -> int:
    """List the edges from `node` to the taken nodes other than the targets, without a branch."""
    near, far, ratings = ends
    end = unsigned(count)
    for position in range(len(neighbours)):
        other = local[np.uint32(neighbours[position])]
        far[end], ratings[end] = other, values[position]
        end += unsigned(other > 1)
    for edge in range(unsigned(count), end):
        near[edge] = node
    return np.int64(end)  # type: ignore[return-value]


@helper
def enclose(
    graph: Adjacency, pairs: Pairs, pair: int, reach: Reach, seed: int, workspace: np.ndarray
) -> Enclosure:
    """The subgraph of one pair, without the edge between its targets. `nodes` lies in the workspace."""
    indptr, neighbours = graph.indptr, graph.neighbours
    local, met, taken = workspace[0], workspace[1], workspace[2]
    history = slice(pairs.starts[pair], pairs.stops[pair])
    user, target = pairs.users[pair], pairs.targets[pair]
    seed = scramble(seed, target)

    taken[0], taken[1], local[target] = user, target, 1
    if user >= 0:
        local[user] = 0
    # Nodes with label l lie in bounds[l]:bounds[l + 1], with l's last bit flipped past the targets.
    bounds = np.empty(2 * reach.hops + 3, np.int64)
    bounds[0], bounds[1], bounds[2] = 0, 1, 2
    n_met, size = np.int64(0), np.int64(2)
    for group in range(2, 2 * reach.hops + 2):
        first = n_met
        if group == 2:
            n_met = _meet(pairs.history_nodes[history], local, met, n_met)
        else:
            source = 1 if group == 3 else (group - 2) ^ 1
            for position in range(bounds[source], bounds[source + 1]):
                node = taken[position]
                n_met = _meet(neighbours[indptr[node] : indptr[node + 1]], local, met, n_met)
        cap = reach.user_cap if group % 2 else reach.item_cap
        size = _take(met[first:n_met], cap, seed, local, taken, size)
        bounds[group + 1] = size

    labels = np.empty(size, np.int32)
    labels[0], labels[1] = 0, 1
    user_cost = item_cost = n_users = 0
    for group in range(2, 2 * reach.hops + 2):
        for position in range(bounds[group], bounds[group + 1]):
            labels[position] = group ^ 1
            degree = indptr[taken[position] + 1] - indptr[taken[position]]
            user_cost += degree * (group % 2)
            item_cost += degree * (1 - group % 2)
            n_users += group % 2

    room = size + min(user_cost, item_cost, n_users * (int(size) - n_users))
    users, items, ratings = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room, np.float32)
    from_user, from_item = (users, items, ratings), (items, users, ratings)
    zero, one = np.int64(0), np.int64(1)  # literals would compile _join once for each
    count = _join(zero, pairs.history_nodes[history], pairs.history_ratings[history], local, from_user, zero)
    rows = slice(indptr[target], indptr[target + 1])
    spokes = count = _join(one, neighbours[rows], graph.ratings[rows], local, from_item, count)
    cheaper_side = 0 if user_cost <= item_cost else 1
    for position in range(2, size):
        if labels[position] % 2 == cheaper_side:
            rows = slice(indptr[taken[position]], indptr[taken[position] + 1])
            ends = from_item if cheaper_side else from_user
            count = _join(position, neighbours[rows], graph.ratings[rows], local, ends, count)

    for position in range(n_met):
        local[np.uint32(met[position])] = _ABSENT
    local[target] = local[max(user, 0)] = _ABSENT
    return Enclosure(taken[:size], labels, users[:count], items[:count], ratings[:count], spokes)


@kernel
def extract_one(graph: Adjacency, pairs: Pairs, pair: int, reach: Reach, seed: int) -> Enclosure:
    return enclose(graph, pairs, pair, reach, seed, new_workspace(graph))

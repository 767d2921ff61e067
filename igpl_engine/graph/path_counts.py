"""Cheap path counts from a history: who is most like this person, and what those people rated."""

import numpy as np

from igpl_engine.graph.history import History
from igpl_engine.graph.rating_graph import Adjacency, RatingGraph
from igpl_engine.runtime.compiler import kernel, unsigned

NEIGHBOURHOOD = 1000  # users; about as many as the shipped networks were trained among
_MOST_RATINGS, _FEWEST_USERS = 400_000, 100  # of a neighbourhood, whose ratings decide what a list costs
_MOST_STEPS = 2_000_000


def neighbourhood(graph: RatingGraph, history: History, size: int = NEIGHBOURHOOD) -> np.ndarray:
    """The `size` other users most like a history, or fewer if they rate a lot, in ascending order."""
    likeness = user_likeness(graph, history)
    if history.user >= 0:
        likeness[history.user] = -1
    size = min(size, graph.n_users - (history.user >= 0))
    users = np.argpartition(-likeness, size - 1)[:size]
    users = users[np.argsort(-likeness[users], kind="stable")]
    affordable = np.count_nonzero(np.cumsum(graph.user_degrees[users]) <= _MOST_RATINGS)
    return np.sort(users[: max(int(affordable), _FEWEST_USERS)])


def user_likeness(graph: RatingGraph, history: History) -> np.ndarray:
    """Each user's cosine with the history, up to a factor, counting shared items that were rated alike most.

    A long history on a large graph is read from its rarest items, which say the most, up to a budget.
    """
    degrees = graph.item_degrees[history.items]
    order = np.argsort(degrees, kind="stable")
    order = order[np.cumsum(degrees[order]) - degrees[order] < _MOST_STEPS]
    nodes = history.items[order].astype(np.int64) + graph.n_users
    likeness = _count_shared(graph.adjacency, nodes, history.ratings[order].astype(np.float32))
    if history.user >= 0:
        likeness[history.user] = 0
    return likeness


def path_weights(graph: RatingGraph, history: History) -> np.ndarray:
    """For each item, the weighted paths person - item - rater - item: a guess at how it will rank."""
    likeness = user_likeness(graph, history)
    likeness /= max(likeness.max(initial=0), 1e-9)
    weights = (likeness**3 + 0.001) / np.sqrt(graph.user_degrees + 10, dtype=np.float32)
    if history.user >= 0:
        weights[history.user] = 0
    return _gather_liking(graph.adjacency, weights)[:-1]


def shared_raters(graph: RatingGraph, item: int) -> np.ndarray:
    """For each item, the raters that it shares with this one. Choosy raters who liked it count most."""
    raters = graph.adjacency.neighbours[slice(*graph.adjacency.indptr[graph.n_users + item :][:2])]
    weights = np.zeros(graph.n_users, np.float32)
    weights[raters] = 1 / np.sqrt(graph.user_degrees[raters])
    return _gather_liking(graph.adjacency, weights)[:-1]


def item_likeness(graph: RatingGraph, history: History, item: int) -> np.ndarray:
    """For each of the history's items, the cosine of its raters with this one's, up to a factor, raised where
    the person felt strongly.
    """
    feeling = np.abs(history.ratings - history.ratings.mean()) / graph.adjacency.deviation
    likeness = shared_raters(graph, item)[history.items]
    return likeness**2 / (graph.item_degrees[history.items] + 5) * (0.5 + feeling)


@kernel
def _count_shared(graph: Adjacency, nodes: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    shared = np.zeros(graph.n_users, np.float32)
    scale = np.float32(1 / graph.deviation)
    for position in range(len(nodes)):
        for edge in range(
            unsigned(graph.indptr[nodes[position]]), unsigned(graph.indptr[nodes[position] + 1])
        ):
            gap = (graph.ratings[edge] - ratings[position]) * scale
            shared[np.uint32(graph.neighbours[edge])] += np.float32(4) / (np.float32(4) + gap * gap)
    for user in range(graph.n_users):
        shared[user] /= np.sqrt(np.float32(graph.indptr[user + 1] - graph.indptr[user] + 10))
    return shared


@kernel
def _gather_liking(graph: Adjacency, weights: np.ndarray) -> np.ndarray:
    n_users = graph.n_users
    totals = np.zeros(len(graph.indptr) - 1 - n_users, np.float32)
    mean, slope = np.float32(graph.mean), np.float32(0.35 / graph.deviation)
    for user in range(n_users):
        if weights[user] == 0:
            continue
        for edge in range(unsigned(graph.indptr[user]), unsigned(graph.indptr[user + 1])):
            liking = max(np.float32(0.5) + (graph.ratings[edge] - mean) * slope, np.float32(0.05))
            totals[np.uint32(graph.neighbours[edge] - n_users)] += weights[user] * liking
    return totals

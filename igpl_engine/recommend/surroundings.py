"""The enclosing subgraph of a history and an item, as a ranker reads it."""

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.enclosing import Reach, extract_one
from igpl_engine.graph.history import History
from igpl_engine.graph.rating_graph import RatingGraph, as_typed
from igpl_engine.networks.levels import rating_levels
from igpl_engine.networks.model import Model
from igpl_engine.recommend.frames import backed_ratings
from igpl_engine.recommend.rankers.base import Ranker
from igpl_engine.recommend.subgraph import Subgraph, list_edges, name_nodes, raters_of


def subgraph_around(ranker: Ranker, model: Model, history: History, item: int, name: str) -> Subgraph:
    dataset, target = ranker.dataset, np.array([item])
    graph, overlay, users = ranker.surroundings(history)
    reach = model.networks[0].reach_in(graph)
    enclosure = extract_one(graph.adjacency, graph.overlay_pairs([(overlay, target)]), 0, reach, 0)
    nodes = np.where(enclosure.labels % 2, enclosure.nodes - graph.n_users, enclosure.nodes)
    if users is not None:
        is_other_user = (enclosure.labels % 2 == 0) & (enclosure.labels > 0)
        nodes[is_other_user] = users[nodes[is_other_user]]
    return Subgraph(
        name_nodes(enclosure.labels, dataset, nodes, name),
        list_edges(enclosure),
        dataset.scale,
        reach.hops,
        rating_levels(dataset),
        float(backed_ratings(ranker, target, ranker.ratings(history, target))[0]),
        _true_rating(dataset, history, item),
        dataset.has_ratings,
        _sampled_from(ranker.graph, history, item, np.bincount(enclosure.labels, minlength=4), reach),
    )


def _sampled_from(
    graph: RatingGraph, history: History, item: int, sizes: np.ndarray, reach: Reach
) -> tuple[int, int] | None:
    """`sizes` counts the subgraph's nodes of each label."""
    users = int((raters_of(graph, item).index != history.user).sum())
    items = int((graph.readable(history).items != item).sum())
    is_cut_further = (sizes[4::2] >= reach.user_cap).any() or (sizes[5::2] >= reach.item_cap).any()
    return (users, items) if is_cut_further or (users, items) != (sizes[2], sizes[3]) else None


def _true_rating(dataset: Dataset, history: History, item: int) -> float | None:
    known, test = as_typed(history.ratings[history.items == item]), dataset.test_arrays
    if test and not len(known):
        known = test.values[(test.users == history.user) & (test.items == item)]
    return float(known[0]) if len(known) and not np.isnan(known[0]) else None

"""One enclosing subgraph as a ranker reads it, with names on it for drawing and for export."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from igpl_engine.core.columns import ITEM, RATING, TITLE, USER
from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.graph.enclosing import Enclosure, Reach, extract_one
from igpl_engine.graph.history import History
from igpl_engine.graph.rating_graph import RatingGraph, as_typed
from igpl_engine.networks.levels import rating_levels
from igpl_engine.networks.model import Model
from igpl_engine.recommend.frames import backed_ratings
from igpl_engine.recommend.rankers.base import Ranker

if TYPE_CHECKING:
    import networkx
    from torch_geometric.data import Data

NEW_USER_ID = "you"
IN_SAMPLE = "in_sample"


@dataclass(frozen=True, eq=False)
class Subgraph:
    """Row 0 of `nodes` is the user and row 1 the item; no edge joins them."""

    nodes: pd.DataFrame  # kind ("user" or "item"), id, title, label, hop, in_sample
    edges: pd.DataFrame  # user and item (rows of `nodes`), rating
    scale: Scale
    hops: int  # how far it was allowed to reach
    levels: np.ndarray  # the data set's `rating_levels`
    predicted_rating: float  # NaN where nobody has rated the item
    true_rating: float | None  # the person's own, or the one in the data set or its test split
    has_ratings: bool = True  # if not, an edge says only that a user had an item, and its rating is 1
    # Where the network reads only a sample: the item's other users, and the user's other items, in all.
    sampled_from: tuple[int, int] | None = None

    def to_networkx(self) -> "networkx.Graph":
        """Nodes are numbered as in `nodes` and carry its columns; edges carry their rating."""
        import networkx

        graph = networkx.Graph(predicted_rating=self.predicted_rating)
        graph.add_nodes_from(enumerate(self.nodes.to_dict("records")))
        graph.add_weighted_edges_from(self.edges.itertuples(index=False, name=None), weight=RATING)
        return graph

    def to_pyg(self) -> "Data":
        """One-hot labels as `x`, edges both ways, ratings as `edge_attr` and their levels as `edge_type`."""
        from igpl_engine.networks.own.data import as_data

        labels, ends = self.nodes["label"].to_numpy(), self.edges[[USER, ITEM]].to_numpy().T
        return as_data(labels, ends, self.edges[RATING].to_numpy(), self.hops, self.levels)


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
        _list_edges(enclosure),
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


def name_nodes(labels: np.ndarray, dataset: Dataset, nodes: np.ndarray, user_id: str) -> pd.DataFrame:
    """`nodes` holds each user's position in `user_ids` and each item's row in the catalogue."""
    is_item = labels % 2 == 1
    is_other_user = ~is_item & (labels > 0)
    ids, titles = np.full(len(nodes), user_id, object), np.full(len(nodes), "You", object)
    ids[is_other_user] = dataset.user_ids.take(nodes[is_other_user])
    ids[is_item] = dataset.item_ids.take(nodes[is_item])
    is_named_user = is_other_user if user_id == NEW_USER_ID else ~is_item
    titles[is_named_user] = "User " + ids[is_named_user]
    titles[is_item] = dataset.items[TITLE].take(nodes[is_item])
    return pd.DataFrame(
        {
            "kind": np.where(is_item, ITEM, USER),
            "id": ids,
            TITLE: titles,
            "label": labels,
            "hop": labels // 2,
            IN_SAMPLE: True,
        }
    )


def raters_of(graph: RatingGraph, item: int) -> pd.Series:
    """The item's ratings in the whole graph, by user."""
    rows = slice(*graph.adjacency.indptr[graph.n_users + item :][:2])
    return pd.Series(graph.adjacency.ratings[rows], graph.adjacency.neighbours[rows])


def _list_edges(enclosure: Enclosure) -> pd.DataFrame:
    ratings = as_typed(enclosure.ratings)
    return pd.DataFrame(
        {USER: enclosure.users.astype(np.int64), ITEM: enclosure.items.astype(np.int64), RATING: ratings}
    )

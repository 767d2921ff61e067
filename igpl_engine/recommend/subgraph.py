"""One enclosing subgraph with names on it, for drawing and for export."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from igpl_engine.core.columns import ITEM, RATING, TITLE, USER
from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.graph.enclosing import Enclosure
from igpl_engine.graph.rating_graph import RatingGraph, as_typed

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


def list_edges(enclosure: Enclosure) -> pd.DataFrame:
    ratings = as_typed(enclosure.ratings)
    return pd.DataFrame(
        {USER: enclosure.users.astype(np.int64), ITEM: enclosure.items.astype(np.int64), RATING: ratings}
    )

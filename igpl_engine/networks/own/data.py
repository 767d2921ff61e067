"""Enclosing subgraphs as torch-geometric's `Data`, one by one or as a data set."""

from typing import Any, Literal

import numpy as np
import torch
import torch_geometric
from pydantic import Field
from torch_geometric.data import Data

from igpl_engine.arguments import public_methods
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.graph.enclosing import NO_CAP, Reach, check_reach, extract_one
from igpl_engine.graph.rating_graph import graph_of
from igpl_engine.networks.architecture import MOST_HOPS
from igpl_engine.networks.levels import nearest_levels, rated_part, rating_levels
from igpl_engine.settings import Settings


def label_count(hops: int) -> int:
    return 2 * hops + 2


def as_data(labels: np.ndarray, ends: np.ndarray, ratings: np.ndarray, hops: int, levels: np.ndarray) -> Data:
    """`ends` is [2, edges], with each edge once. Widths and numbers depend on `hops` and `levels` alone."""
    one_way = torch.tensor(ends.astype(np.int64))
    return Data(
        x=torch.eye(label_count(hops))[labels.astype(np.int64)],
        edge_index=torch.cat([one_way, one_way.flip(0)], 1),
        edge_attr=torch.tensor(ratings, dtype=torch.float32).repeat(2),
        edge_type=torch.tensor(nearest_levels(ratings, levels)).repeat(2),
        user_index=torch.tensor([0]),  # a batch shifts whatever is named "index"
        item_index=torch.tensor([1]),
    )


class _Options(Settings):
    split: Literal["train", "test"]
    hops: int = Field(ge=1, le=MOST_HOPS)
    cap: int | None = Field(ge=1, le=10**9)
    seed: int = Field(ge=0, lt=2**31)


@public_methods
class SubgraphDataset(torch_geometric.data.Dataset):
    """The enclosing subgraph of each rating, with that rating as `y`. Each is extracted when it is asked for.

    They follow the rows of `dataset.ratings`, or of `dataset.test` for the split "test". Either way their
    edges are training ratings only, and never the pair's own. `seed` picks the nodes of a hop above `cap`.
    """

    def __init__(
        self,
        dataset: Dataset,
        split: Literal["train", "test"] = "train",
        *,
        hops: int = 1,
        cap: int | None = 100,
        seed: int = 0,
        transform: Any = None,
    ) -> None:
        super().__init__(transform=transform)
        options = _Options(split=split, hops=hops, cap=cap, seed=seed)
        dataset = rated_part(dataset, "A data set of subgraphs")
        rows = dataset.arrays if split == "train" else dataset.test_arrays
        if rows is None:
            raise IgplError(f"{dataset.name} has no test split. Make one with dataset.hold_out(0.1, seed=0).")
        most = options.cap or NO_CAP
        self._graph, self._reach, self.seed = graph_of(dataset), Reach(options.hops, most, most), options.seed
        check_reach(self._graph, self._reach)
        self._rows, self.levels = rows, rating_levels(dataset)
        self.num_relations = len(self.levels)

    def len(self) -> int:
        return len(self._rows)

    def get(self, idx: int) -> Data:
        row = self._rows.take(np.array([idx]))
        pair = self._graph.known_pairs(row.users, row.items)
        found = extract_one(self._graph.adjacency, pair, 0, self._reach, self.seed)
        ends = np.stack([found.users, found.items])
        data = as_data(found.labels, ends, found.ratings, self._reach.hops, self.levels)
        data.y = torch.tensor(row.values, dtype=torch.float32)
        return data

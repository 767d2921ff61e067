"""The adapter through which the training loop and the scorer run a researcher's own module."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data

from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.graph.enclosing import extract_one
from igpl_engine.graph.rating_graph import Pairs, RatingGraph
from igpl_engine.networks.levels import level_shape, rating_levels
from igpl_engine.networks.network import RATING, Network, Noise, Outputs
from igpl_engine.networks.node_features import rows_of
from igpl_engine.networks.own import OwnDesign
from igpl_engine.networks.own.data import as_data, label_count
from igpl_engine.networks.shape import Shape


class OwnNetwork(Network):
    """Holds `own_class(features, relations)`, whose `forward(data)` gives a rating for each subgraph."""

    design: OwnDesign
    trains_side_by_side = False  # its dropout draws from torch's one generator, and it may keep statistics

    def __init__(self, design: OwnDesign, shape: Shape, own_class: type | None) -> None:
        super().__init__(design, shape)
        name = design.kind.label
        if not (isinstance(own_class, type) and issubclass(own_class, nn.Module)):
            raise IgplError(
                f"{name} is a network of your own, so it needs its torch.nn.Module class, in Python: "
                f"igpl.train(dataset, {name}) or igpl.load_model(path, {name})."
            )
        self.own_class = own_class
        self.module = own_class(label_count(design.hops) + len(shape.features), len(shape.levels))
        with torch.no_grad():  # lazy layers get their sizes, and a wrong output is named before any work
            self(Batch.from_data_list([self._example()] * 2), np.zeros((1, len(shape.features)), np.float32))

    @classmethod
    def build(cls, design: Any, shape: Shape, own_class: type | None = None) -> Network:
        return cls(design, shape, own_class)

    @classmethod
    def shape_for(cls, dataset: Dataset, design: OwnDesign, seed: int) -> Shape:
        return level_shape(dataset.scale, rating_levels(dataset), super().shape_for(dataset, design, seed))

    def extract(self, graph: RatingGraph, pairs: Pairs, noise: Noise | None = None) -> Batch:
        (seed, edge_dropout), (offset, slope) = noise or (0, 0.0), self.rating_units(graph)
        subgraphs = []
        for pair in range(len(pairs.targets)):
            found = extract_one(graph.adjacency, pairs, pair, self.reach, seed)
            ends, ratings = np.stack([found.users, found.items]), (found.ratings - offset) / slope
            subgraphs.append(self._data(found.labels, ends, ratings, found.nodes - graph.n_users))
        batch = Batch.from_data_list(subgraphs)
        if edge_dropout:
            kept = torch.from_numpy(np.random.default_rng(seed).random(batch.num_edges) >= edge_dropout)
            batch.edge_index = batch.edge_index[:, kept]
            batch.edge_attr, batch.edge_type = batch.edge_attr[kept], batch.edge_type[kept]
        return batch

    def forward(
        self, batch: Batch, features: np.ndarray | None = None, noise: Noise | None = None
    ) -> Outputs:
        data = batch.clone()  # the module may change it, and other members of a model read the same batch
        rows = data.pop("catalogue_rows").numpy()
        if features is not None:
            data.x = torch.cat([data.x, torch.from_numpy(rows_of(features, rows))], 1)
        device = next(self.parameters(), data.x).device
        self.module.train(noise is not None)
        with torch.random.fork_rng([device] if device.type == "cuda" else [], enabled=noise is not None):
            if noise:
                torch.manual_seed(noise.seed)
            ratings = self.module(data.to(device))
        if not isinstance(ratings, Tensor) or ratings.numel() != batch.num_graphs:
            got = f"the shape {list(ratings.shape)}" if isinstance(ratings, Tensor) else repr(type(ratings))
            raise IgplError(
                f"{self.design.kind.label}.forward must return a tensor of one rating for each subgraph. "
                f"For {batch.num_graphs} subgraphs it gave {got}."
            )
        return {RATING: ratings.flatten()}

    def _data(self, labels: np.ndarray, ends: np.ndarray, ratings: np.ndarray, rows: np.ndarray) -> Data:
        data = as_data(labels, ends, ratings, self.design.hops, np.array(self.shape.levels))
        data.catalogue_rows = torch.tensor(rows)
        return data

    def _example(self) -> Data:
        """The targets, and a path of three ratings between them."""
        ends = np.array([[0, 2, 2], [3, 3, 1]])
        return self._data(np.arange(4), ends, np.full(3, self.shape.high), np.full(4, -1))

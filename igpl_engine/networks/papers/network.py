"""IGPL and IGMC (Zhang and Chen): four graph layers over node labels, a readout and a small head."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.graph.enclosing import check_reach, extract_one
from igpl_engine.graph.rating_graph import Pairs, RatingGraph, graph_of
from igpl_engine.graph.relational import BINS, RelationalBatch, Relations, relational_batch
from igpl_engine.kernels.dense import TANH
from igpl_engine.kernels.neighbour_sums import WIDTH
from igpl_engine.networks.dense import through
from igpl_engine.networks.levels import level_shape, rating_units, used_levels
from igpl_engine.networks.network import RATING, Network, Noise, Outputs, genres_of, on_device, reach_of
from igpl_engine.networks.papers import PapersDesign
from igpl_engine.networks.papers.layers import PlainConv, RatingConv
from igpl_engine.networks.papers.readouts import SortPooling, SumPooling, Tap, TargetReadout
from igpl_engine.networks.shape import Shape

_HIDDEN = 128


class RelationalNetwork(Network):
    """IGPL with the readout "sort", IGMC with "target"."""

    design: PapersDesign

    def __init__(self, design: PapersDesign, shape: Shape) -> None:
        super().__init__(design, shape)
        self.has_penalty = design.layer == "rgcn"
        widths = [2 * design.hops + 2, WIDTH, WIDTH, WIDTH, 1 if design.readout == "sort" else WIDTH]
        layer = RatingConv if design.layer == "rgcn" else PlainConv
        self.layers = nn.ModuleList(layer(*sizes, len(shape.levels)) for sizes in pairwise(widths))
        self.from_genres = nn.Linear(len(shape.genres), WIDTH, bias=False) if shape.genres else None
        channels = sum(widths[1:])
        self.readout: SortPooling | SumPooling | TargetReadout
        if design.readout == "sort":
            self.readout = SortPooling(channels, shape.sorted_nodes)
        else:
            self.readout = TargetReadout(channels) if design.readout == "target" else SumPooling(channels)
        self.hidden, self.output = nn.Linear(self.readout.size, _HIDDEN), nn.Linear(_HIDDEN, 1)

    @classmethod
    def shape_for(cls, dataset: Dataset, design: PapersDesign, seed: int) -> Shape:
        shape = level_shape(dataset.scale, used_levels(dataset), super().shape_for(dataset, design, seed))
        if design.readout != "sort":
            return shape
        return shape.model_copy(update={"sorted_nodes": _typical_size(dataset, design, seed)})

    def extract(self, graph: RatingGraph, pairs: Pairs, noise: Noise | None = None) -> RelationalBatch:
        seed, edge_dropout = noise or (0, 0.0)
        return relational_batch(
            graph.adjacency,
            pairs,
            self.reach,
            seed,
            int(self.node_counts(graph, pairs).sum()),
            _relations(self.shape, graph.scale),
            edge_dropout,
            self.design.aggregation == "mean",
        )

    def forward(
        self, batch: RelationalBatch, genres: np.ndarray | None = None, noise: Noise | None = None
    ) -> Outputs:
        first, *others = self.layers
        if self.from_genres is not None and genres is not None:
            x = first.from_labels(batch)  # type: ignore[operator]
            x = (x + self.from_genres(on_device(genres_of(genres, batch.catalogue_rows), x))).tanh()
        else:
            x = first.from_labels(batch, TANH)  # type: ignore[operator]
        states, every_node = [], np.arange(len(x))
        read = self.readout.rows(batch.first_nodes) if isinstance(self.readout, TargetReadout) else every_node
        for layer in others:
            x, state = (x, x) if read is every_node else Tap.apply(x, read)
            states.append(state)
            x = layer(x, batch, read) if layer is others[-1] else layer(x, batch, every_node, TANH)
        hidden = through(self.hidden, self.readout([*states, x.tanh()], x[:, -1], batch.first_nodes)).relu()
        if noise:
            kept = np.random.default_rng(noise.seed).integers(2, size=hidden.shape)
            hidden = hidden * on_device(2 * kept.astype(np.float32), hidden)  # dropout of 0.5
        return {RATING: self.output(hidden)[:, 0]}

    def penalty(self) -> Tensor:
        """The adjacent-rating penalty: Σ ‖W[r + 1] − W[r]‖² over all layers."""
        weights = [layer.relation_weights() for layer in self.layers if isinstance(layer, RatingConv)]
        return torch.cat(weights, 1).diff(dim=0).square().sum()


def _typical_size(dataset: Dataset, design: PapersDesign, seed: int) -> int:
    """SortPooling's k: the 60th percentile of subgraph size, from a sample of the training pairs."""
    graph, reach = graph_of(dataset), reach_of(design)
    check_reach(graph, reach)
    rows = np.random.default_rng(seed).integers(len(dataset.arrays), size=1000)
    pairs = graph.known_pairs(dataset.arrays.users[rows], dataset.arrays.items[rows])
    sizes = [len(extract_one(graph.adjacency, pairs, pair, reach, 0).nodes) for pair in range(len(rows))]
    return int(np.clip(np.percentile(sizes, 60), 10, 5000))


@lru_cache(maxsize=64)
def _relations(shape: Shape, scale: Scale) -> Relations:
    """Each of the data's ratings takes the relation of the network's nearest level."""
    offset, slope = rating_units(shape, scale)
    ratings = (np.linspace(scale.low, scale.high, BINS) - offset) / slope
    table = np.abs(ratings[:, None] - np.array(shape.levels)).argmin(1).astype(np.uint8)
    return Relations(table, float(scale.low), (BINS - 1) / (scale.high - scale.low or 1.0), len(shape.levels))

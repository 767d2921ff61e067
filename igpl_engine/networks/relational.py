"""IGPL and IGMC (Zhang and Chen): four graph layers over node labels, a readout and a small head."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from igpl_engine.core.dataset import Scale
from igpl_engine.graph.enclosing import NO_CAP, Reach, most_nodes
from igpl_engine.graph.rating_graph import Pairs, RatingGraph
from igpl_engine.graph.relational import BINS, RelationalBatch, Relations, relational_batch
from igpl_engine.kernels.dense import TANH
from igpl_engine.kernels.neighbour_sums import WIDTH
from igpl_engine.networks.aggregation import on_device
from igpl_engine.networks.dense import through
from igpl_engine.networks.design import Design, Shape
from igpl_engine.networks.layers import PlainConv, RatingConv
from igpl_engine.networks.network import Network, Noise, genres_of
from igpl_engine.networks.readouts import SortPooling, SumPooling, Tap, TargetReadout

_HIDDEN = 128


class RelationalNetwork(Network):
    """IGPL with the readout "sort", IGMC with "target"."""

    def __init__(self, design: Design, shape: Shape) -> None:
        super().__init__(design, shape)
        self.reach = Reach(design.hops, design.cap or NO_CAP, design.cap or NO_CAP)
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

    def node_counts(self, graph: RatingGraph, pairs: Pairs) -> np.ndarray:
        return most_nodes(graph, pairs, self.reach)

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
    ) -> Tensor:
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
        return self.output(hidden)

    def rating_units(self, graph: RatingGraph) -> tuple[float, float]:
        return rating_units(self.shape, graph.scale)

    def adjacent_rating_penalty(self) -> Tensor:
        """Σ ‖W[r + 1] − W[r]‖² over all layers."""
        weights = [layer.relation_weights() for layer in self.layers if isinstance(layer, RatingConv)]
        return torch.cat(weights, 1).diff(dim=0).square().sum()


def rating_units(shape: Shape, scale: Scale) -> tuple[float, float]:
    """Stretch the network's scale over the data's, except that stars stay stars (1–5 within 0.5–5)."""
    if scale.high == shape.high and 0 <= scale.low - shape.low <= 0.2 * (shape.high - shape.low):
        return 0.0, 1.0
    slope = (scale.high - scale.low) / (shape.high - shape.low) or 1.0
    return scale.low - slope * shape.low, slope


@lru_cache(maxsize=64)
def _relations(shape: Shape, scale: Scale) -> Relations:
    """Each of the data's ratings takes the relation of the network's nearest level."""
    offset, slope = rating_units(shape, scale)
    ratings = (np.linspace(scale.low, scale.high, BINS) - offset) / slope
    table = np.abs(ratings[:, None] - np.array(shape.levels)).argmin(1).astype(np.uint8)
    return Relations(table, float(scale.low), (BINS - 1) / (scale.high - scale.low or 1.0), len(shape.levels))

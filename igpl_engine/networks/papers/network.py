"""IGPL and IGMC (Zhang and Chen): graph layers over node labels, a readout and a small head."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.graph.enclosing import check_reach, extract_one
from igpl_engine.graph.rating_graph import Pairs, RatingGraph, graph_of
from igpl_engine.graph.relational import BINS, RelationalBatch, Relations, relational_batch
from igpl_engine.networks.dense import is_compiled
from igpl_engine.networks.levels import level_shape, rating_units, used_levels
from igpl_engine.networks.network import (
    RATING,
    Gradient,
    Network,
    Noise,
    Outputs,
    on_device,
    reach_of,
)
from igpl_engine.networks.node_features import rows_of
from igpl_engine.networks.papers import PapersDesign
from igpl_engine.networks.papers.compiled import Compiled, compiled_form
from igpl_engine.networks.papers.kernels.rgcn import WIDTH
from igpl_engine.networks.papers.layers import PlainConv, RatingConv
from igpl_engine.networks.papers.readouts import SortPooling, SumPooling, TargetReadout
from igpl_engine.networks.shape import Shape

_HIDDEN = 128


class RelationalNetwork(Network):
    """IGPL with the readout "sort", IGMC with "target"."""

    design: PapersDesign

    def __init__(self, design: PapersDesign, shape: Shape) -> None:
        super().__init__(design, shape)
        self.has_penalty = design.layer == "rgcn"
        widths = [2 * design.hops + 2, *[design.width] * design.depth]
        if design.readout == "sort":
            widths[-1] = 1
        layer = RatingConv if design.layer == "rgcn" else PlainConv
        self.layers = nn.ModuleList(layer(*sizes, len(shape.levels)) for sizes in pairwise(widths))
        self.from_features = nn.Linear(len(shape.features), widths[1], bias=False) if shape.features else None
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
        self, batch: RelationalBatch, features: np.ndarray | None = None, noise: Noise | None = None
    ) -> Outputs:
        compiled = None if torch.is_grad_enabled() else self._compiled()
        if compiled is None:
            return {RATING: self.in_torch(batch, features, noise)}
        ratings, _ = compiled.ratings(batch, *_node_features_and_dropout(batch, features, noise))
        return {RATING: torch.from_numpy(ratings)}

    def in_torch(self, batch: RelationalBatch, features: np.ndarray | None, noise: Noise | None) -> Tensor:
        """The network as the papers define it. A GPU runs this, and so does a GCN."""
        first, *others = self.layers
        flags, dropout = _node_features_and_dropout(batch, features, noise)
        x = first.from_labels(batch)  # type: ignore[operator]
        if self.from_features is not None and flags is not None:
            x = x + self.from_features(on_device(flags, x).to(x.dtype))
        states = [x.tanh()]
        for layer in others:
            x = layer(states[-1], batch)
            states.append(x.tanh())
        hidden = self.hidden(self.readout(torch.cat(states, 1), x[:, -1], batch.first_nodes)).relu()
        return self.output(hidden if dropout is None else hidden * on_device(dropout, hidden)).flatten()

    def squared_error(
        self,
        batch: RelationalBatch,
        features: np.ndarray | None,
        noise: Noise,
        wanted: np.ndarray,
        weight: float,
    ) -> Tensor | Gradient:
        if (compiled := self._compiled()) is None:
            return super().squared_error(batch, features, noise, wanted, weight)
        with np.errstate(all="ignore"):  # the loop reports a loss that is no longer a number
            ratings, back = compiled.ratings(batch, *_node_features_and_dropout(batch, features, noise))
            errors = ratings - wanted
            return Gradient(weight * float(errors @ errors), back(2 * weight * errors))

    def penalty(self, weight: float) -> Tensor | Gradient:
        """The adjacent-rating penalty: Σ ‖W[r + 1] − W[r]‖² over all layers."""
        if compiled := self._compiled():
            return compiled.penalty(weight)
        weights = [layer.relation_weights() for layer in self.layers if isinstance(layer, RatingConv)]
        return weight * torch.cat(weights, 1).diff(dim=0).square().sum()

    def _compiled(self) -> Compiled | None:
        design = self.design
        has_kernels = design.layer == "rgcn" and design.width == WIDTH and design.depth > 1
        if not (has_kernels and is_compiled(self.output.weight)):
            return None
        return compiled_form(self, self.design.readout, self.shape.sorted_nodes)


def _node_features_and_dropout(
    batch: RelationalBatch, features: np.ndarray | None, noise: Noise | None
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Each node's feature flags, and the factors that drop half of the hidden units."""
    flags = None if features is None else rows_of(features, batch.catalogue_rows)
    if noise is None:
        return flags, None
    kept = np.random.default_rng(noise.seed).integers(2, size=(len(batch.first_nodes) - 1, _HIDDEN))
    return flags, 2 * kept.astype(np.float32)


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

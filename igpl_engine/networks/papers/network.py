"""IGPL and IGMC (Zhang and Chen): graph layers over node labels, a readout and a small head."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.errors import IgplError
from igpl_engine.graph.blocks import extract_blocks
from igpl_engine.graph.enclosing import check_reach, extract_one, most_nodes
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
from igpl_engine.networks.papers.blocks import Group, Neighbours, send
from igpl_engine.networks.papers.compiled import Compiled, compiled_form
from igpl_engine.networks.papers.kernels.rgcn import WIDTH
from igpl_engine.networks.papers.layers import PlainConv, RatingConv
from igpl_engine.networks.papers.readouts import SortPooling, SumPooling, TargetReadout
from igpl_engine.networks.shape import Shape

_HIDDEN = 128
# Of blocks, where each relation has its own cells.
_CELLS_IN_A_NODE, _MOST_CELLS = 1000, 2**28

Batch = RelationalBatch | list[Group]


class RelationalNetwork(Network):
    """IGPL with the readout "sort", IGMC with "target".

    On the CPU, R-GCN layers of the usual width run in compiled kernels. All else is batched matrix products.
    """

    design: PapersDesign

    def __init__(self, design: PapersDesign, shape: Shape) -> None:
        super().__init__(design, shape)
        self.has_penalty = design.layer == "rgcn"
        self.relations = len(shape.levels) if design.layer == "rgcn" else 1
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

    def node_counts(self, graph: RatingGraph, pairs: Pairs) -> np.ndarray:
        """A block grows with the square of its nodes, so a large one counts for more than it has."""
        nodes = super().node_counts(graph, pairs).astype(np.int64)
        if self._compiled():
            return nodes
        return np.maximum(nodes, (nodes // 2) ** 2 * self.relations // _CELLS_IN_A_NODE)

    def extract(self, graph: RatingGraph, pairs: Pairs, noise: Noise | None = None) -> Batch:
        seed, edge_dropout = noise or (0, 0.0)
        which = graph.adjacency, pairs, self.reach, seed, int(most_nodes(graph, pairs, self.reach).sum())
        relations = _relations(self.shape, graph.scale)
        if self._compiled():
            return relational_batch(*which, relations, edge_dropout, self.design.aggregation == "mean")
        subgraphs = extract_blocks(*which, _MOST_CELLS // self.relations, relations, edge_dropout)
        users, items = subgraphs.sizes[subgraphs.sizes.prod(1).argmax()]
        if users * items > _MOST_CELLS // self.relations:
            raise IgplError(
                f"A subgraph of {users:,} users and {items:,} items is too large for this network on this "
                "device. Set a cap on the nodes of each hop, such as 100, or use fewer hops."
            )
        return send(subgraphs, 2 if edge_dropout else 1, self.output.weight.device)

    def forward(
        self, batch: Batch, features: np.ndarray | None = None, noise: Noise | None = None
    ) -> Outputs:
        if isinstance(batch, RelationalBatch):
            return {RATING: torch.from_numpy(self._in_kernels(batch, features, noise)[0])}
        members = torch.cat([group.members for group in batch])
        pooled = torch.cat([self._pooled(group, features) for group in batch])
        hidden = self.hidden(torch.empty_like(pooled).index_copy(0, members, pooled)).relu()
        if noise:
            hidden = hidden * on_device(_dropout(len(members), noise), hidden)
        return {RATING: self.output(hidden).flatten()}

    def squared_error(
        self, batch: Batch, features: np.ndarray | None, noise: Noise, wanted: np.ndarray, weight: float
    ) -> Tensor | Gradient:
        if not isinstance(batch, RelationalBatch):
            return super().squared_error(batch, features, noise, wanted, weight)
        with np.errstate(all="ignore"):  # the loop reports a loss that is no longer a number
            ratings, back = self._in_kernels(batch, features, noise)
            errors = ratings - wanted
            return Gradient(weight * float(errors @ errors), back(2 * weight * errors))

    def penalty(self, weight: float) -> Tensor | Gradient:
        """The adjacent-rating penalty: Σ ‖W[r + 1] − W[r]‖² over all layers."""
        if compiled := self._compiled():
            return compiled.penalty(weight)
        weights = [layer.relation_weights() for layer in self.layers if isinstance(layer, RatingConv)]
        return weight * torch.cat(weights, 1).diff(dim=0).square().sum()

    def _pooled(self, group: Group, features: np.ndarray | None) -> Tensor:
        """The network as the papers define it, up to its readout."""
        like = self.output.weight
        neighbours = Neighbours.of(group.cells, self.relations, like.dtype)
        if self.design.layer == "rgcn" and self.design.aggregation == "mean":
            neighbours = neighbours.averaging()
        labels = torch.arange(1, 2 * self.design.hops + 3, dtype=torch.uint8, device=like.device)
        first, *others = self.layers
        x = first((group.labels[..., None] == labels).to(like.dtype), neighbours)
        if self.from_features is not None and features is not None:
            x = x + self.from_features(on_device(rows_of(features, group.catalogue_rows), x).to(x.dtype))
        states = [x.tanh()]
        for layer in others:
            x = layer(states[-1], neighbours)
            states.append(x.tanh())
        return self.readout(torch.cat(states, 2), x[..., -1], group.labels > 0, group.cells.shape[2])

    def _in_kernels(
        self, batch: RelationalBatch, features: np.ndarray | None, noise: Noise | None
    ) -> tuple[np.ndarray, Callable[[np.ndarray], Tensor]]:
        flags = None if features is None else rows_of(features, batch.catalogue_rows)
        dropout = None if noise is None else _dropout(len(batch.first_nodes) - 1, noise)
        return compiled_form(self, self.design.readout, self.shape.sorted_nodes).ratings(
            batch, flags, dropout
        )

    def _compiled(self) -> Compiled | None:
        design = self.design
        has_kernels = design.layer == "rgcn" and design.width == WIDTH and design.depth > 1
        if not (has_kernels and is_compiled(self.output.weight)):
            return None
        return compiled_form(self, self.design.readout, self.shape.sorted_nodes)


def _dropout(subgraphs: int, noise: Noise) -> np.ndarray:
    """The factors that drop half of the hidden units."""
    return 2 * np.random.default_rng(noise.seed).integers(2, size=(subgraphs, _HIDDEN)).astype(np.float32)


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

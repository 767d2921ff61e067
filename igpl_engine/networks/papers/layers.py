"""The graph layers of IGPL and IGMC: torch-geometric's, reading our batches."""

import math

import numpy as np
import torch
from torch import Tensor
from torch_geometric.nn import GCNConv, RGCNConv

from igpl_engine.graph.relational import RelationalBatch
from igpl_engine.kernels.dense import LINEAR
from igpl_engine.kernels.neighbour_sums import BASES
from igpl_engine.networks.dense import ACTIVATIONS, dense
from igpl_engine.networks.network import on_device
from igpl_engine.networks.papers.aggregation import convolve


class RatingConv(RGCNConv):
    """RGCNConv with the same parameters and results, and no loop over relations.

    x'[i] = root · x[i] + bias + Σ_r Σ_{j ∈ N_r(i)} W_r · x[j], where W_r = Σ_b comp[r, b] · weight[b].
    The batch decides between this sum and a mean over each N_r(i).
    """

    def __init__(self, inputs: int, outputs: int, relations: int) -> None:
        super().__init__(inputs, outputs, relations, num_bases=BASES, aggr="add")

    def reset_parameters(self) -> None:
        """The published figures came from this initialisation, which torch-geometric has since replaced."""
        bound = 1 / math.sqrt(self.num_bases * self.in_channels_l)
        for parameter in self.parameters():
            torch.nn.init.uniform_(parameter, -bound, bound)

    def relation_weights(self) -> Tensor:
        """[relations, inputs × outputs]"""
        return self.comp @ self.weight.flatten(1)

    def from_labels(self, batch: RelationalBatch, activation: int = LINEAR) -> Tensor:
        """The first layer: with one-hot inputs, the sums are the batch's counts."""
        weights = torch.cat([self.relation_weights().view(-1, self.out_channels), self.root])
        return dense(on_device(batch.counts, weights).to(weights.dtype), weights, self.bias, activation)

    def forward(
        self, x: Tensor, batch: RelationalBatch, rows: np.ndarray, activation: int = LINEAR
    ) -> Tensor:
        """[nodes, inputs] to [rows, outputs]."""
        weight = torch.cat([self.weight, self.root[None]])
        return convolve(x, self.comp, weight, self.bias, batch, rows, activation)


class PlainConv(GCNConv):
    """GCNConv, which sees who rated what but not the ratings."""

    def __init__(self, inputs: int, outputs: int, relations: int) -> None:
        super().__init__(inputs, outputs)

    def from_labels(self, batch: RelationalBatch, activation: int = LINEAR) -> Tensor:
        labels = on_device(batch.counts[:, -self.in_channels :], self.bias)
        return self(labels, batch, np.arange(len(labels)), activation)

    def forward(
        self, x: Tensor, batch: RelationalBatch, rows: np.ndarray, activation: int = LINEAR
    ) -> Tensor:
        destinations = np.repeat(np.arange(len(x)), np.diff(batch.indptr))
        edge_index = on_device(np.stack([batch.sources, destinations]), x)
        return ACTIVATIONS[activation](super().forward(x, edge_index)[on_device(rows, x)])

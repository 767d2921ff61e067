"""The graph layers of IGPL and IGMC in plain torch: torch-geometric's, reading our batches."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag
from torch_geometric.nn import GCNConv, RGCNConv

from igpl_engine.graph.relational import RelationalBatch
from igpl_engine.networks.network import on_device
from igpl_engine.networks.papers.kernels.bases import BASES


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

    def from_labels(self, batch: RelationalBatch) -> Tensor:
        """The first layer: with one-hot inputs, the sums are the batch's counts."""
        weights = torch.cat([self.relation_weights().view(-1, self.out_channels), self.root])
        return torch.addmm(self.bias, on_device(batch.counts, weights).to(weights.dtype), weights)

    def forward(self, x: Tensor, batch: RelationalBatch) -> Tensor:
        """Sum the neighbours into the bases, and then multiply once."""
        sources, indptr = on_device(batch.sources, x).long(), on_device(batch.indptr, x)
        shares = self.comp[on_device(batch.edge_type, x).long()]
        if len(batch.weights):
            shares = shares * on_device(batch.weights, x)[:, None]
        bases = [
            embedding_bag(sources, x, indptr, mode="sum", per_sample_weights=share, include_last_offset=True)
            for share in shares.T.contiguous()
        ]
        weights = torch.cat([self.weight.flatten(0, 1), self.root])
        return torch.addmm(self.bias, torch.cat([*bases, x], 1), weights)


class PlainConv(GCNConv):
    """GCNConv, which sees who rated what but not the ratings."""

    def __init__(self, inputs: int, outputs: int, relations: int) -> None:
        super().__init__(inputs, outputs)

    def from_labels(self, batch: RelationalBatch) -> Tensor:
        return self(on_device(batch.counts[:, -self.in_channels :], self.bias), batch)

    def forward(self, x: Tensor, batch: RelationalBatch) -> Tensor:
        destinations = np.repeat(np.arange(len(x)), np.diff(batch.indptr))
        return super().forward(x, on_device(np.stack([batch.sources, destinations]), x))

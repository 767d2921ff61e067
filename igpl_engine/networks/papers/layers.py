"""The graph layers of IGPL and IGMC in plain torch: torch-geometric's, on blocks of ratings."""

import math

import torch
from torch import Tensor
from torch.nn import functional
from torch_geometric.nn import GCNConv, RGCNConv

from igpl_engine.networks.papers.blocks import Neighbours
from igpl_engine.networks.papers.kernels.bases import BASES


class RatingConv(RGCNConv):
    """RGCNConv with the same parameters and results, and no loop over relations.

    x'[i] = root · x[i] + bias + Σ_r Σ_{j ∈ N_r(i)} W_r · x[j], where W_r = Σ_b comp[r, b] · weight[b].
    `neighbours` decides between this sum and a mean over each N_r(i).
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

    def forward(self, x: Tensor, neighbours: Neighbours) -> Tensor:
        """From [subgraphs, nodes, inputs] to [subgraphs, nodes, outputs]."""
        by_relation = neighbours.sums(x) @ self.relation_weights().view(-1, self.out_channels)
        return by_relation + functional.linear(x, self.root.T, self.bias)


class PlainConv(GCNConv):
    """GCNConv, which sees who rated what but not the ratings.

    x'[i] = bias + Σ_{j ∈ N(i) ∪ {i}} W · x[j] / √(d[i] · d[j]), where d[i] = 1 + |N(i)|.
    """

    def __init__(self, inputs: int, outputs: int, relations: int) -> None:
        super().__init__(inputs, outputs)

    def forward(self, x: Tensor, neighbours: Neighbours) -> Tensor:
        scale = (1 + neighbours.degrees()).rsqrt()
        sent = scale * self.lin(x)
        return scale * (sent + neighbours.sums(sent)) + self.bias

"""Three ways to turn the layers' node states into one vector for each subgraph, in plain torch.

Each takes `states` [subgraphs, nodes, channels], whose first `users` nodes are users and the rest items, and
`is_real` [subgraphs, nodes], which is false for padding.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from igpl_engine.networks.papers.kernels.sort_pooling import CHANNELS, WINDOW


class SortPooling(nn.Module):
    """IGPL's: the k nodes highest in the last channel, in that order, through two 1-D convolutions."""

    def __init__(self, channels: int, k: int) -> None:
        super().__init__()
        self.k, self.size = k, 32 * (k // 2 - WINDOW + 1)
        self.per_node = nn.Linear(channels, CHANNELS)  # a Conv1d whose kernel and stride are `channels`
        self.across_nodes = nn.Conv1d(CHANNELS, 32, WINDOW)

    def forward(self, states: Tensor, keys: Tensor, is_real: Tensor, users: int) -> Tensor:
        """`keys` is the last channel before tanh: the same order, without the ties of saturation."""
        keys = keys.detach().masked_fill(~is_real, -torch.inf)
        order = keys.argsort(dim=1, descending=True, stable=True)[:, : self.k, None]
        highest = (states * is_real[..., None]).take_along_dim(order, 1)
        nodes = self.per_node(functional.pad(highest, (0, 0, 0, self.k - order.shape[1]))).relu()
        # As a matrix product, since a GPU's convolutions round to fewer bits.
        windows = functional.max_pool1d(nodes.mT, 2).unfold(2, WINDOW, 1).transpose(1, 2).flatten(2)
        across = self.across_nodes
        return functional.linear(windows, across.weight.flatten(1), across.bias).relu().flatten(1)


class SumPooling(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.size = channels

    def forward(self, states: Tensor, keys: Tensor, is_real: Tensor, users: int) -> Tensor:
        return (states * is_real[..., None]).sum(1)


class TargetReadout(nn.Module):
    """IGMC's: the user's states, then the item's."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.size = 2 * channels

    def forward(self, states: Tensor, keys: Tensor, is_real: Tensor, users: int) -> Tensor:
        return torch.cat([states[:, 0], states[:, users]], 1)

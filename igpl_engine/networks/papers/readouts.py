"""Three ways to turn the layers' node states into one vector for each subgraph, in plain torch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from igpl_engine.networks.network import on_device
from igpl_engine.networks.papers.kernels.sort_pooling import CHANNELS, WINDOW


class SortPooling(nn.Module):
    """IGPL's: the k nodes highest in the last channel, in that order, through two 1-D convolutions."""

    def __init__(self, channels: int, k: int) -> None:
        super().__init__()
        self.k, self.size = k, 32 * (k // 2 - WINDOW + 1)
        self.per_node = nn.Linear(channels, CHANNELS)  # a Conv1d whose kernel and stride are `channels`
        self.across_nodes = nn.Conv1d(CHANNELS, 32, WINDOW)

    def forward(self, states: Tensor, keys: Tensor, first_nodes: np.ndarray) -> Tensor:
        """`keys` is the last channel before tanh: the same order, without the ties of saturation."""
        nodes = self.per_node(
            functional.pad(states, (0, 0, 0, 1))
        ).relu()  # the last row pads small subgraphs
        sizes = np.diff(first_nodes)
        columns = np.arange(max(sizes.max(), self.k))
        slots = on_device(
            np.where(columns < sizes[:, None], first_nodes[:-1, None] + columns, len(keys)), keys
        )
        padded = functional.pad(keys.detach(), (0, 1), value=-torch.inf)[slots]
        order = slots.gather(1, padded.argsort(dim=1, descending=True, stable=True)[:, : self.k])
        # As a matrix product, since a GPU's convolutions round to fewer bits.
        windows = functional.max_pool1d(nodes[order].mT, 2).unfold(2, WINDOW, 1).transpose(1, 2).flatten(2)
        across = self.across_nodes
        return functional.linear(windows, across.weight.flatten(1), across.bias).relu().flatten(1)


class SumPooling(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.size = channels

    def forward(self, states: Tensor, keys: Tensor, first_nodes: np.ndarray) -> Tensor:
        subgraphs = on_device(np.repeat(np.arange(len(first_nodes) - 1), np.diff(first_nodes)), states)
        return states.new_zeros(len(first_nodes) - 1, self.size).index_add(0, subgraphs, states)


class TargetReadout(nn.Module):
    """IGMC's: the user's states, then the item's."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.size = 2 * channels

    def forward(self, states: Tensor, keys: Tensor, first_nodes: np.ndarray) -> Tensor:
        return states[on_device(target_rows(first_nodes), states)].view(-1, self.size)


def target_rows(first_nodes: np.ndarray) -> np.ndarray:
    return (first_nodes[:-1, None] + np.arange(2)).ravel()

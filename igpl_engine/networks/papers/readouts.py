"""Three ways to turn the layers' node states into one vector for each subgraph."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from igpl_engine.networks.dense import dense
from igpl_engine.networks.network import on_device


class SortPooling(nn.Module):
    """IGPL's: the k nodes highest in the last channel, in that order, through two 1-D convolutions."""

    def __init__(self, channels: int, k: int) -> None:
        super().__init__()
        self.k, self.size = k, 32 * (k // 2 - 4)
        self.per_node = nn.Linear(channels, 16)  # a Conv1d whose kernel and stride are `channels`
        self.across_nodes = nn.Conv1d(16, 32, 5)

    def forward(self, states: list[Tensor], keys: Tensor, first_nodes: np.ndarray) -> Tensor:
        """`keys` is the last channel before tanh: the same order, without the ties of saturation."""
        nodes: Tensor = self.per_node.bias
        weights = self.per_node.weight.split([state.shape[1] for state in states], 1)
        for state, weight in zip(states, weights, strict=True):
            nodes = dense(state, weight.T, nodes)
        nodes = torch.cat([nodes, self.per_node.bias[None]]).relu()  # the last row pads small subgraphs

        sizes = np.diff(first_nodes)
        columns = np.arange(max(sizes.max(), self.k))
        slots = on_device(
            np.where(columns < sizes[:, None], first_nodes[:-1, None] + columns, len(keys)), keys
        )
        padded = functional.pad(keys.detach(), (0, 1), value=-torch.inf)[slots]
        order = slots.gather(1, padded.argsort(dim=1, descending=True, stable=True)[:, : self.k // 2 * 2])
        first, second = (nodes.index_select(0, order[:, start::2].flatten()) for start in (0, 1))
        pooled = (first + (second - first).relu()).view(len(sizes), -1, 16)  # max-pool, with a cheap gradient
        windows = torch.cat([pooled[:, start : self.k // 2 - 4 + start] for start in range(5)], 2)
        kernel = self.across_nodes.weight.transpose(1, 2).flatten(1)
        assert self.across_nodes.bias is not None
        return dense(windows.flatten(0, 1), kernel.T, self.across_nodes.bias).relu().view(len(sizes), -1)


class SumPooling(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.size = channels

    def forward(self, states: list[Tensor], keys: Tensor, first_nodes: np.ndarray) -> Tensor:
        nodes = torch.cat(states, 1)
        subgraphs = on_device(np.repeat(np.arange(len(first_nodes) - 1), np.diff(first_nodes)), nodes)
        return nodes.new_zeros(len(first_nodes) - 1, self.size).index_add(0, subgraphs, nodes)


class TargetReadout(nn.Module):
    """IGMC's: the user's states, then the item's. Its states hold these two nodes only."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.size = 2 * channels

    @staticmethod
    def rows(first_nodes: np.ndarray) -> np.ndarray:
        return (first_nodes[:-1, None] + np.arange(2)).ravel()

    def forward(self, states: list[Tensor], keys: Tensor, first_nodes: np.ndarray) -> Tensor:
        return torch.cat(states, 1).view(-1, self.size)


class Tap(torch.autograd.Function):
    """Gives x and x[rows]. Plain indexing would make and add a second gradient as large as x."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        ctx.rows = on_device(rows, x)
        return x.view_as(x), x.index_select(0, ctx.rows)

    @staticmethod
    def backward(ctx: Any, grad: Tensor, grad_rows: Tensor) -> tuple[Tensor, None]:
        return grad.index_add_(0, ctx.rows, grad_rows), None

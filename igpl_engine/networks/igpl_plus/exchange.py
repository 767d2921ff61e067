"""IGPL+'s neighbour sums: compiled on the CPU, and in plain torch, their reference, elsewhere."""

from typing import Any

import torch
from torch import Tensor

from igpl_engine.graph.context import ContextBatch
from igpl_engine.networks.dense import is_compiled
from igpl_engine.networks.igpl_plus import neighbour_sums
from igpl_engine.networks.network import on_device


def exchange(x: Tensor, batch: ContextBatch) -> Tensor:
    """Sum each node's neighbours: the first half of the channels plainly, the rest times the residual."""
    if is_compiled(x):
        return _Exchange.apply(x, batch)
    users, items = on_device(batch.users, x), on_device(batch.items, x)
    residuals = on_device(batch.residuals, x).to(x.dtype)[:, None].expand(-1, x.shape[1] // 2)
    weights = torch.cat([torch.ones_like(residuals), residuals], 1)
    return torch.zeros_like(x).index_add(0, users, weights * x[items]).index_add(0, items, weights * x[users])


class _Exchange(torch.autograd.Function):
    """The operator is symmetric, so the gradient is the same sum."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, batch: ContextBatch) -> Tensor:
        ctx.batch = batch
        out = x.new_zeros(x.shape)
        values = x.detach().contiguous().numpy()
        neighbour_sums.exchange(values, batch.users, batch.items, batch.residuals, out.numpy())
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _Exchange.forward(ctx, grad, ctx.batch), None

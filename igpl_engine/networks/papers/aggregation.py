"""R-GCN's neighbour sums with gradients: compiled on the CPU, and in plain torch on any other device.

The plain versions are also the references that the compiled ones are tested against.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from igpl_engine.graph.relational import RelationalBatch
from igpl_engine.kernels import neighbour_sums
from igpl_engine.kernels.dense import LANES
from igpl_engine.kernels.neighbour_sums import BASES, HALF, WIDTH
from igpl_engine.networks.dense import ACTIVATIONS, dense, is_compiled
from igpl_engine.networks.network import on_device


def convolve(
    x: Tensor,
    mixing: Tensor,
    weight: Tensor,
    bias: Tensor,
    batch: RelationalBatch,
    rows: np.ndarray,
    activation: int,
) -> Tensor:
    """An R-GCN layer's output at the nodes `rows`: sum into the bases, then one matrix product.

    x is [nodes, inputs], mixing [relations, bases], weight [bases + 1, inputs, outputs] with the root last.
    """
    if is_compiled(x) and weight.shape == (BASES + 1, WIDTH, WIDTH):
        return _Convolve.apply(x.contiguous(), mixing, weight.flatten(0, 1), bias, batch, rows, activation)
    if is_compiled(x) and weight.shape[2] == 1:  # one channel is cheaper to send than to sum
        columns = torch.cat([mixing @ weight[:-1, :, 0], weight[-1].T]).T
        columns = pad(columns, (0, -columns.shape[1] % LANES))
        table = dense(x, columns, bias.new_zeros(columns.shape[1]))
        sums = _SumColumns.apply(table, batch, len(mixing)) + bias
        return ACTIVATIONS[activation](sums if len(rows) == len(x) else sums[rows])[:, None]
    sources, indptr = on_device(batch.sources, x).long(), on_device(batch.indptr, x)
    shares = mixing[on_device(batch.edge_type, x).long()]
    if len(batch.weights):
        shares = shares * on_device(batch.weights, x)[:, None]
    bases = [
        embedding_bag(sources, x, indptr, mode="sum", per_sample_weights=share, include_last_offset=True)
        for share in shares.T.contiguous()
    ]
    return dense(torch.cat([*bases, x], 1)[on_device(rows, x)], weight.flatten(0, 1), bias, activation)


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        mixing: Tensor,
        weight: Tensor,
        bias: Tensor,
        batch: RelationalBatch,
        rows: np.ndarray,
        activation: int,
    ) -> Tensor:
        ctx.inputs, ctx.activation = (x.numpy(), mixing.numpy(), batch, rows), activation
        out = x.new_empty(len(rows), WIDTH)
        neighbour_sums.convolve(*ctx.inputs, weight.numpy(), bias.numpy(), activation, out.numpy())
        ctx.save_for_backward(weight, out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, mixing), (weight, out) = ctx.inputs[:2], ctx.saved_tensors
        grads = [
            grad.new_zeros(shape) for shape in (x.shape, (*mixing.shape, HALF), weight.shape, (1, WIDTH))
        ]
        neighbour_sums.convolve_backward(
            *ctx.inputs,
            weight.T.contiguous().numpy(),
            ctx.activation,
            out.numpy(),
            grad.contiguous().numpy(),
            tuple(part.numpy() for part in grads),
        )
        return grads[0], grads[1].sum(2), grads[2], grads[3][0], None, None, None


class _SumColumns(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, batch: RelationalBatch, root: int) -> Tensor:
        ctx.inputs, ctx.shape, sums = (batch, root), table.shape, table.new_zeros(len(table))
        neighbour_sums.sum_columns(table.numpy(), *ctx.inputs, sums.numpy(), False)
        return sums

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        table = grad.new_zeros(ctx.shape)
        neighbour_sums.sum_columns(table.numpy(), *ctx.inputs, grad.contiguous().numpy(), True)
        return table, None, None

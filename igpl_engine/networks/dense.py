"""A dense layer with its activation: compiled on the CPU, and in plain torch, its reference, elsewhere."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from igpl_engine.networks.kernels import dense as kernels
from igpl_engine.networks.kernels.dense import LANES, LINEAR, RELU, SILU, TANH

ACTIVATIONS: dict[int, Callable[[Tensor], Tensor]] = {
    LINEAR: lambda x: x,
    TANH: torch.tanh,
    RELU: torch.relu,
    SILU: nn.functional.silu,
}


def is_compiled(x: Tensor) -> bool:
    return x.is_cpu and x.dtype == torch.float32


def dense(x: Tensor, weight: Tensor, start: Tensor, activation: int = LINEAR) -> Tensor:
    """activation(start + x @ weight), where `start` is a bias or has a row for each of x's."""
    inputs, outputs = weight.shape
    if not is_compiled(x) or len(x) < 2 or outputs % LANES or (x.requires_grad and inputs % LANES):
        return ACTIVATIONS[activation](torch.addmm(start, x, weight))
    if torch.is_grad_enabled():
        return _Dense.apply(x.contiguous(), weight, start, activation)
    return _forward(
        x.detach().contiguous(), weight.detach(), start.detach(), activation, x.new_empty(0, outputs)
    )


def through(layer: Any, x: Tensor, activation: int = LINEAR) -> Tensor:
    """`dense` with the parameters of an nn.Linear."""
    return dense(x, layer.weight.T, layer.bias, activation)


def through_sparse(layer: Any, x: np.ndarray, activation: int = LINEAR) -> np.ndarray:
    """`through` on an array, with no gradient. It skips the columns that are 0 in every row."""
    out = np.empty((len(x), layer.out_features), np.float32)
    used, weight = kernels.used_columns(x, layer.weight.numpy(force=True))
    kernels.dense(used, weight, layer.bias.numpy(force=True)[None], activation, out, out[:0])
    return out


def _forward(x: Tensor, weight: Tensor, start: Tensor, activation: int, slopes: Tensor) -> Tensor:
    out = x.new_empty(len(x), weight.shape[1])
    start_rows = start.contiguous().numpy().reshape(-1, weight.shape[1])
    kernels.dense(x.numpy(), weight.contiguous().numpy(), start_rows, activation, out.numpy(), slopes.numpy())
    return out


class _Dense(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, start: Tensor, activation: int) -> Tensor:
        slopes = x.new_empty(len(x) if activation == SILU else 0, weight.shape[1])
        out = _forward(x, weight, start, activation, slopes)
        ctx.activation, ctx.has_bias = activation, start.dim() == 1
        ctx.save_for_backward(x, weight, slopes if activation == SILU else out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, kept = ctx.saved_tensors
        wants_x = ctx.needs_input_grad[0]
        grad_x, grad_weight = x.new_empty(len(x) * wants_x, x.shape[1]), x.new_zeros(weight.shape)
        grad_start = x.new_zeros(1, grad.shape[1]) if ctx.has_bias else x.new_empty(grad.shape)
        kernels.dense_backward(
            x.numpy(),
            weight.T.contiguous().numpy(),
            ctx.activation,
            kept.numpy(),
            grad.contiguous().numpy(),
            (grad_x.numpy(), grad_weight.numpy(), grad_start.numpy()),
        )
        return grad_x if wants_x else None, grad_weight, grad_start[0] if ctx.has_bias else grad_start, None

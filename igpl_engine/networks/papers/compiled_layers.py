"""The layers of IGPL and IGMC on the CPU, from arrays to arrays, each with its gradient written out.

A function gives its output and a `back`. That takes the output's gradient and fills in its parameters'.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from igpl_engine.graph.relational import RelationalBatch
from igpl_engine.kernels import dense as kernels
from igpl_engine.kernels import neighbour_sums
from igpl_engine.kernels.dense import LANES, LINEAR, TANH
from igpl_engine.kernels.neighbour_sums import BASES, HALF, WIDTH

NO_ROWS = np.empty((0, 0), np.float32)

# Takes the output's gradient and the input's gradient so far, and adds to the latter.
Back = Callable[[np.ndarray, np.ndarray], None]


class Parameter(NamedTuple):
    value: np.ndarray
    grad: np.ndarray


class Conv(NamedTuple):
    """The parameters of a RatingConv."""

    weight: Parameter  # [bases, inputs, outputs]
    comp: Parameter  # [relations, bases]
    root: Parameter  # [inputs, outputs]
    bias: Parameter

    def matrices(self) -> np.ndarray:
        """[relations + 1, inputs × outputs]: each relation's weights, and then the root's."""
        relations = self.comp.value @ self.weight.value.reshape(BASES, -1)
        return np.concatenate([relations, self.root.value.reshape(1, -1)])

    def set_gradient(self, of_matrices: np.ndarray) -> None:
        relations = of_matrices[:-1]
        self.weight.grad.reshape(BASES, -1)[:] = self.comp.value.T @ relations
        self.comp.grad[:] = relations @ self.weight.value.reshape(BASES, -1).T
        self.root.grad.ravel()[:] = of_matrices[-1]


def empty(*shape: int) -> np.ndarray:
    """torch starts an array on a cache line and NumPy does not. A vector across two lines costs double."""
    return torch.empty(shape, dtype=torch.float32, device="cpu").numpy()


def zeros(*shape: int) -> np.ndarray:
    array = empty(*shape)
    array.fill(0)
    return array


def packed(matrix: np.ndarray) -> np.ndarray:
    """A copy with its rows in order, and zero columns up to a multiple of LANES."""
    rows, columns = matrix.shape
    copy = zeros(rows, columns + -columns % LANES)
    copy[:, :columns] = matrix
    return copy


def product(
    x: np.ndarray,
    weight: np.ndarray,
    start: np.ndarray | None = None,
    activation: int = LINEAR,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """activation(start + x @ weight). `start` is a bias or has a row for each of x's, and may be `out`."""
    columns = weight.shape[1]
    start = np.zeros(columns, np.float32) if start is None else start
    out = empty(len(x), columns) if out is None else out
    kernels.dense(x, weight, start.reshape(-1, columns), activation, out, NO_ROWS)
    return out


def product_back(
    x: np.ndarray,
    grad: np.ndarray,
    activation: int = LINEAR,
    out: np.ndarray = NO_ROWS,
    transposed: np.ndarray = NO_ROWS,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients of `product`'s x (only if given the `transposed` weight), weight and bias."""
    grad_x = empty(*x.shape) if len(transposed) else NO_ROWS
    grad_weight, grad_bias = zeros(x.shape[1], grad.shape[1]), zeros(1, grad.shape[1])
    kernels.dense_backward(x, transposed, activation, out, grad, (grad_x, grad_weight, grad_bias))
    return grad_x, grad_weight, grad_bias[0]


def first_layer(
    conv: Conv, batch: RelationalBatch, genres: tuple[np.ndarray, Parameter] | None
) -> tuple[np.ndarray, Callable[[np.ndarray], None]]:
    """`genres` is each node's flags, and their weights."""
    x, weight, counted = batch.counts, conv.matrices().reshape(-1, WIDTH), batch.counts.shape[1]
    if genres:
        x, weight = np.hstack([x, genres[0]]), np.vstack([weight, genres[1].value.T])
    out = product(x, packed(weight), conv.bias.value, TANH)

    def back(grad: np.ndarray) -> None:
        _, grad_weight, conv.bias.grad[:] = product_back(x, grad, TANH, out)
        conv.set_gradient(grad_weight[:counted].reshape(-1, conv.root.value.size))
        if genres:
            genres[1].grad[:] = grad_weight[counted:].T

    return out, back


def wide_layer(
    conv: Conv, x: np.ndarray, batch: RelationalBatch, rows: np.ndarray
) -> tuple[np.ndarray, Back]:
    """tanh of the layer, at the nodes `rows`."""
    inputs, out = (x, conv.comp.value, batch, rows), empty(len(rows), WIDTH)
    weight = empty((BASES + 1) * WIDTH, WIDTH)
    np.concatenate([conv.weight.value.reshape(-1, WIDTH), conv.root.value], out=weight)
    neighbour_sums.convolve(*inputs, weight, conv.bias.value, TANH, out)

    def back(grad: np.ndarray, grad_x: np.ndarray) -> None:
        mixing, matrices, bias = zeros(*conv.comp.value.shape, HALF), zeros(*weight.shape), zeros(1, WIDTH)
        grads = grad_x, mixing, matrices, bias
        neighbour_sums.convolve_backward(*inputs, packed(weight.T), TANH, out, grad, grads)
        conv.weight.grad.reshape(-1, WIDTH)[:], conv.root.grad[:] = matrices[:-WIDTH], matrices[-WIDTH:]
        conv.comp.grad[:], conv.bias.grad[:] = mixing.sum(2), bias[0]

    return out, back


def narrow_layer(conv: Conv, x: np.ndarray, batch: RelationalBatch) -> tuple[np.ndarray, Back]:
    """A layer of one channel, before tanh. That is cheaper to multiply first and to sum afterwards."""
    matrices, root = conv.matrices(), len(conv.comp.value)
    table, sums = product(x, packed(matrices.T)), empty(len(x))
    neighbour_sums.sum_columns(table, batch, root, sums, False)

    def back(grad: np.ndarray, grad_x: np.ndarray) -> None:
        grad_table, transposed = zeros(*table.shape), zeros(table.shape[1], WIDTH)
        neighbour_sums.sum_columns(grad_table, batch, root, grad, True)
        transposed[: root + 1] = matrices
        product(grad_table, transposed, grad_x, out=grad_x)
        _, grad_matrices, _ = product_back(grad_table, x)  # grad_table.T @ x
        conv.set_gradient(grad_matrices[: root + 1])
        conv.bias.grad[:] = grad.sum()

    return sums + conv.bias.value, back

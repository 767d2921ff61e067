"""IGPL and IGMC on the CPU, forward and backward, with no autograd and no torch operation.

A step in torch is hundreds of small operations, each of which takes the GIL, so threads mostly wait for each
other. This is about twenty kernels that release it. `RelationalNetwork.in_torch` is its reference.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from igpl_engine.graph.relational import RelationalBatch
from igpl_engine.kernels import sort_pooling
from igpl_engine.kernels.dense import RELU
from igpl_engine.kernels.neighbour_sums import BASES, WIDTH
from igpl_engine.kernels.sort_pooling import CHANNELS, WINDOW
from igpl_engine.networks.network import Gradient
from igpl_engine.networks.papers.compiled_layers import (
    NO_ROWS,
    Conv,
    Parameter,
    empty,
    first_layer,
    narrow_layer,
    packed,
    product,
    product_back,
    wide_layer,
    zeros,
)
from igpl_engine.networks.papers.readouts import target_rows

_LAYERS = 4

# A vector for each subgraph, and what turns its gradient into one for each layer's output.
_Readout = tuple[np.ndarray, Callable[[np.ndarray], list[np.ndarray]]]


class CompiledPass:
    """One use of a RelationalNetwork's weights, with room for their gradient."""

    def __init__(self, network: nn.Module, readout: str, sorted_nodes: int) -> None:
        self.readout, self.sorted_nodes = readout, sorted_nodes
        values = {name: value.detach().numpy() for name, value in network.named_parameters()}
        self.vector, self.parameters, start = empty(sum(value.size for value in values.values())), {}, 0
        for name, value in values.items():
            self.parameters[name] = Parameter(
                value, self.vector[start : start + value.size].reshape(value.shape)
            )
            start += value.size
        self.convs = [
            Conv(*(self.parameters[f"layers.{layer}.{name}"] for name in Conv._fields))
            for layer in range(_LAYERS)
        ]

    def ratings(
        self, batch: RelationalBatch, genres: np.ndarray | None, dropout: np.ndarray | None
    ) -> tuple[np.ndarray, Callable[[np.ndarray], None]]:
        """The ratings, and what turns their gradient into `vector`. `genres` has a row for each node."""
        first, second, third, last = self.convs
        flags = None if genres is None else (genres, self.parameters["from_genres.weight"])
        every_node = np.arange(len(batch.counts))
        x1, back1 = first_layer(first, batch, flags)
        x2, back2 = wide_layer(second, x1, batch, every_node)
        x3, back3 = wide_layer(third, x2, batch, every_node)
        if self.readout == "sort":
            x4, back4 = narrow_layer(last, x3, batch)
            pooled, back_readout = self._sort_pooling([x1, x2, x3], x4, batch.first_nodes)
        else:
            read = target_rows(batch.first_nodes) if self.readout == "target" else every_node
            x4, back4 = wide_layer(last, x3, batch, read)
            pooling = _targets if self.readout == "target" else _sums
            pooled, back_readout = pooling([x1, x2, x3], x4, batch.first_nodes)
        ratings, back_head = self._head(pooled, dropout)

        def back(grad: np.ndarray) -> None:
            grad1, grad2, grad3, grad4 = back_readout(back_head(grad))
            back4(grad4, grad3)
            back3(grad3, grad2)
            back2(grad2, grad1)
            back1(grad1)

        return ratings, back

    def penalty(self, weight: float) -> Gradient:
        """weight × Σ ‖W[r + 1] − W[r]‖², where W = comp @ bases."""
        self.vector.fill(0)
        total = 0.0
        for conv in self.convs:
            steps, bases = np.diff(conv.comp.value, axis=0), conv.weight.value.reshape(BASES, -1)
            pull = 2 * weight * steps @ (bases @ bases.T)
            total += float((pull * steps).sum()) / 2
            conv.comp.grad[1:] += pull
            conv.comp.grad[:-1] -= pull
            conv.weight.grad.reshape(BASES, -1)[:] = (2 * weight * steps.T @ steps) @ bases
        return self.gradient(total)

    def gradient(self, loss: float) -> Gradient:
        return Gradient(loss, torch.from_numpy(self.vector))

    def _linear(self, name: str) -> tuple[Parameter, Parameter]:
        return self.parameters[f"{name}.weight"], self.parameters[f"{name}.bias"]

    def _head(
        self, pooled: np.ndarray, dropout: np.ndarray | None
    ) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        (weight, bias), (last_weight, last_bias) = self._linear("hidden"), self._linear("output")
        # The subgraphs are fewer than the weight's rows, so they are what is transposed.
        hidden = product(weight.value, packed(pooled.T))[:, : len(pooled)].T + bias.value
        slopes = (hidden > 0) * (np.float32(1) if dropout is None else dropout)
        hidden = hidden * slopes

        def back(grad: np.ndarray) -> np.ndarray:
            last_weight.grad[:], last_bias.grad[:] = np.einsum("s,sh->h", grad, hidden), grad.sum()
            grad_hidden = np.ascontiguousarray(grad[:, None] * last_weight.value * slopes)
            bias.grad[:] = grad_hidden.sum(0)
            product(grad_hidden.T.copy(), pooled, out=weight.grad)
            return product(grad_hidden, weight.value)

        return (hidden * last_weight.value).sum(1) + last_bias.value, back

    def _sort_pooling(self, states: list[np.ndarray], keys: np.ndarray, first_nodes: np.ndarray) -> _Readout:
        weight, bias = self._linear("readout.per_node")
        across, across_bias = self._linear("readout.across_nodes")
        count, last = len(first_nodes) - 1, np.tanh(keys)
        weights = [weight.value[:, start : start + WIDTH] for start in range(0, _LAYERS * WIDTH, WIDTH)]
        inputs, nodes = [*states, last[:, None].copy()], empty(len(keys) + 1, CHANNELS)
        nodes[:] = bias.value  # the last row pads small subgraphs
        for x, part in zip(inputs, weights, strict=True):
            product(x, packed(part.T), nodes[:-1], out=nodes[:-1])

        places = np.full((count, self.sorted_nodes // 2 * 2), len(keys))
        sort_pooling.fill_places(sort_pooling.falling_order(keys), first_nodes, places)
        windows = empty(count * (self.sorted_nodes // 2 - WINDOW + 1), WINDOW * CHANNELS)
        sort_pooling.pool(nodes, places, windows, NO_ROWS)
        kernel = across.value.transpose(0, 2, 1).reshape(len(across.value), -1)
        out = product(windows, packed(kernel.T), across_bias.value, RELU)

        def back(grad: np.ndarray) -> list[np.ndarray]:
            grads = product_back(windows, grad.reshape(out.shape), RELU, out, packed(kernel))
            grad_windows, grad_kernel, across_bias.grad[:] = grads
            across.grad[:] = grad_kernel.reshape(WINDOW, CHANNELS, -1).T
            grad_nodes = zeros(*nodes.shape)
            sort_pooling.pool(nodes, places, grad_windows, grad_nodes)
            grad_nodes, grad_padding = grad_nodes[:-1], grad_nodes[-1]
            _, grad_last, grad_bias = product_back(inputs[-1], grad_nodes)
            bias.grad[:] = grad_bias + grad_padding
            parts = [*(product_back(grad_nodes, x)[1] for x in states), grad_last.T]  # grad_nodes.T @ x
            np.concatenate(parts, 1, out=weight.grad)
            grad_keys = np.einsum("nc,c->n", grad_nodes, weights[-1].ravel()) * (1 - last * last)
            return [*(product(grad_nodes, packed(part)) for part in weights[:-1]), grad_keys]

        return out.reshape(count, -1), back


def _targets(states: list[np.ndarray], last: np.ndarray, first_nodes: np.ndarray) -> _Readout:
    """`last` holds the targets' rows only."""
    rows = target_rows(first_nodes)

    def back(grad: np.ndarray) -> list[np.ndarray]:
        by_layer, grads = grad.reshape(-1, _LAYERS, WIDTH), [zeros(*x.shape) for x in states]
        for layer, grad_x in enumerate(grads):
            grad_x[rows] = by_layer[:, layer]
        return [*grads, packed(by_layer[:, -1])]

    return np.hstack([*(x[rows] for x in states), last]).reshape(len(first_nodes) - 1, -1), back


def _sums(states: list[np.ndarray], last: np.ndarray, first_nodes: np.ndarray) -> _Readout:
    def back(grad: np.ndarray) -> list[np.ndarray]:
        return [np.repeat(part, np.diff(first_nodes), 0) for part in np.hsplit(grad, _LAYERS)]

    return np.hstack([np.add.reduceat(x, first_nodes[:-1]) for x in (*states, last)]), back

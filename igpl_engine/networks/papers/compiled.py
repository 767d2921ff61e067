"""IGPL and IGMC on the CPU, forward and backward, with no autograd and no torch operation.

A step in torch is hundreds of small operations, each of which takes the GIL, so threads mostly wait for each
other. This is about twenty kernels that release it. The layers in plain torch are its reference.
"""

from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from igpl_engine.graph.relational import RelationalBatch
from igpl_engine.networks.kernels import dense
from igpl_engine.networks.kernels.dense import LANES, LINEAR, RELU
from igpl_engine.networks.network import Gradient
from igpl_engine.networks.papers.kernels import rgcn, sort_pooling
from igpl_engine.networks.papers.kernels.bases import (
    BASES,
    Conv,
    penalise,
    relation_matrices,
    relation_matrices_backward,
)
from igpl_engine.networks.papers.kernels.buffers import aligned
from igpl_engine.networks.papers.kernels.head import Head, head, head_backward
from igpl_engine.networks.papers.kernels.rgcn import WIDTH, States
from igpl_engine.networks.papers.kernels.sort_pooling import CHANNELS, WINDOW, Nodes

_NONE = np.empty((0, 0), np.float32)
_HEAD = ("hidden.weight", "hidden.bias", "output.weight", "output.bias")


class _Arrays(NamedTuple):
    """A network's parameters, or their gradients."""

    convs: list[Conv]
    head: Head
    named: dict[str, np.ndarray]

    @classmethod
    def of(cls, named: dict[str, np.ndarray]) -> "_Arrays":
        depth = sum(name.endswith(".comp") for name in named)
        convs = [Conv(*[named[f"layers.{layer}.{name}"] for name in Conv._fields]) for layer in range(depth)]
        return cls(convs, Head(*[named[name] for name in _HEAD]), named)


# A vector for each subgraph, and what turns their gradient into that of the shared states.
_Readout = tuple[np.ndarray, Callable[[np.ndarray, _Arrays], np.ndarray]]


class Compiled:
    """Views of a RelationalNetwork's weights, so it follows their updates. Threads can share it."""

    def __init__(self, network: nn.Module, readout: str, sorted_nodes: int) -> None:
        self.readout, self.sorted_nodes = readout, sorted_nodes
        named = {name: _as_read(name, value.detach().numpy()) for name, value in network.named_parameters()}
        self.weights, self.size, self._layout = _Arrays.of(named), 0, []
        for name, value in named.items():
            self._layout.append((name, slice(self.size, self.size + value.size), value.shape))
            self.size += value.size

    def ratings(
        self, batch: RelationalBatch, features: np.ndarray | None, dropout: np.ndarray | None
    ) -> tuple[np.ndarray, Callable[[np.ndarray], Tensor]]:
        """The ratings, and what turns their gradient into the weights'. `features` are each node's."""
        first, *middle, _ = self.weights.convs
        every_node = read = needed = np.arange(len(batch.counts))
        if self.readout == "target":  # which reads the last layer but one only around the targets
            read = (batch.first_nodes[:-1, None] + np.arange(2)).ravel()
            needed = rgcn.with_sources(batch, read)
        x, matrix = batch.counts, relation_matrices(first).reshape(-1, WIDTH)
        if features is not None:
            x, matrix = (
                np.hstack([x, features]),
                np.vstack([matrix, self.weights.named["from_features.weight"].T]),
            )
        # The layers' states lie side by side, but for the last layer's, which the readout makes.
        shared = aligned(len(x) + 1, WIDTH * (1 + len(middle)), False)  # the last row pads SortPooling
        states, rows = _side_by_side(shared, _NONE), [every_node] * (len(middle) - 1) + [needed]
        rgcn.from_inputs(x, matrix, first.bias, every_node, states[0])
        for at, conv in enumerate(middle):
            rgcn.convolve(states[at], conv, batch, rows[at], states[at + 1])
        is_sorted = self.readout == "sort"
        pooled, back_readout = self._sorted(batch, shared) if is_sorted else self._plain(batch, shared, read)
        ratings, hidden = head(pooled, self.weights.head, _NONE if dropout is None else dropout)

        def back(grad: np.ndarray) -> Tensor:
            vector, grads = self._gradients(zeroed=False)
            grad = head_backward(pooled, self.weights.head, dropout, hidden, grad, grads.head)
            states = _side_by_side(shared, back_readout(grad, grads))
            for at, conv in reversed(list(enumerate(middle))):
                rgcn.convolve_backward(states[at], conv, batch, rows[at], states[at + 1], grads.convs[at + 1])
            grad = rgcn.from_inputs_backward(x, every_node, states[0], grads.convs[0].bias)
            counted = batch.counts.shape[1]
            relation_matrices_backward(first, grad[:counted].reshape(-1, first.root.size), grads.convs[0])
            if features is not None:
                grads.named["from_features.weight"][:] = grad[counted:].T
            return vector

        return ratings, back

    def penalty(self, weight: float) -> Gradient:
        vector, grads = self._gradients(zeroed=True)
        layers = zip(self.weights.convs, grads.convs, strict=True)
        return Gradient(sum(penalise(conv, weight, grad) for conv, grad in layers), vector)

    def _gradients(self, zeroed: bool) -> tuple[Tensor, _Arrays]:
        vector = aligned(1, self.size, zeroed)[0]
        named = {name: vector[place].reshape(shape) for name, place, shape in self._layout}
        return torch.from_numpy(vector), _Arrays.of(named)

    def _plain(self, batch: RelationalBatch, shared: np.ndarray, read: np.ndarray) -> _Readout:
        """The last layer at the rows that are `read`, and all their states: the targets', or summed."""
        conv, first_nodes, is_summed = self.weights.convs[-1], batch.first_nodes, self.readout == "sum"
        last = aligned(len(shared), WIDTH, False)
        rgcn.convolve(
            States(shared, _NONE, shared.shape[1] - WIDTH), conv, batch, read, States(last, _NONE, 0)
        )
        states = np.concatenate([shared[read], last[read]], 1)

        def back(grad: np.ndarray, grads: _Arrays) -> np.ndarray:
            grad = np.repeat(grad, np.diff(first_nodes), 0) if is_summed else grad.reshape(states.shape)
            grad_shared, grad_last = aligned(*shared.shape, True), aligned(*last.shape, False)
            grad_shared[read], grad_last[read] = grad[:, :-WIDTH], grad[:, -WIDTH:]
            before, out = States(shared, grad_shared, shared.shape[1] - WIDTH), States(last, grad_last, 0)
            rgcn.convolve_backward(before, conv, batch, read, out, grads.convs[-1])
            return grad_shared

        if is_summed:
            return np.add.reduceat(states, first_nodes[:-1]), back
        return states.reshape(len(first_nodes) - 1, -1), back

    def _sorted(self, batch: RelationalBatch, shared: np.ndarray) -> _Readout:
        """The last layer, and SortPooling.

        That layer has one channel, so it is cheaper to multiply first and sum afterwards. One product makes a
        table of what each node sends along each relation, and beside it the node's channels for pooling.
        """
        conv, named, root = self.weights.convs[-1], self.weights.named, len(self.weights.convs[-1].comp)
        per_node, across = named["readout.per_node.weight"], named["readout.across_nodes.weight"]
        sent, channels = np.s_[: root + 1], np.s_[-CHANNELS:]
        columns = aligned(root + 1 + -(root + 1) % LANES + CHANNELS, shared.shape[1], True)
        columns[sent, -WIDTH:], columns[channels] = relation_matrices(conv), per_node[:, :-1]
        bias, shared[-1] = np.zeros((1, len(columns)), np.float32), 0
        bias[0, root], bias[0, channels] = conv.bias[0], named["readout.per_node.bias"]
        table, keys = _dense(shared, columns, bias, LINEAR), np.zeros(len(shared), np.float32)
        rgcn.sum_columns(table, batch, root, keys[:-1], False)

        nodes, order = (
            Nodes(table, np.tanh(keys), per_node[:, -1].copy()),
            sort_pooling.falling_order(keys[:-1]),
        )
        places = sort_pooling.fill_places(order, batch.first_nodes, self.sorted_nodes // 2 * 2)
        windows, kernel = sort_pooling.pool(nodes, places), aligned(len(across), WINDOW * CHANNELS, False)
        kernel.reshape(-1, WINDOW, CHANNELS)[:] = across.transpose(0, 2, 1)
        out = _dense(windows, kernel, named["readout.across_nodes.bias"][None], RELU)

        def back(grad: np.ndarray, grads: _Arrays) -> np.ndarray:
            grad, grad_kernel, grad_bias = _dense_backward(
                windows, kernel, RELU, out, grad.reshape(out.shape)
            )
            grads.named["readout.across_nodes.weight"][:] = grad_kernel.reshape(WINDOW, CHANNELS, -1).T
            grads.named["readout.across_nodes.bias"][:] = grad_bias
            grad_table, grad_keys, grad_weights = sort_pooling.pool_backward(nodes, places, grad)
            rgcn.sum_columns(grad_table, batch, root, grad_keys[:-1], True)
            grad, grad_columns, grad_bias = _dense_backward(shared, columns, LINEAR, _NONE, grad_table)
            grad_per_node = grads.named["readout.per_node.weight"]
            grad_per_node[:, :-1], grad_per_node[:, -1] = grad_columns[:, channels].T, grad_weights
            grads.named["readout.per_node.bias"][:] = grad_bias[0, channels]
            relation_matrices_backward(conv, grad_columns[-WIDTH:, sent].T.copy(), grads.convs[-1])
            grads.convs[-1].bias[0] = grad_bias[0, root]
            return grad

        return out.reshape(len(places), -1), back


_forms: WeakKeyDictionary[nn.Module, tuple[int, Compiled]] = WeakKeyDictionary()


def compiled_form(network: nn.Module, readout: str, sorted_nodes: int) -> Compiled:
    """It is made again only when the weights have moved, as they do when a run flattens them."""
    address, known = next(network.parameters()).data_ptr(), _forms.get(network)
    if known is None or known[0] != address:
        known = _forms[network] = address, Compiled(network, readout, sorted_nodes)
    return known[1]


def _as_read(name: str, value: np.ndarray) -> np.ndarray:
    """A parameter in the shape that Conv or Head gives it."""
    if name.startswith("layers") and name.endswith("weight"):
        return value.reshape(BASES, -1)
    return value.ravel() if name.endswith(("root", "output.weight")) else value


def _side_by_side(values: np.ndarray, grads: np.ndarray) -> list[States]:
    return [States(values, grads, column) for column in range(0, values.shape[1], WIDTH)]


def _dense(x: np.ndarray, weight: np.ndarray, bias: np.ndarray, activation: int) -> np.ndarray:
    """activation(bias + x @ weight.T)"""
    transposed, out = aligned(weight.shape[1], len(weight), False), aligned(len(x), len(weight), False)
    transposed[:] = weight.T
    dense.dense(x, transposed, bias, activation, out, _NONE)
    return out


def _dense_backward(
    x: np.ndarray, weight: np.ndarray, activation: int, out: np.ndarray, grad: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients of `_dense`'s x, weight.T and bias."""
    grads = aligned(*x.shape, False), aligned(x.shape[1], len(weight), True), aligned(1, len(weight), True)
    dense.dense_backward(x, weight, activation, out, grad, grads)
    return grads

"""R-GCN layers on the CPU, with their tanh. `networks.papers.layers` holds the same in plain torch.

A layer's states are WIDTH columns of a matrix with a row for each node, so layers can lie side by side.
"""

from typing import NamedTuple

import numpy as np

from igpl_engine.graph.relational import RelationalBatch
from igpl_engine.networks.kernels.dense import TANH, activate, multiply_add
from igpl_engine.networks.papers.kernels.bases import BASES, Conv
from igpl_engine.networks.papers.kernels.buffers import aligned
from igpl_engine.runtime.compiler import helper, kernel, unsigned
from igpl_engine.runtime.lanes import fold, load, repeat, store

WIDTH = 32  # channels of a layer
_HALF = WIDTH // 2
_ROW = (BASES + 1) * WIDTH  # a node's sum for each basis, then the node itself
# Sums are made and multiplied a few nodes at a time. Written out for a whole batch, they would
# leave the processor's cache, and the layer would take twice as long.
_BLOCK = 24


class States(NamedTuple):
    """A layer's part of a matrix, and of the matrix of its gradients."""

    values: np.ndarray
    grads: np.ndarray
    column: int


@helper
def _zeros(rows: int, columns: int) -> np.ndarray:
    return aligned(rows, columns, np.bool_(True))


@helper
def _finish(
    sums: np.ndarray, matrix: np.ndarray, bias: np.ndarray, rows: np.ndarray, room: np.ndarray, out: States
) -> None:
    """out[rows] = tanh(bias + sums @ matrix)"""
    block, values = room[: len(rows)], out.values
    for row in range(len(rows)):
        store(block, row * WIDTH, load(bias, 0, WIDTH))
    multiply_add(sums, matrix, block)
    activate(block.ravel(), TANH, bias[:0])
    for row in range(len(rows)):
        store(values, rows[row] * values.shape[1] + out.column, load(block, row * WIDTH, WIDTH))


@helper
def _before_tanh(out: States, rows: np.ndarray, block: np.ndarray, grad_bias: np.ndarray) -> None:
    """Put the rows' gradient on the other side of tanh into `block`, and add it to the bias's."""
    values, grads, column = out
    total = load(grad_bias, 0, WIDTH)
    for row in range(len(rows)):
        at = rows[row] * values.shape[1] + column
        value = load(values, at, WIDTH)
        grad = load(grads, at, WIDTH) * (repeat(1.0, WIDTH) + repeat(-1.0, WIDTH) * value * value)
        store(block, row * WIDTH, grad)
        total = total + grad
    store(grad_bias, 0, total)


@kernel
def from_inputs(x: np.ndarray, matrix: np.ndarray, bias: np.ndarray, rows: np.ndarray, out: States) -> None:
    """The first layer, tanh(bias + x @ matrix), whose sums are known. `rows` counts every node."""
    room = _zeros(_BLOCK, WIDTH)
    for start in range(0, len(x), _BLOCK):
        _finish(x[start : start + _BLOCK], matrix, bias, rows[start : start + _BLOCK], room, out)


@kernel
def from_inputs_backward(x: np.ndarray, rows: np.ndarray, out: States, grad_bias: np.ndarray) -> np.ndarray:
    """Fill the bias's gradient, and give the matrix's."""
    room, grad_matrix = _zeros(_BLOCK, WIDTH), _zeros(x.shape[1], WIDTH)
    store(grad_bias, 0, repeat(0.0, WIDTH))
    for start in range(0, len(x), _BLOCK):
        these = rows[start : start + _BLOCK]
        _before_tanh(out, these, room, grad_bias)
        multiply_add(x[start : start + _BLOCK].T, room[: len(these)], grad_matrix)
    return grad_matrix


@kernel
def convolve(before: States, conv: Conv, batch: RelationalBatch, rows: np.ndarray, out: States) -> None:
    """The layer at the nodes `rows`: Σ comp[relation, b] · x[source] for each basis b, then one product."""
    indptr, sources, edge_type, weights = batch.indptr, batch.sources, batch.edge_type, batch.weights
    x, column, stride, mixing = before.values, before.column, before.values.shape[1], conv.comp
    sums, room, matrix = _zeros(_BLOCK, _ROW), _zeros(_BLOCK, WIDTH), _zeros(_ROW, WIDTH)
    for at in range(0, conv.weight.size, WIDTH):
        store(matrix, at, load(conv.weight, at, WIDTH))
    for at in range(0, conv.root.size, WIDTH):
        store(matrix, conv.weight.size + at, load(conv.root, at, WIDTH))
    for start in range(0, len(rows), _BLOCK):
        these = rows[start : start + _BLOCK]
        for row in range(len(these)):
            node, at = these[row], row * _ROW
            first = second = third = fourth = repeat(0.0, WIDTH)
            for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
                message, relation = load(x, sources[edge] * stride + column, WIDTH), edge_type[edge]
                if len(weights):
                    message = message * repeat(weights[edge], WIDTH)
                first = first + message * repeat(mixing[relation, 0], WIDTH)
                second = second + message * repeat(mixing[relation, 1], WIDTH)
                third = third + message * repeat(mixing[relation, 2], WIDTH)
                fourth = fourth + message * repeat(mixing[relation, 3], WIDTH)
            store(sums, at, first)
            store(sums, at + WIDTH, second)
            store(sums, at + 2 * WIDTH, third)
            store(sums, at + 3 * WIDTH, fourth)
            store(sums, at + 4 * WIDTH, load(x, node * stride + column, WIDTH))
        _finish(sums, matrix, conv.bias, these, room, out)


@kernel
def convolve_backward(
    before: States, conv: Conv, batch: RelationalBatch, rows: np.ndarray, out: States, grads: Conv
) -> None:
    """Add to the gradient of the states before, and fill those of the parameters."""
    indptr, sources, edge_type, weights = batch.indptr, batch.sources, batch.edge_type, batch.weights
    (x, grad_x, column), stride, mixing = before, before.values.shape[1], conv.comp
    sums, grad_sums, room = _zeros(_BLOCK, _ROW), _zeros(_BLOCK, _ROW), _zeros(_BLOCK, WIDTH)
    transposed, grad_matrix = _zeros(WIDTH, _ROW), _zeros(_ROW, WIDTH)
    grad_mixing, zero = _zeros(mixing.size, _HALF), repeat(0.0, WIDTH)  # in parts, summed at the end
    for channel in range(WIDTH):
        for at in range(WIDTH):
            transposed[channel, BASES * WIDTH + at] = conv.root[at * WIDTH + channel]
            for basis in range(BASES):
                transposed[channel, basis * WIDTH + at] = conv.weight[basis, at * WIDTH + channel]
    store(grads.bias, 0, zero)
    for start in range(0, len(rows), _BLOCK):
        these = rows[start : start + _BLOCK]
        block = room[: len(these)]
        _before_tanh(out, these, block, grads.bias)
        for at in range(0, _BLOCK * _ROW, WIDTH):
            store(grad_sums, at, zero)
        multiply_add(block, transposed, grad_sums[: len(these)])
        for row in range(len(these)):
            node, at = these[row], row * _ROW
            to_first, to_second = load(grad_sums, at, WIDTH), load(grad_sums, at + WIDTH, WIDTH)
            to_third = load(grad_sums, at + 2 * WIDTH, WIDTH)
            to_fourth = load(grad_sums, at + 3 * WIDTH, WIDTH)
            first = second = third = fourth = zero
            edge, stop = unsigned(indptr[node]), unsigned(indptr[node + 1])
            while edge < stop:  # a relation at a time, whose edges all pass the same gradient back
                relation = edge_type[edge]
                share = repeat(weights[edge] if len(weights) else 1.0, WIDTH)
                one, two = repeat(mixing[relation, 0], WIDTH), repeat(mixing[relation, 1], WIDTH)
                three, four = repeat(mixing[relation, 2], WIDTH), repeat(mixing[relation, 3], WIDTH)
                back = share * (to_first * one + to_second * two + to_third * three + to_fourth * four)
                message = zero
                while edge < stop and edge_type[edge] == relation:
                    source = sources[edge] * stride + column
                    message = message + load(x, source, WIDTH)
                    store(grad_x, source, load(grad_x, source, WIDTH) + back)
                    edge += unsigned(1)
                message = message * share
                first, second = first + message * one, second + message * two
                third, fourth = third + message * three, fourth + message * four
                slot = relation * BASES * _HALF
                for to_basis in (to_first, to_second, to_third, to_fourth):
                    store(grad_mixing, slot, load(grad_mixing, slot, _HALF) + fold(message * to_basis))
                    slot += _HALF
            own = node * stride + column
            store(sums, at, first)
            store(sums, at + WIDTH, second)
            store(sums, at + 2 * WIDTH, third)
            store(sums, at + 3 * WIDTH, fourth)
            store(sums, at + 4 * WIDTH, load(x, own, WIDTH))
            store(grad_x, own, load(grad_x, own, WIDTH) + load(grad_sums, at + 4 * WIDTH, WIDTH))
        multiply_add(sums.T, block, grad_matrix)
    for at in range(0, conv.weight.size, WIDTH):
        store(grads.weight, at, load(grad_matrix, at, WIDTH))
    for at in range(0, conv.root.size, WIDTH):
        store(grads.root, at, load(grad_matrix, conv.weight.size + at, WIDTH))
    for slot in range(mixing.size):
        total = np.float32(0)
        for at in range(_HALF):
            total += grad_mixing[slot, at]
        grads.comp[slot // BASES, slot % BASES] = total


@kernel
def with_sources(batch: RelationalBatch, rows: np.ndarray) -> np.ndarray:
    """These nodes and all that send to them, in order."""
    is_needed, needed = np.zeros(len(batch.counts), np.bool_), np.empty(len(batch.counts), np.int64)
    for node in rows:
        is_needed[node] = True
        for edge in range(batch.indptr[node], batch.indptr[node + 1]):
            is_needed[batch.sources[edge]] = True
    count = 0
    for node in range(len(needed)):
        needed[count] = node
        count += is_needed[node]
    return needed[:count]


@kernel
def sum_columns(
    table: np.ndarray, batch: RelationalBatch, root: int, sums: np.ndarray, backward: bool
) -> None:
    """sums[node] = table[node, root] + Σ table[source, relation] over its edges; backward, the reverse."""
    indptr, sources, edge_type, weights = batch.indptr, batch.sources, batch.edge_type, batch.weights
    for node in range(len(sums)):
        total = sums[node] if backward else table[node, root]
        table[node, root] = total
        for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
            share = weights[edge] if len(weights) else np.float32(1)
            if backward:
                table[np.uint32(sources[edge]), edge_type[edge]] += share * total
            else:
                total += share * table[np.uint32(sources[edge]), edge_type[edge]]
        sums[node] = total

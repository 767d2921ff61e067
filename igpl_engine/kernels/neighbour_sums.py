"""Message passing on the CPU. The layers in `networks` hold the same sums in plain torch."""

import numpy as np

from igpl_engine.compiling.compiler import helper, kernel, unsigned
from igpl_engine.compiling.lanes import fold, load, repeat, store
from igpl_engine.graph.relational import RelationalBatch
from igpl_engine.kernels.dense import activate, add_rows, before_activation, multiply_add

WIDTH = 32  # channels of an R-GCN layer
HALF = WIDTH // 2
BASES = 4
MESSAGE = 16  # channels of an IGPL+ message
_ROW = (BASES + 1) * WIDTH  # a node's sum for each basis, then the node itself
# Sums are made and multiplied a few nodes at a time. Written out for a whole batch, they would
# leave the processor's cache, and the layer would take twice as long.
_BLOCK = 24


@helper
def _aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """A vector that straddles two cache lines costs double."""
    room = np.zeros(rows * columns + 16, np.float32)
    start = (64 - np.int64(room.ctypes.data) % 64) // 4
    return room[start : start + rows * columns].reshape(rows, columns)


@kernel
def convolve(
    x: np.ndarray,
    mixing: np.ndarray,
    batch: RelationalBatch,
    rows: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray,
    activation: int,
    out: np.ndarray,
) -> None:
    """out[i] = activation(bias + sums @ weight), which is LINEAR or TANH.

    The sums are Σ mixing[relation, b] · x[source] for each basis b, and then x[rows[i]].
    """
    indptr, sources, edge_type, weights = batch.indptr, batch.sources, batch.edge_type, batch.weights
    sums = _aligned_zeros(_BLOCK, _ROW)
    for start in range(0, len(rows), _BLOCK):
        count = min(_BLOCK, len(rows) - start)
        for row in range(count):
            node, at = rows[start + row], row * _ROW
            first = second = third = fourth = repeat(0.0, WIDTH)
            for edge in range(unsigned(indptr[node]), unsigned(indptr[node + 1])):
                message, relation = load(x, sources[edge] * WIDTH, WIDTH), edge_type[edge]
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
            store(sums, at + 4 * WIDTH, load(x, node * WIDTH, WIDTH))
            store(out, (start + row) * WIDTH, load(bias, 0, WIDTH))
        block = out[start : start + count]
        multiply_add(sums, weight, block)
        activate(block.ravel(), activation, bias[:0])


@kernel
def convolve_backward(
    x: np.ndarray,
    mixing: np.ndarray,
    batch: RelationalBatch,
    rows: np.ndarray,
    transposed: np.ndarray,
    activation: int,
    out: np.ndarray,
    grad: np.ndarray,
    grads: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Add the gradients of x, mixing (in HALF parts, to be summed), weight and bias."""
    indptr, sources, edge_type, weights = batch.indptr, batch.sources, batch.edge_type, batch.weights
    grad_x, grad_mixing, grad_weight, grad_bias = grads
    sums, grad_sums = _aligned_zeros(_BLOCK, _ROW), _aligned_zeros(_BLOCK, _ROW)
    room, zero = _aligned_zeros(_BLOCK, WIDTH), repeat(0.0, WIDTH)
    for start in range(0, len(rows), _BLOCK):
        count = min(_BLOCK, len(rows) - start)
        block, these = room[:count], slice(start, start + count)
        before_activation(grad[these].ravel(), activation, out[these].ravel(), block.ravel())
        add_rows(block, grad_bias)
        for at in range(0, _BLOCK * _ROW, WIDTH):
            store(grad_sums, at, zero)
        multiply_add(block, transposed, grad_sums[:count])
        for row in range(count):
            node, at = rows[start + row], row * _ROW
            to_first, to_second = load(grad_sums, at, WIDTH), load(grad_sums, at + WIDTH, WIDTH)
            to_third, to_fourth = (
                load(grad_sums, at + 2 * WIDTH, WIDTH),
                load(grad_sums, at + 3 * WIDTH, WIDTH),
            )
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
                    source = sources[edge] * WIDTH
                    message = message + load(x, source, WIDTH)
                    store(grad_x, source, load(grad_x, source, WIDTH) + back)
                    edge += unsigned(1)
                message = message * share
                first, second = first + message * one, second + message * two
                third, fourth = third + message * three, fourth + message * four
                slot = relation * BASES * HALF
                for to_basis in (to_first, to_second, to_third, to_fourth):
                    store(grad_mixing, slot, load(grad_mixing, slot, HALF) + fold(message * to_basis))
                    slot += HALF
            store(sums, at, first)
            store(sums, at + WIDTH, second)
            store(sums, at + 2 * WIDTH, third)
            store(sums, at + 3 * WIDTH, fourth)
            store(sums, at + 4 * WIDTH, load(x, node * WIDTH, WIDTH))
            own = load(grad_sums, at + 4 * WIDTH, WIDTH)
            store(grad_x, node * WIDTH, load(grad_x, node * WIDTH, WIDTH) + own)
        multiply_add(sums.T, block, grad_weight)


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


@kernel
def exchange(
    x: np.ndarray, users: np.ndarray, items: np.ndarray, residuals: np.ndarray, out: np.ndarray
) -> None:
    """Add each end of an edge to the other: half of the channels plainly, half times its residual."""
    halves = np.zeros(3 * MESSAGE // 2, np.float32)
    for channel in range(MESSAGE // 2):
        halves[channel] = halves[MESSAGE + channel] = 1
    plain, weighted = load(halves, 0, MESSAGE), load(halves, MESSAGE // 2, MESSAGE)
    for edge in range(len(residuals)):
        user, item = users[edge] * MESSAGE, items[edge] * MESSAGE
        weight = plain + weighted * repeat(residuals[edge], MESSAGE)
        store(out, user, load(out, user, MESSAGE) + weight * load(x, item, MESSAGE))
        store(out, item, load(out, item, MESSAGE) + weight * load(x, user, MESSAGE))

"""The middle of IGPL's readout on the CPU: sorting nodes, max-pooling pairs of them, and cutting windows.

`networks.papers.readouts.SortPooling` holds the same in plain torch.
"""

from typing import Any, NamedTuple

import numpy as np

from igpl_engine.networks.papers.kernels.buffers import aligned
from igpl_engine.runtime.compiler import helper, kernel, unsigned
from igpl_engine.runtime.lanes import load, repeat, store, where_above

CHANNELS = 16  # of a node, after the first convolution
WINDOW = 5  # pooled places that the second convolution reads at a time


class Nodes(NamedTuple):
    """A node's channels are its row's last CHANNELS columns, plus last[node] × weights."""

    table: np.ndarray
    last: np.ndarray  # the last layer's one state, which is not known yet when the table is made
    weights: np.ndarray


def falling_order(keys: np.ndarray) -> np.ndarray:
    """A stable descending argsort of float32. Sorting packed integers is several times quicker."""
    bits = (0 - keys).view(np.int32)
    bits ^= (bits >> 31) & 0x7FFFFFFF
    return np.sort(bits.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


@kernel
def fill_places(order: np.ndarray, first_nodes: np.ndarray, count: int) -> np.ndarray:
    """Each subgraph's first `count` nodes in `order`. The row after all nodes pads a smaller one."""
    owners, filled = np.empty(len(order), np.uint32), np.zeros(len(first_nodes) - 1, np.int64)
    places = np.empty((len(filled), count), np.int64)
    for subgraph in range(len(places)):
        for node in range(first_nodes[subgraph], first_nodes[subgraph + 1]):
            owners[node] = subgraph
        for place in range(count):
            places[subgraph, place] = len(order)
    for node in order:
        subgraph = owners[unsigned(node)]
        if filled[subgraph] < count:
            places[subgraph, unsigned(filled[subgraph])] = node
            filled[subgraph] += 1
    return places


@helper
def _channels(nodes: Nodes, node: int) -> Any:
    table, last, weights = nodes
    own = load(table, (node + 1) * table.shape[1] - CHANNELS, CHANNELS)
    return own + repeat(last[node], CHANNELS) * load(weights, 0, CHANNELS)


@kernel
def pool(nodes: Nodes, places: np.ndarray) -> np.ndarray:
    """max(0, two neighbouring places' channels), with WINDOW such maxima in each row."""
    count, zero = places.shape[1] // 2 - WINDOW + 1, repeat(0.0, CHANNELS)
    windows = aligned(len(places) * count, WINDOW * CHANNELS, np.bool_(False))
    for subgraph in range(len(places)):
        for pair in range(places.shape[1] // 2):
            first = _channels(nodes, places[subgraph, 2 * pair])
            second = _channels(nodes, places[subgraph, 2 * pair + 1])
            first = where_above(first, zero, first, zero)
            for window in range(max(pair - WINDOW + 1, 0), min(pair + 1, count)):
                at = ((subgraph * count + window) * WINDOW + pair - window) * CHANNELS
                store(windows, at, where_above(second, first, second, first))
    return windows


@kernel
def pool_backward(nodes: Nodes, places: np.ndarray, grad_windows: np.ndarray) -> Nodes:
    """The gradients of `nodes`. That of `last` is on the other side of its tanh."""
    (table, last, weights), count = nodes, places.shape[1] // 2 - WINDOW + 1
    grad_table, zero = aligned(len(table), table.shape[1], np.bool_(True)), repeat(0.0, CHANNELS)
    for subgraph in range(len(places)):
        for pair in range(places.shape[1] // 2):
            grad = zero
            for window in range(max(pair - WINDOW + 1, 0), min(pair + 1, count)):
                at = ((subgraph * count + window) * WINDOW + pair - window) * CHANNELS
                grad = grad + load(grad_windows, at, CHANNELS)
            one, other = places[subgraph, 2 * pair], places[subgraph, 2 * pair + 1]
            first, second = _channels(nodes, one), _channels(nodes, other)
            first = where_above(first, zero, first, zero)
            to_first = where_above(second, first, zero, where_above(first, zero, grad, zero))
            for node, won in ((one, to_first), (other, where_above(second, first, grad, zero))):
                at = (node + 1) * table.shape[1] - CHANNELS
                store(grad_table, at, load(grad_table, at, CHANNELS) + won)
    grad_last, grad_weights, total = np.empty(len(last), np.float32), np.empty(CHANNELS, np.float32), zero
    start = unsigned(table.shape[1] - CHANNELS)
    for node in range(len(last)):
        through = np.float32(0)
        for channel in range(unsigned(CHANNELS)):
            through += grad_table[node, start + channel] * weights[channel]
        grad_last[node] = through * (np.float32(1) - last[node] * last[node])
        grad = load(grad_table, (node + 1) * table.shape[1] - CHANNELS, CHANNELS)
        total = total + grad * repeat(last[node], CHANNELS)
    store(grad_weights, 0, total)
    return Nodes(grad_table, grad_last, grad_weights)

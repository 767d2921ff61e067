"""The middle of IGPL's readout on the CPU: sorting nodes, max-pooling pairs of them, and cutting windows.

`networks.papers.readouts.SortPooling` holds the same in plain torch.
"""

import numpy as np

from igpl_engine.compiling.compiler import kernel, unsigned
from igpl_engine.compiling.lanes import load, repeat, store, where_above

CHANNELS = 16  # of a node, after the first convolution
WINDOW = 5  # pooled places that the second convolution reads at a time


def falling_order(keys: np.ndarray) -> np.ndarray:
    """A stable descending argsort of float32. Sorting packed integers is several times quicker."""
    bits = (0 - keys).view(np.int32)
    bits ^= (bits >> 31) & 0x7FFFFFFF
    return np.sort(bits.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


@kernel
def fill_places(order: np.ndarray, first_nodes: np.ndarray, places: np.ndarray) -> None:
    """Deal the nodes out to their subgraph's row of `places`, in `order`, while it has room."""
    owners, filled = np.empty(len(order), np.uint32), np.zeros(len(places), np.int64)
    for subgraph in range(len(places)):
        for node in range(first_nodes[subgraph], first_nodes[subgraph + 1]):
            owners[node] = subgraph
    for node in order:
        subgraph = owners[unsigned(node)]
        if filled[subgraph] < places.shape[1]:
            places[subgraph, unsigned(filled[subgraph])] = node
            filled[subgraph] += 1


@kernel
def pool(nodes: np.ndarray, places: np.ndarray, windows: np.ndarray, grad_nodes: np.ndarray) -> None:
    """Fill `windows` with max(0, two neighbouring places' nodes), WINDOW such maxima to a row.

    Given rows in `grad_nodes`, it goes backward: `windows` is their gradient, and it adds that of the nodes.
    """
    count, zero = places.shape[1] // 2 - WINDOW + 1, repeat(0.0, CHANNELS)
    for subgraph in range(len(places)):
        for pair in range(places.shape[1] // 2):
            one, other = places[subgraph, 2 * pair] * CHANNELS, places[subgraph, 2 * pair + 1] * CHANNELS
            first, second = load(nodes, one, CHANNELS), load(nodes, other, CHANNELS)
            first, grad = where_above(first, zero, first, zero), zero
            for window in range(max(pair - WINDOW + 1, 0), min(pair + 1, count)):
                at = ((subgraph * count + window) * WINDOW + pair - window) * CHANNELS
                if len(grad_nodes):
                    grad = grad + load(windows, at, CHANNELS)
                else:
                    store(windows, at, where_above(second, first, second, first))
            if len(grad_nodes):
                to_first = where_above(second, first, zero, where_above(first, zero, grad, zero))
                store(grad_nodes, one, load(grad_nodes, one, CHANNELS) + to_first)
                to_second = where_above(second, first, grad, zero)
                store(grad_nodes, other, load(grad_nodes, other, CHANNELS) + to_second)

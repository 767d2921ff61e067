"""What the hand-written dense kernels alone gain over torch's own matrix product and activations."""

from collections.abc import Callable, Iterator
from functools import partial
from time import process_time
from unittest.mock import patch

import torch

import igpl_engine as igpl
from benchmarks.timing import duration, rng, show
from igpl_engine.graph.rating_graph import graph_of
from igpl_engine.networks import dense
from igpl_engine.networks.kernels.dense import LINEAR, SILU, TANH
from igpl_engine.networks.network import RATING
from igpl_engine.runtime.workers import on_worker

_ROWS, _PAIRS, _ROUNDS, _REPEATS = 5000, 32, 9, 10
_LAYERS = {"32 to 32, SiLU": (32, 32, SILU), "32 to 16": (32, 16, LINEAR), "160 to 32, tanh": (160, 32, TANH)}


def main() -> None:
    header = ["Work", "With torch's layers", "With the kernels", "Ratio"]
    show("Dense layers: processor time on one core", header, (_compare(*case) for case in _cases()))


def _cases() -> Iterator[tuple[str, Callable[[], torch.Tensor], bool]]:
    for name, (inputs, outputs, activation) in _LAYERS.items():
        shapes = (_ROWS, inputs), (inputs, outputs), (outputs,)
        x, weight, bias = (torch.randn(shape, requires_grad=True) for shape in shapes)
        for backward in (False, True):
            yield f"{_ROWS:,} rows of {name}", partial(dense.dense, x, weight, bias, activation), backward
    dataset, network = igpl.load_dataset(), igpl.load_model().networks[0]
    graph, rows = graph_of(dataset), dataset.arrays.take(rng.integers(len(dataset.arrays), size=_PAIRS))
    batch = network.extract(graph, graph.known_pairs(rows.users, rows.items))
    for backward in (False, True):
        yield f"IGPL+'s network on {_PAIRS} subgraphs", lambda: network(batch)[RATING], backward


def _compare(name: str, forward: Callable[[], torch.Tensor], backward: bool) -> list[str]:
    """The best of several turns each. Neighbour sums stay compiled on both sides."""

    def turn() -> float:
        began = process_time()
        with torch.inference_mode(not backward):
            for _ in range(_REPEATS):
                output = forward()
                if backward:
                    output.backward(output.detach())
        return (process_time() - began) / _REPEATS

    turns = []
    for _ in range(_ROUNDS):
        with patch.object(dense, "is_compiled", lambda _: False):
            stock = on_worker(turn)
        turns.append((stock, on_worker(turn)))
    stock, ours = map(min, zip(*turns, strict=True))
    work = f"{name}, {'forward and backward' if backward else 'forward'}"
    return [work, duration(stock), duration(ours), f"{stock / ours:.1f}×"]

"""The two dense layers that end IGPL and IGMC, on the CPU, with a ReLU and dropout between them."""

from typing import NamedTuple

import numpy as np

from igpl_engine.networks.kernels.dense import LANES, multiply_add
from igpl_engine.networks.papers.kernels.buffers import aligned
from igpl_engine.runtime.compiler import kernel, unsigned
from igpl_engine.runtime.lanes import load, repeat, store

_STEP = 32  # the inputs must be a multiple of this
_STRIP = 128  # inputs whose values and gradients, for all subgraphs, stay in the nearest cache


class Head(NamedTuple):
    """The parameters, or their gradients."""

    weight: np.ndarray  # [hidden, inputs]
    bias: np.ndarray  # [hidden]
    last_weight: np.ndarray  # [hidden]
    last_bias: np.ndarray  # [1]


@kernel
def head(x: np.ndarray, layers: Head, dropout: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ratings, and the [hidden, subgraphs] units. `dropout` is a factor for each unit, or empty."""
    weight, bias, last_weight, last_bias = layers
    padded = len(x) + -len(x) % LANES
    # Subgraphs are fewer than units, so they are what is transposed.
    columns, hidden = aligned(x.shape[1], padded, np.bool_(True)), aligned(len(bias), padded, np.bool_(True))
    for at in range(x.shape[1]):
        for row in range(len(x)):
            columns[at, row] = x[row, at]
    multiply_add(weight, columns, hidden)
    ratings = np.empty(len(x), np.float32)
    for row in range(len(x)):
        total = last_bias[0]
        for unit in range(len(bias)):
            factor = dropout[row, unit] if len(dropout) else np.float32(1)
            hidden[unit, row] = max(hidden[unit, row] + bias[unit], np.float32(0)) * factor
            total += hidden[unit, row] * last_weight[unit]
        ratings[row] = total
    return ratings, hidden


@kernel
def head_backward(
    x: np.ndarray, layers: Head, dropout: np.ndarray, hidden: np.ndarray, grad: np.ndarray, grads: Head
) -> np.ndarray:
    """Fill the parameters' gradients, and give x's. Three units in four are off, and are passed over."""
    (units, inputs), weight, grad_weight = layers.weight.shape, layers.weight, grads.weight
    counts, starts = np.zeros(units, np.int64), np.empty((units, len(x)), np.int64)
    slopes, grad_x = np.empty((units, len(x)), np.float32), aligned(len(x), inputs, np.bool_(True))
    for unit in range(units):
        grads.bias[unit] = grads.last_weight[unit] = grads.last_bias[0] = 0
        for row in range(len(x)):
            grads.last_bias[0] += grad[row]
            if hidden[unit, row] > 0:
                slope = grad[row] * layers.last_weight[unit] * dropout[row, unit]
                starts[unit, counts[unit]], slopes[unit, counts[unit]] = row * inputs, slope
                counts[unit] += 1
                grads.bias[unit] += slope
                grads.last_weight[unit] += grad[row] * hidden[unit, row]
    for strip in range(0, inputs, _STRIP):
        for unit in range(units):
            for at in range(strip, min(strip + _STRIP, inputs), _STEP):
                weights, total = load(weight, unit * inputs + at, _STEP), repeat(0.0, _STEP)
                for active in range(unsigned(counts[unit])):
                    place, slope_lanes = starts[unit, active] + at, repeat(slopes[unit, active], _STEP)
                    total = total + slope_lanes * load(x, place, _STEP)
                    store(grad_x, place, load(grad_x, place, _STEP) + slope_lanes * weights)
                store(grad_weight, unit * inputs + at, total)
    return grad_x

"""Narrow dense layers on the CPU, with their activation applied while the rows are still in cache.

torch's own matrix product and tanh are tuned for large operands. `benchmarks/kernels.py` compares the two.
"""

from typing import Any

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_features

from igpl_engine.runtime.compiler import helper, kernel, unsigned
from igpl_engine.runtime.lanes import load, repeat, store

LANES = 16  # a layer's outputs must be a multiple of this
LINEAR, TANH, SILU, RELU = range(4)
_BLOCK = 32  # rows
f32 = np.float32


def _in_tiles(width: int) -> Any:
    def multiply_tiles(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
        """out += left @ right, eight rows by `width` columns at a time. The last row fills a short tile."""
        columns, last = out.shape[1], len(out) - 1
        for top in range(0, len(out), 8):
            a, b, c, d = top, min(top + 1, last), min(top + 2, last), min(top + 3, last)
            e, f, g, h = min(top + 4, last), min(top + 5, last), min(top + 6, last), min(top + 7, last)
            for at in range(0, columns, width):
                sum_a, sum_b = load(out, a * columns + at, width), load(out, b * columns + at, width)
                sum_c, sum_d = load(out, c * columns + at, width), load(out, d * columns + at, width)
                sum_e, sum_f = load(out, e * columns + at, width), load(out, f * columns + at, width)
                sum_g, sum_h = load(out, g * columns + at, width), load(out, h * columns + at, width)
                for k in range(len(right)):
                    lanes = load(right, k * columns + at, width)
                    sum_a = sum_a + lanes * repeat(left[unsigned(a), k], width)
                    sum_b = sum_b + lanes * repeat(left[unsigned(b), k], width)
                    sum_c = sum_c + lanes * repeat(left[unsigned(c), k], width)
                    sum_d = sum_d + lanes * repeat(left[unsigned(d), k], width)
                    sum_e = sum_e + lanes * repeat(left[unsigned(e), k], width)
                    sum_f = sum_f + lanes * repeat(left[unsigned(f), k], width)
                    sum_g = sum_g + lanes * repeat(left[unsigned(g), k], width)
                    sum_h = sum_h + lanes * repeat(left[unsigned(h), k], width)
                store(out, a * columns + at, sum_a)
                store(out, b * columns + at, sum_b)
                store(out, c * columns + at, sum_c)
                store(out, d * columns + at, sum_d)
                store(out, e * columns + at, sum_e)
                store(out, f * columns + at, sum_f)
                store(out, g * columns + at, sum_g)
                store(out, h * columns + at, sum_h)

    # Machine code is linked by name. Kernels that were cached in different runs would mix up the widths.
    multiply_tiles.__qualname__ += str(width)
    return helper(multiply_tiles)


# A tile's sums must fit in the registers. AVX-512 holds eight rows of 32, and AVX2 and NEON eight rows of 8.
_FEATURES = (
    get_host_cpu_features().flatten() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
)
_NARROW, _WIDE = (LANES, 2 * LANES) if "+avx512f" in _FEATURES else (8, 8)
_multiply_narrow = _in_tiles(_NARROW)
_multiply_wide = _in_tiles(_WIDE) if _WIDE > _NARROW else _multiply_narrow


@helper
def multiply_add(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    if out.shape[1] % _WIDE:
        _multiply_narrow(left, right, out)
    else:
        _multiply_wide(left, right, out)


@helper
def _tanh(value: np.float32) -> np.float32:
    """A minimax rational fit on [0, 8], exact to float32's rounding. Unlike libm's, it vectorises."""
    value = min(max(value, f32(-8)), f32(8))
    s = value * value
    above = f32(0.134437415) + s * (f32(3.57069642e-3) + s * (f32(2.18796751e-5) + s * f32(1.52091425e-8)))
    below = f32(0.467770693) + s * (f32(2.61610204e-2) + s * (f32(3.40981197e-4) + s * f32(8.51386287e-7)))
    return value * (f32(1) + s * above) / (f32(1) + s * below)


@helper
def activate(values: np.ndarray, activation: int, slopes: np.ndarray) -> None:
    """In place. SiLU's slopes are kept where there is room for them; the others' follow from the output."""
    if activation == TANH:
        for at in range(len(values)):
            values[at] = _tanh(values[at])
    elif activation == RELU:
        for at in range(len(values)):
            values[at] = max(values[at], f32(0))
    elif activation == SILU:
        for at in range(len(values)):
            sigmoid = f32(0.5) + f32(0.5) * _tanh(f32(0.5) * values[at])
            values[at] *= sigmoid
            if len(slopes):
                slopes[at] = sigmoid + values[at] * (f32(1) - sigmoid)


@helper
def before_activation(grad: np.ndarray, activation: int, kept: np.ndarray, out: np.ndarray) -> None:
    """The gradient on the other side of `activate`, from its output or SiLU's slopes."""
    for at in range(len(grad)):
        out[at] = grad[at]
        if activation == RELU:
            out[at] = grad[at] if kept[at] > 0 else f32(0)
        elif activation != LINEAR:
            out[at] *= f32(1) - kept[at] * kept[at] if activation == TANH else kept[at]


@helper
def add_rows(rows: np.ndarray, total: np.ndarray) -> None:
    for at in range(0, rows.shape[1], LANES):
        lanes = load(total, at, LANES)
        for row in range(len(rows)):
            lanes = lanes + load(rows, row * rows.shape[1] + at, LANES)
        store(total, at, lanes)


@kernel
def dense(
    x: np.ndarray, weight: np.ndarray, start: np.ndarray, activation: int, out: np.ndarray, slopes: np.ndarray
) -> None:
    """out = activation(start + x @ weight), where `start` has one row, or one for each of x's."""
    columns = out.shape[1]
    stride = columns if len(start) > 1 else 0
    for top in range(0, len(x), _BLOCK):
        rows = slice(top, top + _BLOCK)
        for row in range(top, min(top + _BLOCK, len(x))):
            for at in range(0, columns, LANES):
                store(out, row * columns + at, load(start, row * stride + at, LANES))
        multiply_add(x[rows], weight, out[rows])
        activate(out[rows].ravel(), activation, slopes[rows].ravel())


@kernel
def used_columns(x: np.ndarray, transposed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns of x that are not all 0, and their rows of the weight."""
    bits, any_bits = x.view(np.int32), np.zeros(x.shape[1], np.int32)
    for row in range(len(x)):
        for column in range(x.shape[1]):
            any_bits[column] |= bits[row, column]
    used, count = np.empty(x.shape[1], np.uint32), 0
    for column in range(x.shape[1]):
        used[count] = column
        count += any_bits[column] << 1 & 0xFFFFFFFF != 0  # -0 is 0 too
    narrow, weight = np.empty((len(x), count), np.float32), np.empty((count, len(transposed)), np.float32)
    for row in range(len(x)):
        for place in range(count):
            narrow[row, place] = x[row, used[place]]
    for place in range(count):
        for output in range(len(transposed)):
            weight[place, output] = transposed[output, used[place]]
    return narrow, weight


@kernel
def dense_backward(
    x: np.ndarray,
    transposed: np.ndarray,
    activation: int,
    kept: np.ndarray,
    grad: np.ndarray,
    grads: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Fill the gradient of x, unless it has no rows, and add those of the weight and the start."""
    grad_x, grad_weight, grad_start = grads
    room = np.empty((_BLOCK, grad.shape[1]), np.float32)
    for top in range(0, len(x), _BLOCK):
        rows = slice(top, top + _BLOCK)
        block = grad_start[rows] if len(grad_start) > 1 else room[: len(x[rows])]
        before_activation(grad[rows].ravel(), activation, kept[rows].ravel(), block.ravel())
        if len(grad_start) == 1:
            add_rows(block, grad_start)
        multiply_add(x[rows].T, block, grad_weight)
        if len(grad_x):
            grad_x[rows].ravel()[:] = 0
            multiply_add(block, transposed, grad_x[rows])

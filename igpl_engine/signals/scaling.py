"""From raw signals to numbers of a size that a small network learns from."""

import numpy as np

from igpl_engine.runtime.compiler import helper, kernel
from igpl_engine.signals.views import DISLIKED, LIKED, VIEWS

f32 = np.float32


@helper
def _squeezed(value: np.float32) -> np.float32:
    root = np.sqrt(np.sqrt(f32(1) + value * value))
    return value / (root * np.sqrt(root))


def squeezed(values: np.ndarray) -> np.ndarray:
    """Like each value near 0, and like its fourth root far from 0."""
    return values * (1 + values * values) ** f32(-0.375)


@kernel
def relative(values: np.ndarray, references: int, by_view: bool) -> np.ndarray:
    """Each column over its root mean square in the first `references` rows, squeezed.

    With `by_view`, a column of liked or disliked items goes by that of all items, so it keeps its strength.
    """
    width = values.shape[1]
    squares, scales = np.zeros(width, np.float64), np.empty(width, np.float32)
    for row in range(references):
        for column in range(width):
            squares[column] += np.float64(values[row, column]) ** 2
    for column in range(width):
        view = column % VIEWS
        is_feeling = by_view and (view == LIKED or view == DISLIKED)  # noqa: SIM109
        square = squares[column - view * is_feeling] / max(references, 1)
        scales[column] = 2.5 / np.sqrt(square) if square > 1e-30 else 0
    scaled = np.empty_like(values)
    for row in range(len(values)):
        for column in range(width):
            scaled[row, column] = _squeezed(values[row, column] * scales[column]) * f32(0.7)
    return scaled

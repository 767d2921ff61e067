"""The scale of a table's ratings, and values that may not be ratings at all."""

from dataclasses import replace

import numpy as np

from igpl_engine.core.dataset import Scale
from igpl_engine.errors import IgplError

_STEPS = (1.0, 0.5, 0.25, 0.1)
_MOST_STEPS = 100
_MARKERS = (99, 999, 9999)


def settle_scale(values: np.ndarray, declared: Scale | None) -> Scale:
    """The declared scale or the one that the ratings span. Raises where that would be a guess."""
    if declared is None and (marker := suspected_unrated(values)) is not None:
        raise IgplError(
            f"The rating {marker:g} ({(values == marker).sum():,} of {len(values):,} rows) stands apart "
            f'from the others. If it means "not rated", say so (--unrated={marker:g}). If it is real, '
            f"give the scale (--scale={values.min():g}..{values.max():g})."
        )
    scale = spanned_scale(values, declared)
    if scale.low == scale.high:
        raise IgplError(
            f"Every rating is {scale.low:g}, so the table does not say what anyone liked less. "
            "Choose another rating column, or give the scale (--scale)."
        )
    return scale


def spanned_scale(values: np.ndarray, declared: Scale | None = None) -> Scale:
    """From the lowest to the highest rating, unless declared, with the coarsest step that fits them all."""
    scale = declared or Scale(float(values.min()), float(values.max()))
    if scale.step is not None:
        return scale
    levels = np.append(np.unique(values), scale.high) - scale.low
    for step in _STEPS:
        if levels[-1] <= _MOST_STEPS * step and np.allclose(levels / step, np.round(levels / step), 0, 1e-6):
            return replace(scale, step=step)
    return scale


def suspected_unrated(values: np.ndarray) -> float | None:
    """A value that looks like "not rated": -1 below stars, a heap of zeros, or one far from the rest."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < 2:
        return None
    low, high = float(levels[0]), float(levels[-1])
    if low == -1 and levels[1] >= 0 and high > 1:
        return low
    heaped = counts[0] >= max(2, len(values) / 5) and (levels[1] > 1 or counts[0] > 3 * counts[1])
    if low == 0 and high > 1 and len(levels) > 2 and heaped:
        return low
    for value, rest in ((high, levels[:-1]), (low, levels[1:])):
        gap = np.abs(rest - value).min()
        if abs(value) in _MARKERS and gap > max(np.ptp(rest), abs(value) / 2):
            return value
        if 3 <= len(rest) <= 20 and gap > 3 * np.ptp(rest):  # 45 typed for 4.5
            return value
    return None

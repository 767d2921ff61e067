"""Ratings as the networks with a relation for each rating read them. Nothing here imports torch."""

import numpy as np

from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.core.prepared import derived
from igpl_engine.errors import IgplError
from igpl_engine.networks.shape import MOST_LEVELS, Shape

_BINNED_LEVELS = 20


def rated_part(dataset: Dataset, reader: str) -> Dataset:
    """The rows that have a rating, for a `reader` that can use no others. It is made only once."""
    if not dataset.has_ratings:
        raise IgplError(
            f"{reader} needs ratings, and {dataset.name} has none. IGPL+ works with clicks and purchases too."
        )
    return _without_unrated(dataset) or dataset


@derived
def _without_unrated(dataset: Dataset) -> Dataset | None:
    """None where every row is rated, so that the data set does not hold itself."""
    rated, test = dataset.arrays.rated(), dataset.test_arrays and dataset.test_arrays.rated()
    is_whole = rated is dataset.arrays and test is dataset.test_arrays
    return None if is_whole else dataset.with_split(rated, test)


@derived
def used_levels(dataset: Dataset) -> np.ndarray:
    """The distinct ratings, rising. Where there are too many, 20 that split the ratings evenly."""
    values = dataset.arrays.values[:: len(dataset.arrays) // 1_000_000 + 1]
    values = values[~np.isnan(values)]
    levels = np.unique(values)
    if len(levels) > MOST_LEVELS:
        levels = np.unique(np.quantile(values, (np.arange(_BINNED_LEVELS) + 0.5) / _BINNED_LEVELS))
    return levels


def rating_levels(dataset: Dataset) -> np.ndarray:
    """The rating that each `edge_type` stands for: every step of the scale, or else `used_levels`."""
    scale = dataset.scale
    steps = round((scale.high - scale.low) / scale.step) if scale.step else MOST_LEVELS
    if steps < MOST_LEVELS and dataset.has_ratings:
        return np.linspace(scale.low, scale.high, steps + 1)
    return used_levels(dataset)


def nearest_levels(ratings: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Each rating's position among the rising `levels`. No rating (NaN) comes after them all."""
    nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, ratings)
    return np.where(np.isnan(ratings), len(levels), nearest).astype(np.int64)


def level_shape(scale: Scale, levels: np.ndarray, shape: Shape) -> Shape:
    """`shape` with these levels. Raw ratings can be learned only on a scale of about the papers' sizes."""
    low, high = scale.low, scale.high
    if not (2 <= high - low <= 100 and abs(low) <= 10):
        levels, low, high = 1 + 4 * (levels - low) / (high - low or 1), 1.0, 5.0
    return Shape(low=low, high=high, levels=levels.tolist(), features=shape.features)


def rating_units(shape: Shape, scale: Scale) -> tuple[float, float]:
    """Stretch the network's scale over the data's, except that stars stay stars (1–5 within 0.5–5)."""
    if scale.high == shape.high and 0 <= scale.low - shape.low <= 0.2 * (shape.high - shape.low):
        return 0.0, 1.0
    slope = (scale.high - scale.low) / (shape.high - shape.low) or 1.0
    return scale.low - slope * shape.low, slope

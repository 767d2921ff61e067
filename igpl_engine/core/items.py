"""Numbers from the columns of `Dataset.items`."""

import numpy as np
import pandas as pd

from igpl_engine.core.columns import POPULARITY


def numbers_of(items: pd.DataFrame, column: str) -> np.ndarray:
    """A column as floats, with NaN for what is not known."""
    if column not in items:
        return np.full(len(items), np.nan)
    return items[column].to_numpy(np.float64, na_value=np.nan)


def renown(items: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
    """Each item's popularity or, where that is not known, its count of events on the same scale."""
    popularity = numbers_of(items, POPULARITY)
    both = (popularity > 0) & (counts > 0)
    ratio = np.median(popularity[both] / counts[both]) if both.any() else 1.0
    return np.where(np.isnan(popularity), ratio * counts, popularity)

"""What is known of each item and each event, before any history is given."""

import numpy as np
import pandas as pd

from igpl_engine.core.columns import POPULARITY, YEAR
from igpl_engine.core.dataset import Dataset, RatingArrays, pair_keys

# An item's facts. The last four need times.
SIZE, FAME, QUALITY, LIKED, CROWD, DEPTH, RETURNS, AGE, MEAN_TIME, FORECAST, TREND = range(11)
TRENDS = (0.01, 0.1)  # each counts events with a weight that falls by e over this share of all
FACTS = TREND + len(TRENDS)
USUAL_DAMPING = 5.0
_FEWEST_TO_FIT = 20


def usual_rating(total: np.ndarray, count: np.ndarray, mean: float) -> np.ndarray:
    """What a person's ratings are measured against: half way from everyone's mean to their own."""
    return mean + 0.5 * (total - count * mean) / (count + USUAL_DAMPING)


def liking_of(pairs: RatingArrays, mean: float, deviation: float) -> np.ndarray:
    """Each rating against its user's usual one, in deviations. A row with no rating has 0."""
    rated = ~np.isnan(pairs.values)
    usual = usual_rating(
        np.bincount(pairs.users, np.nan_to_num(pairs.values)), np.bincount(pairs.users, rated), mean
    )
    return np.nan_to_num((pairs.values - usual[pairs.users]) / deviation).astype(np.float32)


def ceiling_of(amounts: np.ndarray) -> float:
    """Quantities and repeats count up to this, so that litres of petrol or one visitor cannot rule."""
    return max(float(np.quantile(amounts, 0.99)), 10 * float(np.median(amounts))) if len(amounts) else 1.0


def calendar_of(times: np.ndarray) -> np.ndarray:
    """The times before which 0, 0.1%, 0.2% and so on of the events lie."""
    return np.quantile(np.sort(times)[:: len(times) // 100_000 + 1][::-1], np.linspace(0, 1, 1001))


def time_quantiles(calendar: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The share of all events that came before each time."""
    return (np.searchsorted(calendar, times, side="right") / len(calendar)).astype(np.float32)


def item_facts(
    dataset: Dataset, pairs: RatingArrays, liking: np.ndarray, quantiles: np.ndarray, dated: bool
) -> np.ndarray:
    """[items, FACTS]. `liking` and `quantiles` have a value for each pair. FORECAST is left at 0."""
    n_items = len(dataset.items)
    degrees = np.bincount(pairs.items, minlength=n_items)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(pairs.items, values, n_items)

    def against_all(values: np.ndarray, damping: float) -> np.ndarray:
        return (total(values) - degrees * values.sum() / max(len(values), 1)) / (degrees + damping)

    facts = np.zeros((n_items, FACTS), np.float32)
    facts[:, SIZE] = np.log1p(degrees)
    facts[:, FAME] = _fame(dataset.items, facts[:, SIZE])
    facts[:, QUALITY], facts[:, LIKED] = 2 * against_all(liking, 5), 4 * against_all(liking > 0.3, 5)
    facts[:, CROWD] = against_all(np.log1p(np.bincount(pairs.users), dtype=np.float32)[pairs.users], 2)
    if pairs.weights is not None:
        depth = np.log(np.minimum(pairs.weights, ceiling_of(pairs.weights)))
        facts[:, DEPTH] = against_all(depth, 5) / (depth.std() + 0.1)
    if len(pairs) < len(dataset.arrays):
        keys, repeats = np.unique(pair_keys(dataset.arrays), return_counts=True)
        events = np.bincount(keys & 0xFFFFFFFF, np.minimum(repeats, ceiling_of(repeats)), n_items)
        facts[:, RETURNS] = np.log1p(events) - facts[:, SIZE]
    years = dataset.items[YEAR].astype("Float64")
    facts[:, AGE] = (1 - 2 * years.rank(pct=True)).fillna(0).to_numpy(np.float32)
    facts[:, MEAN_TIME] = 4 * against_all(quantiles, 2)
    for column, share in enumerate(TRENDS if dated else (), TREND):
        weights = np.exp((quantiles - 1) / np.float32(share))
        expected = degrees * weights.sum() / len(weights)
        facts[:, column] = np.log((total(weights) + 0.3) / (expected + 0.3))
    return facts


def is_little_known(facts: np.ndarray) -> np.ndarray:
    """A mask of the items with no events, or with far fewer than their popularity suggests."""
    return (facts[:, SIZE] == 0) | (facts[:, FAME] > facts[:, SIZE] + 1.5)


def _fame(items: pd.DataFrame, sizes: np.ndarray) -> np.ndarray:
    """The size that an item's popularity suggests, where that is more than it has.

    The n-th most popular of the items with events lends the n-th largest size.
    """
    if POPULARITY not in items:
        return sizes
    popularity = items[POPULARITY].to_numpy(np.float64, na_value=np.nan)
    both = (sizes > 0) & ~np.isnan(popularity)
    if both.sum() < _FEWEST_TO_FIT:
        suggested = (
            sizes.max() * np.log1p(popularity.clip(0)) / np.log1p(np.fmax.reduce(popularity, initial=1))
        )
    else:
        suggested = np.interp(popularity, np.sort(popularity[both]), np.sort(sizes[both]))
    return np.fmax(sizes, suggested)

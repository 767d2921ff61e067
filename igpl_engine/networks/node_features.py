"""Columns of the items as flags on a subgraph's nodes. Nothing here imports torch."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from igpl_engine.errors import IgplError
from igpl_engine.networks.shape import NodeFeature

_MOST_VALUES, _BINS = 100, 10  # of one column


def choose_features(items: pd.DataFrame, columns: Sequence[str]) -> tuple[NodeFeature, ...]:
    """A flag for each of a text column's commonest values, and for each tenth of a column of numbers."""
    features = list[NodeFeature]()
    for column in columns:
        if column not in items:
            raise IgplError(f"The items have no column {column!r}. Choose from {', '.join(items.columns)}.")
        found = _bins(items[column]) if _holds_numbers(items[column]) else _commonest(items[column])
        if not found:
            raise IgplError(f"The items have no {column}. Train without that feature.")
        features += found
    return tuple(features)


def feature_table(items: pd.DataFrame, features: Sequence[NodeFeature]) -> np.ndarray:
    """A row of 0s and 1s for each item, then a row of 0s for users and unknown items.

    Another data set may lack a column, whose flags are then all 0.
    """
    table = np.zeros((len(items) + 1, len(features)), np.float32)
    for column in {feature.column for feature in features} & set(items):
        own = {at: feature for at, feature in enumerate(features) if feature.column == column}
        if places := {feature.value: at for at, feature in own.items() if feature.value is not None}:
            found = _values(items[column]).map(places).dropna()
            table[found.index, found.to_numpy(int)] = 1
            continue
        numbers = pd.to_numeric(items[column], errors="coerce").to_numpy(float, na_value=np.nan)
        for at, feature in own.items():
            low = -np.inf if feature.low is None else feature.low
            table[:-1, at] = (numbers >= low) & (numbers < (np.inf if feature.high is None else feature.high))
    return table


def rows_of(table: np.ndarray, catalogue_rows: np.ndarray) -> np.ndarray:
    """The `feature_table`'s row for each node. A user's catalogue row is negative."""
    return table[np.maximum(catalogue_rows, -1)]


def _holds_numbers(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def _values(column: pd.Series) -> pd.Series:
    """Each value that an item has, by the item's row."""
    return column.reset_index(drop=True).astype("str").str.split("|").explode()


def _commonest(column: pd.Series) -> list[NodeFeature]:
    counts = _values(column).value_counts().drop("", errors="ignore")
    return [NodeFeature(column=column.name, value=value) for value in sorted(counts.index[:_MOST_VALUES])]


def _bins(column: pd.Series) -> list[NodeFeature]:
    numbers = column.to_numpy(float, na_value=np.nan)
    if not len(numbers := numbers[np.isfinite(numbers)]):
        return []
    cuts = np.unique(np.quantile(numbers, np.arange(1, _BINS) / _BINS))
    edges = [None, *cuts[cuts > numbers.min()].tolist(), None]
    return [NodeFeature(column=column.name, low=low, high=high) for low, high in pairwise(edges)]

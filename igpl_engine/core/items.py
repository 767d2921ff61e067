"""Numbers from the columns of `Dataset.items`."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype

from igpl_engine.core.columns import GENRES, IMDB_ID, ITEM, POPULARITY, TITLE


def numbers_of(items: pd.DataFrame, column: str) -> np.ndarray:
    """A column as floats, with NaN for what is not known."""
    if column not in items:
        return np.full(len(items), np.nan)
    return items[column].to_numpy(np.float64, na_value=np.nan)


def attribute_columns(items: pd.DataFrame) -> list[str]:
    """The columns of text that describe items further than their genres do, such as a brand or the cast."""
    plain = ITEM, TITLE, IMDB_ID, GENRES
    return [str(name) for name, kind in items.dtypes.items() if name not in plain and is_string_dtype(kind)]


def with_matching_types(known: pd.DataFrame, given: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables of items, with each shared column either numbers in both or text in both.

    The known table decides, unless all of its text that `given` leaves in place is numbers.
    """
    known, given = known.copy(), given.copy()
    for name in known.columns.intersection(given.columns):
        old, new = known[name], given[name]
        if is_numeric_dtype(old) == is_numeric_dtype(new):
            continue
        if is_numeric_dtype(old):
            given[name] = _as_numbers(new)
            continue
        stays = (old.fillna("") != "") & ~known[ITEM].isin(given[ITEM][new.notna()])
        if _as_numbers(old[stays]).notna().all():
            known[name] = _as_numbers(old)
        else:
            given[name] = _as_text(new, old)
    return known, given


def _as_numbers(texts: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(texts.astype(object), errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers)).astype("Float64")


def _as_text(numbers: pd.Series, like: pd.Series) -> pd.Series:
    """Tables saved by 0.2.0 hold ranges such as "10 to 25" in place of numbers. A number joins its range."""
    labels = pd.Series(like.unique(), dtype="str")
    starts = _as_numbers(labels.str.extract(r"^(\S+) to \S+$")[0]).dropna().sort_values()
    values = numbers.to_numpy(float, na_value=np.nan)
    texts = [f"{value:.15g}" for value in values]
    if len(starts):
        texts = labels[starts.index[np.searchsorted(starts[1:], values, "right")]].tolist()
    return pd.Series(texts, numbers.index, "str").mask(numbers.isna(), "")


def renown(items: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
    """Each item's popularity or, where that is not known, its count of events on the same scale."""
    popularity = numbers_of(items, POPULARITY)
    both = (popularity > 0) & (counts > 0)
    ratio = np.median(popularity[both] / counts[both]) if both.any() else 1.0
    return np.where(np.isnan(popularity), ratio * counts, popularity)

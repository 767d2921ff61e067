"""Items as weighted tokens: their genres and other attributes, and the words of their titles."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from igpl_engine.core.columns import IMDB_ID, ITEM, TITLE, YEAR
from igpl_engine.signals.links import Related

_YEARS_IN_A_TAG = 5
_OPENING = r"^ ?(?:(?:the|an?|l[aes]|el|in|on|of) )*(\S+) ?(?:(?:of|the|and|in|an?|to) )*(\S*).*"
_ONE_WORD = r"(?:(?:the|an?) )?\S+?(?:, the)?(?: *$|:| \(| (?:part )?(?:\d|[ivx]+\b))"  # before any number
_MOST_IN_A_SERIES = 6


def tags(items: pd.DataFrame, degrees: np.ndarray) -> tuple[Related, np.ndarray]:
    """Each item's genres, attributes and period, and the share of all events that has each of them."""
    columns = [
        column
        for name, column in items.items()
        if name not in (ITEM, TITLE, IMDB_ID) and pd.api.types.is_string_dtype(column)
    ]
    columns.append((items[YEAR] // _YEARS_IN_A_TAG).astype("str"))
    flags = sparse.hstack([_flags(pa.array(column.fillna("")), "|") for column in columns], format="csr")
    return _weighted(flags), (flags.T @ degrees / max(degrees.sum(), 1)).astype(np.float32)


def words(items: pd.DataFrame, is_films: bool) -> Related:
    """The words of each title, without its year. An item that shows its id has none.

    Films that share a word have little in common, unless their titles begin alike, as those of a series do.
    So a film has its first two words as one, and its first word if that is rare or is its whole name.
    """
    titles = items[TITLE].where(items[TITLE] != items[ITEM], "").str.replace(r"\(\d{4}\)", "", regex=True)
    titles = titles.str.lower().fillna("")
    spaced = titles.str.replace(r"[^\pL\pN]+", " ", regex=True)
    if is_films:
        first = spaced.str.replace(_OPENING, r"\1", regex=True)
        is_rare = first.map(first.value_counts()) <= _MOST_IN_A_SERIES
        opening = spaced.str.replace(_OPENING, r"\1_\2", regex=True).where(first != "", "")
        spaced = first.where(is_rare | titles.str.match(_ONE_WORD), "") + " " + opening
    return _weighted(_flags(pa.array(spaced), " "))


def _flags(column: pa.Array, separator: str) -> sparse.csr_array:
    """Items by the tokens that at least two of them have."""
    cells = pa.chunked_array(column).cast(pa.large_string()).combine_chunks()
    lists = pc.split_pattern(cells, separator)
    tokens, rows = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    filled = pc.not_equal(tokens, "")
    coded = tokens.filter(filled).dictionary_encode()
    places = rows[filled.to_numpy(zero_copy_only=False)], coded.indices.to_numpy()
    flags = sparse.csr_array((np.ones(len(coded), np.float32), places), (len(column), len(coded.dictionary)))
    flags.data[:] = 1
    return flags[:, flags.sum(0) > 1]


def _weighted(flags: sparse.csr_array) -> Related:
    """Rare tokens count most, and an item's weights have a length of just under 1."""
    weights = np.log(flags.shape[0] / np.maximum(flags.sum(0), 1))[flags.indices]
    rows = np.repeat(np.arange(flags.shape[0]), np.diff(flags.indptr))
    weights /= np.sqrt(np.bincount(rows, weights**2, flags.shape[0]) + 1)[rows]
    return Related(
        flags.indptr.astype(np.int64), flags.indices.astype(np.int32), weights.astype(np.float32)[:, None]
    )

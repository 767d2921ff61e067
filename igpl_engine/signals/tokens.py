"""Items as weighted tokens: their genres and other attributes, and the words of their titles."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from igpl_engine.core.columns import GENRES, ITEM, RESERVED, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.signals.index import index_of
from igpl_engine.signals.related import Related, related_of
from igpl_engine.signals.store import stored

_YEARS_IN_A_TAG, _RANGES = 5, 5
_OPENING = r"^ ?(?:(?:the|an?|l[aes]|el|in|on|of) )*(\S+) ?(?:(?:of|the|and|in|an?|to) )*(\S*).*"
_ONE_WORD = r"(?:(?:the|an?) )?\S+?(?:, the)?(?: *$|:| \(| (?:part )?(?:\d|[ivx]+\b))"  # before any number
_MOST_IN_A_SERIES = 6


class Tokens(NamedTuple):
    tags: Related  # genres, attributes and the period
    tag_shares: np.ndarray  # of all events, those whose item has each tag
    words: Related


@stored
def tokens_of(dataset: Dataset) -> Tokens:
    items, degrees = dataset.items, index_of(dataset).degrees
    period = flags_of((items[YEAR] // _YEARS_IN_A_TAG).astype("str"))
    tags = sparse.hstack([*attribute_flags(items).values(), period], format="csr")
    shares = (tags.T @ degrees / max(degrees.sum(), 1)).astype(np.float32)
    return Tokens(weighted(tags), shares, weighted(word_flags(items)))


def attribute_flags(items: pd.DataFrame) -> dict[str, sparse.csr_array]:
    """For each attribute, the items by its values. A number, such as a price, counts by its range."""
    return {
        name: flags_of(column if pd.api.types.is_string_dtype(column) else ranges_of(column, _RANGES))
        for name, column in items.items()
        if name == GENRES or name not in RESERVED
    }


def ranges_of(numbers: pd.Series, count: int) -> pd.Series:
    """As text, which of `count` equally full ranges each number is in."""
    return np.ceil(numbers.astype("Float64").rank(pct=True) * count).astype("str")


def word_flags(items: pd.DataFrame) -> sparse.csr_array:
    """The words of each title, without its year. An item that shows its id has none.

    Items with years are works, such as films, whose titles name them and do not describe them. Two that share
    a word have little in common, unless their titles begin alike, as those of a series do. So a work has its
    first two words as one, and its first word if that is rare or is its whole name.
    """
    titles = items[TITLE].where(items[TITLE] != items[ITEM], "").str.replace(r"\(\d{4}\)", "", regex=True)
    titles = titles.str.lower().fillna("")
    spaced = titles.str.replace(r"[^\pL\pN]+", " ", regex=True)
    if items[YEAR].notna().mean() > 0.5:
        first = spaced.str.replace(_OPENING, r"\1", regex=True)
        is_rare = first.map(first.value_counts()) <= _MOST_IN_A_SERIES
        opening = spaced.str.replace(_OPENING, r"\1_\2", regex=True).where(first != "", "")
        spaced = first.where(is_rare | titles.str.match(_ONE_WORD), "") + " " + opening
    return flags_of(spaced, " ")


def flags_of(column: pd.Series, separator: str = "|") -> sparse.csr_array:
    """Items by the tokens that at least two of them have."""
    cells = pa.chunked_array(pa.array(column.fillna(""))).cast(pa.large_string()).combine_chunks()
    lists = pc.split_pattern(cells, separator)
    tokens, rows = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    filled = pc.not_equal(tokens, "")
    coded = tokens.filter(filled).dictionary_encode()
    places = rows[filled.to_numpy(zero_copy_only=False)], coded.indices.to_numpy()
    flags = sparse.csr_array((np.ones(len(coded), np.float32), places), (len(column), len(coded.dictionary)))
    flags.data[:] = 1
    return flags[:, flags.sum(0) > 1]


def weighted(flags: sparse.csr_array) -> Related:
    """Rare tokens count most, and an item's weights have a length of just under 1."""
    weights = np.log(flags.shape[0] / np.maximum(flags.sum(0), 1))[flags.indices]
    rows = np.repeat(np.arange(flags.shape[0]), np.diff(flags.indptr))
    weights /= np.sqrt(np.bincount(rows, weights**2, flags.shape[0]) + 1)[rows]
    return related_of(sparse.csr_array((weights, flags.indices, flags.indptr), flags.shape))

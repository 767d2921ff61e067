"""Ids are text. These rules clean them alike wherever they come in."""

from collections.abc import Iterable
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import unguard
from igpl_engine.reading.values import check_length, check_quotes, distinct_texts, to_arrow

_POINT_ZERO = r"^(\d+)\.0$"


def clean_ids(ids: pa.Array) -> pa.Array:
    """Ids with their accents composed, and without the ".0" that pandas gives a column of whole numbers."""
    check_length(ids)
    check_quotes(ids)
    if len(rounded := ids.filter(_matches(ids, r"^\d[.,]\d+E\+\d\d$"))) > len(ids) / 100:
        raise IgplError(
            f"A spreadsheet has rounded long ids to forms such as {rounded[0]}, so that they can no longer "
            "be told apart. Export the table again with its ids formatted as text."
        )
    if pc.any(pc.ends_with(ids, ".0")).as_py() and pc.all(_matches(ids, r"^(\d+(\.0)?)?$")).as_py():
        return pc.replace_substring_regex(ids, _POINT_ZERO, r"\1")
    if pc.any(pc.starts_with(ids, "'")).as_py() and not pc.any(_matches(ids, "^[=+@-]")).as_py():
        ids = pa.array(map(unguard, ids.to_pylist()), ids.type)  # a CSV that this product wrote
    return _composed(ids)


def as_ids(values: Iterable[object]) -> pd.Index:
    """Any values as text: 47, 47.0 and " 47" are "47", and a missing value is empty."""
    column = values if isinstance(values, pd.Series | pd.Index) else pd.Series(list(values), dtype=object)
    texts, codes = distinct_texts(to_arrow(column))
    return pd.Index(_composed(texts).take(codes), dtype="str")


def find_ids(known: pd.Index, values: Iterable[object]) -> np.ndarray:
    """The position of each value among the known ids, or -1. "47.0" is "47" unless it is an id itself."""
    ids = as_ids(values)
    positions = known.get_indexer(ids)
    if (missing := positions < 0).any():
        positions[missing] = known.get_indexer(ids[missing].str.replace(_POINT_ZERO, r"\1", regex=True))
    return positions


def basket_hashes(values: Iterable[object]) -> np.ndarray:
    """`RatingArrays.baskets` for these ids of orders, and 0 for a missing one. Saved tables store them."""
    ids = as_ids(values).str.replace(_POINT_ZERO, r"\1", regex=True)
    hashes = pd.util.hash_array(ids.to_numpy(object), categorize=False).view(np.int64)
    # An exported table has these hashes as its ids, and they must come back as they are.
    for row in np.flatnonzero(ids.str.fullmatch(r"-?[1-9][0-9]{11,17}[13579]")).tolist():
        if -(2**63) <= (number := int(ids.array[row])) < 2**63:
            hashes[row] = number
    return np.where(ids == "", 0, hashes | 1)


def among(values: pd.Index | pd.Series, known: pd.Index | pd.Series) -> np.ndarray:
    """`values.isin(known)` for text, which pandas takes one value at a time to do."""
    return pc.is_in(*(to_arrow(side).cast(pa.large_string()) for side in (values, known))).to_numpy(False)


def id_order(ids: pa.Array) -> np.ndarray:
    """The order that sorts ids, so that 2 comes before 10."""
    keys = pa.table({"length": pc.binary_length(ids), "id": ids})
    return pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]).to_numpy()


class IdColumn:
    """Gathers batches of text as codes, and gives the texts dense positions at the end."""

    def __init__(self) -> None:
        self._codes = bytearray()  # grows in place, where joining arrays would need the memory twice
        self._texts = [pa.array([], pa.large_string())]
        self._known = 0

    def add(self, column: pa.Array) -> None:
        texts, codes = distinct_texts(column)
        self._codes += (codes + np.int32(self._known)).data
        self._texts.append(texts)
        self._known += len(texts)

    def written(self) -> tuple[pa.Array, np.ndarray]:
        """The distinct texts, and each row's position among them. This empties the column."""
        texts = pa.concat_arrays(self._texts).dictionary_encode()
        codes, self._codes, self._texts = np.frombuffer(self._codes, np.int32), bytearray(), []
        return texts.dictionary, texts.indices.to_numpy()[codes]


def dense_ids(texts: pa.Array, codes: np.ndarray) -> tuple[pd.Index, np.ndarray]:
    """The cleaned and sorted ids that some rows use, and each row's position among them."""
    is_used = np.zeros(len(texts), bool)
    is_used[codes] = True
    cleaned = clean_ids(texts.filter(is_used)).dictionary_encode()
    order = id_order(cleaned.dictionary)
    positions = np.zeros(len(texts), np.int32)
    positions[is_used] = np.argsort(order)[cleaned.indices.to_numpy()]
    return pd.Index(cleaned.dictionary.take(order), dtype="str"), positions[codes]


def _composed(texts: pa.Array) -> pa.Array:
    """Before version 26, Arrow's own utf8_normalize takes accents apart even when asked for NFC."""
    accented = pc.invert(pc.string_is_ascii(texts)).fill_null(False)
    if not (found := texts.filter(accented).to_pylist()):
        return texts
    return pc.replace_with_mask(
        texts, accented, pa.array([normalize("NFC", one) for one in found], texts.type)
    )


def _matches(ids: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(ids, pattern)

"""The columns of a data set's items, indexed so that each request can filter on them. No torch here."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.core.columns import GENRES, ITEM, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.items import numbers_of
from igpl_engine.core.prepared import derived
from igpl_engine.errors import IgplError
from igpl_engine.films.imdb.people import ROLES
from igpl_engine.films.kinds import PEOPLE, kind_of
from igpl_engine.films.links import film_columns
from igpl_engine.films.series import series_of
from igpl_engine.graph.events import events_of
from igpl_engine.reading.headings import names_role, plain_heading
from igpl_engine.recommend.requests import find_items, look_up

_ACCENTS = re.compile("[\u0300-\u036f]")
_NEW_YEARS = 2
_FULL_YEAR = 0.25  # of the items of the fullest among the five years before it


class Column:
    """Each item has any number of values, and each value has a code. Case and accents do not count."""

    def __init__(self, cells: pd.Series, splits: bool = True) -> None:
        self.size, self.is_numeric = len(cells), cells.dtype.kind in "iuf"
        self._cells, self._splits = cells, splits

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN for a cell that is no number."""
        return pd.to_numeric(self._cells, errors="coerce").to_numpy(np.float64, na_value=np.nan)

    @cached_property
    def _entries(self) -> tuple[np.ndarray, np.ndarray, list[Any]]:
        """The item and the code of each value that an item has, by item, and each code's spelling."""
        if self.is_numeric:
            items = np.flatnonzero(~np.isnan(self.numbers))
            codes, values = pd.factorize(self.numbers[items])
            return items, codes, values.tolist()
        texts = pa.chunked_array(pa.array(self._cells.astype("str"), pa.large_string())).combine_chunks()
        items = np.arange(self.size)
        if self._splits:
            lists = pc.split_pattern(texts, "|")
            items, texts = pc.list_parent_indices(lists).to_numpy(), lists.flatten()
        found = pc.utf8_trim_whitespace(texts).fill_null("").dictionary_encode()
        spellings = np.array(found.dictionary.to_pylist(), object)
        merged, keys = pd.factorize(np.array([folded(one) or None for one in spellings], object))
        codes, width = merged[found.indices.to_numpy()], max(len(keys), 1)
        items, codes = np.divmod(pd.unique((items * width + codes)[codes >= 0]), width)
        kinds, firsts = np.unique(merged, return_index=True)
        return items, codes, spellings[firsts[kinds >= 0]].tolist()

    @property
    def values(self) -> list[Any]:
        return self._entries[2]

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """For each value, the summed weights of the items that have it."""
        items, codes, values = self._entries
        return np.bincount(codes, weights[items], len(values))

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {self._key(value): code for code, value in enumerate(self.values)}

    @cached_property
    def _by_code(self) -> tuple[np.ndarray, np.ndarray]:
        items, codes, values = self._entries
        order = np.argsort(codes, kind="stable")
        return np.searchsorted(codes[order], np.arange(len(values) + 1)), items[order]

    @cached_property
    def _bounds(self) -> np.ndarray:
        return np.searchsorted(self._entries[0], np.arange(self.size + 1))

    def codes_of(self, item: int) -> list[int]:
        return self._entries[1][self._bounds[item] : self._bounds[item + 1]].tolist()

    def items_of(self, code: int) -> np.ndarray:
        bounds, items = self._by_code
        return items[bounds[code] : bounds[code + 1]]

    def having(self, values: Sequence[Any]) -> list[np.ndarray]:
        """The items with each of these values. A value that no item has matches nothing."""
        codes = (self._codes.get(self._key(value)) for value in values)
        return [np.empty(0, np.int64) if code is None else self.items_of(code) for code in codes]

    def _key(self, value: Any) -> Any:
        if not self.is_numeric:
            return folded(str(value))
        try:
            return float(value)
        except ValueError:
            return None


def folded(text: str) -> str:
    text = text.strip().casefold()
    return text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text))


class _Ids(Column):
    """Ids are matched as everywhere else, and two that differ in case are two items."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset.items[ITEM], splits=False)
        self._dataset = dataset

    def codes_of(self, item: int) -> list[int]:
        return []

    def having(self, values: Sequence[Any]) -> list[np.ndarray]:
        return [row[row >= 0] for row in look_up(self._dataset, values).rows[:, None]]


def column_names(dataset: Dataset) -> list[str]:
    has_people = any(role in dataset.items for role in ROLES)
    further = [name for name in kind_of(dataset).columns if has_people or name != PEOPLE]
    return list(dict.fromkeys([*dataset.items, *further]))


def column_of(dataset: Dataset, name: str, option: str | None = None) -> Column:
    """`option` is the setting that named the column, should there be none of that name."""
    return dataset.prepared.get((Column, _spelled(dataset, name, option)), lambda: _column(dataset, name))


@derived
def _spellings(dataset: Dataset) -> dict[str, str]:
    names = column_names(dataset)
    return {name.casefold(): name for name in names} | {name: name for name in names}


def _spelled(dataset: Dataset, name: str, option: str | None = None) -> str:
    spellings = _spellings(dataset)
    if not (found := spellings.get(name) or spellings.get(name.casefold())):
        if names_role(plain_heading(name[:100]), GENRES):  # a file's "category" is read as the genres
            return GENRES
        known = ", ".join(column_names(dataset))
        raise IgplError(f"This data set's items have no column {name[:100]!r}. Choose from {known}.", option)
    return found


def _column(dataset: Dataset, name: str) -> Column:
    items, name = dataset.items, _spelled(dataset, name)
    if name == ITEM:
        return _Ids(dataset)
    if name in items:
        return Column(items[name], splits=name != TITLE)
    if name == PEOPLE:
        first, *others = (items[role].fillna("") for role in ROLES if role in items)
        return Column(sum(("|" + one for one in others), first))
    titles = np.full(len(items), "", object)
    if series := series_of(dataset, events_of(dataset).item_counts):
        # A series goes by its first film, as in "Alien (1979)".
        _, starts, own = np.unique(series.labels, return_index=True, return_inverse=True)
        firsts = items.iloc[series.members[starts]]
        titles[series.members] = (firsts[TITLE] + " (" + firsts[YEAR].astype("str") + ")").to_numpy()[own]
    return Column(pd.Series(titles, dtype="str"), splits=False)


@derived
def first_new_year(dataset: Dataset) -> int | None:
    """New releases begin here. A year that has hardly begun, or a mistyped one, is not counted."""
    years = numbers_of(dataset.items, YEAR)
    years, counts = np.unique(years[~np.isnan(years)], return_counts=True)
    for last in reversed(range(len(years))):
        if counts[last] >= _FULL_YEAR * counts[max(last - 5, 0) : last].max(initial=0):
            return int(years[last]) - _NEW_YEARS + 1
    return None


def with_details(frame: pd.DataFrame, dataset: Dataset, links: bool = False) -> pd.DataFrame:
    """A list with the further columns year (where the data has any), imdb_id and, if asked, both links."""
    items = dataset.items.iloc[find_items(dataset, frame[ITEM])].set_axis(frame.index)
    years = {YEAR: items[YEAR]} if dataset.items[YEAR].notna().any() else {}
    return frame.assign(**years | film_columns(dataset, items, links))

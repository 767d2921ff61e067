"""The general rules, on any column of the items: where, at_most and boost."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from igpl_engine.core.columns import GENRES, RUNTIME, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.prepared import derived
from igpl_engine.core.selection import mask_of
from igpl_engine.errors import IgplError
from igpl_engine.graph.events import events_of
from igpl_engine.recommend.columns import column_of, first_new_year
from igpl_engine.recommend.filters import Filters
from igpl_engine.recommend.requests import look_up
from igpl_engine.recommend.rules.base import Draft, Rule

_NONE = np.empty(0, np.int64)
_NOUNS = {YEAR: "years", RUNTIME: "running times"}


class Where:
    """The candidates: a mask by the filters on the items alone. A number that is not known fails a bound."""

    def __init__(self, dataset: Dataset, filters: Filters, hidden: np.ndarray | None = None) -> None:
        size = len(dataset.items)
        self.passing = np.ones(size, bool)
        self.unknown: tuple[str, ...] = ()  # ids that the data set lacks
        self.unmatched: list[tuple[str, Any]] = []  # columns, and values of theirs that no item has
        for ids, is_wanted in ((filters.only, True), (filters.without or None, False)):
            if ids is not None:
                found = look_up(dataset, ids)
                self.passing &= mask_of(found.known, size) == is_wanted
                self.unknown += found.unknown
        self.passing[_hidden(dataset) if hidden is None else hidden] = False
        if filters.min_ratings:
            self.passing &= events_of(dataset).item_counts >= filters.min_ratings
        for name, test, value in _conditions(dataset, filters):
            if test in ("min", "max"):
                numbers = _numbers(dataset, name, "where" if name in filters.where else None)
                self.passing &= numbers >= value if test == "min" else numbers <= value
            else:
                having = column_of(dataset, name, "where").having(value)
                self.passing &= mask_of(np.concatenate([*having, _NONE]), size) == (test == "any")
                self.unmatched += [
                    (name, one) for one, items in zip(value, having, strict=True) if not len(items)
                ]


@derived
def _hidden(dataset: Dataset) -> np.ndarray:
    return look_up(dataset, dataset.hidden).known if dataset.hidden else _NONE


def _conditions(dataset: Dataset, filters: Filters) -> Iterator[tuple[str, str, Any]]:
    """Columns, tests and values. The filters on genres, years and running times are short for a `where`."""
    for name, condition in filters.where.items():
        for test, value in condition.items() if isinstance(condition, dict) else [("any", condition)]:
            yield name, test, value
    short = (
        (GENRES, "any", filters.genres or None),
        (GENRES, "not", filters.without_genres or None),
        (YEAR, "min", filters.from_year),
        (YEAR, "max", filters.to_year),
        (YEAR, "min", (first_new_year(dataset) or 0) if filters.new_releases else None),
        (RUNTIME, "min", filters.min_runtime),
        (RUNTIME, "max", filters.max_runtime),
    )
    yield from (one for one in short if one[2] is not None)


def _numbers(dataset: Dataset, name: str, option: str | None) -> np.ndarray:
    if name not in _NOUNS or name in dataset.items:
        numbers = column_of(dataset, name, option).numbers
        if not np.isnan(numbers).all():
            return numbers
    lacking = _NOUNS.get(name, f"numbers in the column {name!r}")
    raise IgplError(f"This data set's items have no {lacking}. Leave that filter out.", option)


class Boost(Rule):
    """An item with several boosted values gets the product of their factors."""

    name = "boost"

    def __init__(self, dataset: Dataset, boost: Mapping[str, Mapping[str, float]]) -> None:
        self.penalty = np.zeros(len(dataset.items))
        for name, factors in boost.items():
            having = column_of(dataset, name, "boost").having(list(factors))
            for items, factor in zip(having, factors.values(), strict=True):
                self.penalty[items] -= np.log(factor)


class AtMost(Rule):
    """An item counts against each of its values. One with no value in a column is not limited by it."""

    depth = 3

    def __init__(self, dataset: Dataset, at_most: Mapping[str, int]) -> None:
        self._limits = [(column_of(dataset, name, "at_most"), most) for name, most in at_most.items()]

    def mask(self, allowed: np.ndarray, draft: Draft) -> None:
        for (place, code), count in self._counts(draft.taken).items():
            column, most = self._limits[place]
            if count >= most:
                allowed[column.items_of(code)] = False

    def keep(self, items: np.ndarray, draft: Draft) -> np.ndarray:
        counts, kept = self._counts(draft.taken), []
        for position, item in enumerate(items.tolist()):
            values = self._values(item)
            if all(counts[value] < self._limits[value[0]][1] for value in values):
                counts.update(values)
                kept.append(position)
                if len(kept) == draft.wanted:
                    break
        return np.array(kept, np.int64)

    def _values(self, item: int) -> list[tuple[int, int]]:
        return [(place, code) for place, limit in enumerate(self._limits) for code in limit[0].codes_of(item)]

    def _counts(self, items: np.ndarray) -> Counter[tuple[int, int]]:
        return Counter(value for item in items.tolist() for value in self._values(item))

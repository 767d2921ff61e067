"""What a table's first rows say about its columns: how full each is, and which go together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import NO_VALUE, filled_cells
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.raw import HEAD_ROWS, RawTable, columns_of
from igpl_engine.reading.tables.guests import GUEST_IDS
from igpl_engine.reading.values import distinct_texts

_ROWS, _COLUMNS = 100_000, 300
ENOUGH_ROWS = 20
_SLIPS = 1 / 3  # such as the rows of a product that was renamed


class Sample:
    def __init__(self, table: RawTable, layout: Layout) -> None:
        self._table, self._layout = table, layout
        self.body = table.head[layout.start :]
        headings = layout.headings or [""] * len(layout.names)
        self.columns = [Column(self, at, name, headings[at]) for at, name in enumerate(layout.names)]

    @cached_property
    def batch(self) -> list[pa.Array]:
        table, positions = self._table, list(range(min(len(self.columns), _COLUMNS)))
        if len(table.head) < HEAD_ROWS:
            return columns_of(self.body, positions)
        batch = next(table.batches(self._layout, positions), columns_of([], positions))
        table.forget_overlong()
        return [column[:_ROWS] for column in batch]


@dataclass(eq=False)
class Column:
    """`cells` come from the table's head. The rest reads further, so a plain table is asked none of it."""

    sample: Sample
    at: int
    name: str
    heading: str

    @cached_property
    def cells(self) -> list[str]:
        return filled_cells(self.sample.body, self.at)

    @cached_property
    def coded(self) -> tuple[pa.Array, np.ndarray]:
        """The distinct texts, and each row's position among them, or -1 for no value, 0 or "guest"."""
        batch = self.sample.batch
        try:
            texts, codes = distinct_texts(batch[self.at])
        except (IgplError, IndexError):  # neither text nor numbers, or too far to the right
            texts, codes = distinct_texts(pa.repeat("", len(batch[0])))
        is_blank = pc.is_in(pc.utf8_lower(texts), pa.array([*NO_VALUE, *GUEST_IDS], texts.type)).to_numpy(
            False
        )
        return texts, np.where(is_blank[codes], -1, codes)

    @cached_property
    def filled(self) -> int:
        return int(np.count_nonzero(self.coded[1] >= 0))

    @cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(np.bincount(self.coded[1] + 1)[1:]))

    @cached_property
    def differs_on_every_row(self) -> bool:
        """A few rows may all differ by chance, unless they count up."""
        if len(set(self.cells)) < len(self.cells):
            return False
        return (self.counts_up or self.filled >= ENOUGH_ROWS) and self.distinct == self.filled

    @property
    def counts_up(self) -> bool:
        numbers = [int(cell) for cell in self.cells if cell.isdecimal() and len(cell) < 19]
        return len(numbers) > 3 and set(np.diff(numbers)) == {1}

    def differs_for_every(self, group: "Column") -> bool:
        return self.distinct == group.distinct >= ENOUGH_ROWS and self.goes_with(group)

    def numbers_the_rows_of(self, group: "Column") -> bool:
        """Whether a row's place in its group gives its value, as with the lines 10, 20 and 30 of an order."""
        codes, groups = self.coded[1], pd.Series(group.coded[1])
        places = groups.groupby(groups).cumcount()
        pairs = len(pd.unique(places * (len(codes) + 1) + codes))
        return group.distinct >= ENOUGH_ROWS and 1 < pairs == places.max() + 1

    def decides(self, other: "Column") -> bool:
        """Whether rows with the same value here have the same value there, but for slips."""
        repeats, changes = self._changes(other)
        return changes <= max(1, _SLIPS * repeats)

    def surely_decides(self, other: "Column") -> bool:
        """As a product does its shipping weight: on many rows, with no exception, and not trivially."""
        repeats, changes = self._changes(other)
        return repeats >= ENOUGH_ROWS and not changes and other.distinct > 1

    def goes_with(self, other: "Column") -> bool:
        return self.decides(other) and other.decides(self)

    def _changes(self, other: "Column") -> tuple[int, int]:
        """The rows that repeat a value here, and those of them that differ there from its first row."""
        (texts, keys), values = self.coded, other.coded[1]
        both = (keys >= 0) & (values >= 0)
        keys, values = keys[both], values[both]
        first = np.full(len(texts), -1)
        first[keys[::-1]] = values[::-1]
        return len(keys) - int((first >= 0).sum()), int((first[keys] != values).sum())

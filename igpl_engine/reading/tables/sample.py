"""What a table's first rows say about its columns: how full each is, and which go together."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import NO_VALUE, filled_cells
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.raw import HEAD_ROWS, RawTable, columns_of
from igpl_engine.reading.values import distinct_texts

_ROWS, _COLUMNS = 100_000, 300
_ENOUGH_ROWS = 20
_SLIPS = 1 / 3  # such as the rows of a product that was renamed


class Sample:
    """`cells` come from the table's head. The other questions read further, and only if they are asked."""

    def __init__(self, table: RawTable, layout: Layout) -> None:
        self._table, self._layout = table, layout
        self.body = table.head[layout.start :]
        self._coded: dict[int, tuple[pa.Array, np.ndarray]] = {}

    def cells(self, at: int) -> list[str]:
        return filled_cells(self.body, at)

    def texts(self, at: int) -> pa.Array:
        """The column's distinct texts."""
        return self._column(at)[0]

    def filled(self, at: int) -> int:
        return int(np.count_nonzero(self._column(at)[1] >= 0))

    def distinct(self, at: int) -> int:
        codes = self._column(at)[1]
        return int(np.count_nonzero(np.bincount(codes[codes >= 0])))

    def differs_on_every(self, at: int, group: int | None = None) -> bool:
        """Whether the column has a new value on every row or, given one, for each value of `group`."""
        most = self.filled(at) if group is None else self.distinct(group)
        cells = self.cells(at)
        counts_up = len(cells) > 3 and all(map(str.isdecimal, cells)) and _rises([int(c[:30]) for c in cells])
        return (most >= _ENOUGH_ROWS or counts_up) and self.distinct(at) == most

    def decides(self, key: int, value: int) -> bool:
        """Whether rows with the same `key` have the same `value`, but for slips."""
        repeats, changes = self._changes(key, value)
        return changes <= max(1, _SLIPS * repeats)

    def go_together(self, one: int, other: int) -> bool:
        return self.decides(one, other) and self.decides(other, one)

    def describes(self, value: int, key: int) -> bool:
        """Whether `value` is plainly a property of `key`, as a shipping weight is of a product."""
        repeats, changes = self._changes(key, value)
        return repeats >= _ENOUGH_ROWS and not changes and self.distinct(value) > 1

    def _changes(self, key: int, value: int) -> tuple[int, int]:
        """The rows that repeat a key, and those of them whose value is not the key's first."""
        (texts, keys), values = self._column(key), self._column(value)[1]
        both = (keys >= 0) & (values >= 0)
        keys, values = keys[both], values[both]
        first = np.full(len(texts), -1)
        first[keys[::-1]] = values[::-1]
        return len(keys) - int((first >= 0).sum()), int((first[keys] != values).sum())

    def _column(self, at: int) -> tuple[pa.Array, np.ndarray]:
        """The distinct texts, and each row's position among them, or -1 where it has no value."""
        if at not in self._coded:
            blank = pa.repeat("", len(self._batch[0]))
            try:
                texts, codes = distinct_texts(self._batch[at] if at < len(self._batch) else blank)
            except IgplError:  # neither text nor numbers
                texts, codes = distinct_texts(blank)
            is_blank = pc.is_in(pc.utf8_lower(texts), pa.array(NO_VALUE, texts.type)).to_numpy(False)
            self._coded[at] = texts, np.where(is_blank[codes], -1, codes)
        return self._coded[at]

    @cached_property
    def _batch(self) -> list[pa.Array]:
        table, positions = self._table, list(range(min(len(self._layout.names), _COLUMNS)))
        if len(table.head) < HEAD_ROWS:
            return columns_of(self.body, positions)
        batch = next(table.batches(self._layout, positions), columns_of([], positions))
        table.forget_overlong()
        return [column[:_ROWS] for column in batch]


def _rises(numbers: list[int]) -> bool:
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))

"""A table whose columns have no roles yet: first rows to look at, and batches of columns to read."""

from collections.abc import Iterator
from itertools import islice

import pandas as pd
import pyarrow as pa

from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import Rows
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.values import as_text

MAX_ROWS = 100_000_000
MAX_COLUMNS = 20_000
HEAD_ROWS = 200
BATCH_ROWS = 1 << 18

Batch = list[pa.Array]


class RawTable:
    """Rows held in memory. Its subclasses hold only the first rows, and read the rest when asked."""

    separator = ""

    def __init__(self, name: str, rows: Rows, has_header: bool | None = None) -> None:
        self.name, self.has_header = name, has_header  # None where the format does not say
        self._rows, self.head = rows, rows[:HEAD_ROWS]
        self.notes: tuple[str, ...] = ()
        self.sheet: str | None = None  # where the file holds several tables
        self.overlong = 0  # rows with more cells than the table has columns, which `batches` leaves out
        self.overlong_example = ""
        if not rows:
            raise IgplError(f"{name} is empty. Export it again.")
        if max(map(len, self.head)) > MAX_COLUMNS:
            raise IgplError(f"{name} has more than {MAX_COLUMNS:,} columns. Give one row for each rating.")

    def rows(self) -> Iterator[list[str]]:
        """Every row as stripped text, the header too, without blank rows. Rows may differ in length."""
        return iter(self._rows)

    def batches(self, layout: Layout, positions: list[int]) -> Iterator[Batch]:
        """These columns of the data rows, a bounded number of rows at a time."""
        rows = islice(self.rows(), layout.start, None)
        while some := list(islice(rows, BATCH_ROWS)):
            yield columns_of([row for row in some if self._fits(row, layout)], positions)

    def read_text(self, layout: Layout, positions: dict[str, int]) -> pd.DataFrame:
        """Whole columns as text, under new names."""
        schema = pa.schema(dict.fromkeys(positions, pa.large_string()))
        texts, rows = [], 0
        for batch in self.batches(layout, list(positions.values())):
            check_rows(self.name, rows := rows + len(batch[0]))
            texts.append(pa.record_batch([as_text(column) for column in batch], schema))
        return pa.Table.from_batches(texts, schema).to_pandas()

    def check_overlong(self, allowed: int) -> None:
        if self.overlong > allowed:
            raise IgplError(
                f"{self.name} has {self.overlong:,} row(s) with more cells than columns, such as "
                f"{self.overlong_example!r}. Put quotes around cells that hold the separator, "
                "decimal commas included."
            )

    def forget_overlong(self) -> None:
        """Before the rows are read again."""
        self.overlong = 0

    def _fits(self, row: list[str], layout: Layout) -> bool:
        if fits := not any(row[len(layout.names) :]):
            return fits
        self.overlong += 1
        self.overlong_example = self.overlong_example or " | ".join(row)[:80]
        return False


def columns_of(rows: Rows, positions: list[int]) -> Batch:
    return [pa.array([row[at] if at < len(row) else "" for row in rows], pa.string()) for at in positions]


def check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise IgplError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Use a sample of its users.")

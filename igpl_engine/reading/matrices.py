"""A matrix, with a row for each user and a column for each item or the reverse, as a row for each cell."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from igpl_engine.core.columns import ITEM, RATING, TIMESTAMP, TITLE, USER, WEIGHT
from igpl_engine.reading.cells import filled_cells, is_total, is_unrated, parse_number
from igpl_engine.reading.headings import names_role, plain_heading
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.raw import HEAD_ROWS, Batch, RawTable
from igpl_engine.reading.values import NumberColumn, as_text

_FEWEST_COLUMNS = 3
_LONG_TABLE_COLUMNS = 4  # user, item, rating and time
_CELLS_LOOKED_AT = 5_000


class MatrixTable(RawTable):
    """`empty` holds the values that stand for an empty cell."""

    def __init__(self, wide: RawTable, start: int, empty: set[float]) -> None:
        corner, *labels = header = wide.head[start - 1]
        self._wide, self._empty = wide, list(empty)
        self._layout = Layout(tuple(header), (), start, {})
        self._labelled = [at for at, label in enumerate(labels, 1) if label and not is_total(label)]
        heading = plain_heading(corner)
        by_item = heading != "name" and names_role(heading, ITEM, TITLE)
        self._roles = [ITEM, USER, RATING] if by_item else [USER, ITEM, RATING]
        cells = (
            [row[0], header[at], row[at]]
            for row in wide.head[start:]
            for at in self._labelled
            if at < len(row) and not is_unrated(row[at]) and parse_number(row[at]) not in empty
        )
        super().__init__(wide.name, [self._roles, *islice(cells, HEAD_ROWS)], has_header=True)
        blanks = " or ".join(["blank", *(f"{value:g}" for value in sorted(empty))])
        self.notes = (
            *wide.notes,
            f"Read as a matrix with a row for each {self._roles[0]} and a column for each {self._roles[1]}. "
            f"Each cell counts as a row, unless it is {blanks}.",
        )

    def batches(self, layout: Layout, positions: list[int]) -> Iterator[Batch]:
        labels = pa.array([self._layout.names[at] for at in self._labelled])
        for names, *columns in self._wide.batches(self._layout, [0, *self._labelled]):
            cells = pa.concat_arrays([as_text(column) for column in columns])
            numbers = NumberColumn().read(cells)
            filled = (~np.isnan(numbers) & ~np.isin(numbers, self._empty)).reshape(len(columns), len(names))
            filled[:, -1:] &= not any(map(is_total, as_text(names[-1:]).to_pylist()))
            rows, places = np.nonzero(filled.T)
            melted = [names.take(rows), labels.take(places), cells.take(places * len(names) + rows)]
            yield [melted[at] for at in positions]
        self.overlong, self.overlong_example = self._wide.overlong, self._wide.overlong_example


def as_matrix(table: RawTable, unrated: float | None, zero_is_rating: bool) -> RawTable:
    """The table cell by cell if it is a matrix, and otherwise as it is."""
    width = Counter(map(len, reversed(table.head))).most_common(1)[0][0]
    wide = (at for at, row in enumerate(table.head) if sum(map(bool, row[1:])) >= _FEWEST_COLUMNS)
    start = next(wide, len(table.head)) + 1
    if table.has_header is False or start >= len(table.head) or width > len(table.head[start - 1]):
        return table
    (corner, *labels), body = table.head[start - 1], table.head[start:]
    names, labels = filled_cells(body, 0), list(filter(None, labels))
    if len(set(names)) < len(body) or not _are_labels(corner, labels, names):
        return table
    cells = list(islice((cell for row in body for cell in row[1:]), _CELLS_LOOKED_AT))
    numbers = [parse_number(cell) for cell in cells if not is_unrated(cell)]
    known = np.array([number for number in numbers if number is not None])
    is_sparse = np.count_nonzero(known) < 0.7 * len(cells)
    if len(numbers) - len(known) > max(len(known) > 3, len(numbers) / 10) or not (
        is_sparse or (np.abs(known) <= 100).all()
    ):
        return table
    empty = set() if zero_is_rating or (known < 0).sum() > (known == -1).sum() else {0.0}
    return MatrixTable(table, start, empty if unrated is None else empty | {unrated})


def _are_labels(corner: str, labels: list[str], names: list[str]) -> bool:
    """Whether a first row names users or items, and is neither a long table's header nor its data."""
    roles = (USER, ITEM, RATING, TIMESTAMP, TITLE, WEIGHT)
    first = labels[:100]
    known = sum(names_role(plain_heading(label), *roles) for label in first)
    if len(set(labels)) < len(labels) or known > len(first) / 10:
        return False
    if not corner:
        return labels != [str(at) for at in range(min(len(labels), _LONG_TABLE_COLUMNS))]  # else pandas's own
    heading = plain_heading(corner)
    if heading == "id" or names_role(heading, USER, ITEM, TITLE):
        return True
    if parse_number(corner) is not None:
        return False
    return all(parse_number(label) is None for label in first) or all(map(str.isdigit, names))

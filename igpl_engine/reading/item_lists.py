"""A table with a list of items on each line, as a row for each item."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from igpl_engine.core.columns import ITEM, TITLE, USER
from igpl_engine.reading.cells import Rows, filled_cells
from igpl_engine.reading.headings import ORDER, lists_items
from igpl_engine.reading.layout import find_layout
from igpl_engine.reading.raw import HEAD_ROWS, RawTable

_LONG_TABLE_COLUMNS = 4  # user, item, rating and time
_NUMBERED = re.compile(r"[^\s.,]*\d[^\s.,]*")


class ListsTable(RawTable):
    """`split` turns a line into its other cells and its items. An item's place in its list is its order."""

    def __init__(
        self,
        lines: RawTable,
        start: int,
        names: list[str],
        split: Callable[[list[str]], tuple[list[str], list[str]]],
    ) -> None:
        self._lines, self._start, self._names, self._split = lines, start, names, split
        super().__init__(lines.name, list(islice(self.rows(), HEAD_ROWS)), has_header=True)
        self.notes = (*lines.notes, "Each line holds a list of items, and each of those counts as a row.")

    def rows(self) -> Iterator[list[str]]:
        yield [*self._names, ITEM, ORDER]
        for line in islice(self._lines.rows(), self._start, None):
            others, items = self._split(line)
            yield from ([*others, item, str(place)] for place, item in enumerate(filter(None, items), 1))


def as_item_lists(table: RawTable) -> RawTable:
    """The table item by item if it holds lists, in one cell or along its lines, and otherwise as it is."""
    layout = find_layout(table.head, (USER, ITEM, TITLE), None, table.has_header)
    body = table.head[layout.start :]
    start = layout.start if layout.roles else 0  # a short first line is no title, and one of words no header
    may_be_lines = table.has_header is not True and (not start or len(layout.names) == 2)
    if may_be_lines and _are_lines_of_items(table.head[start:], table.separator):
        return ListsTable(table, start, [USER], lambda line: ([line[0].removesuffix(":")], line[1:]))
    listed = [at for at, name in enumerate(layout.names) if lists_items(name)]
    if not layout.has_header and len(layout.names) == 2 and _has_a_line_each(body):
        listed = [1]
    if ITEM in layout.roles and layout.roles[ITEM] not in listed:
        return table
    for at in listed:
        if separator := _separator_in(filled_cells(body, at), is_named=layout.has_header):
            return _split_at(
                table, layout.start, list(layout.names) if layout.has_header else [USER, ""], at, separator
            )
    return table


def _split_at(table: RawTable, start: int, names: list[str], at: int, separator: str) -> RawTable:
    def split(line: list[str]) -> tuple[list[str], list[str]]:
        cells = (line + [""] * len(names))[: len(names)]
        listed = cells.pop(at)
        marks = " '\"" if listed.startswith("[") else " "
        listed = listed[1:-1] if listed.startswith("[") and listed.endswith("]") else listed
        return cells, [item.strip(marks) for item in listed.split(separator)]

    return ListsTable(table, start, names[:at] + names[at + 1 :], split)


def _has_a_line_each(body: Rows) -> bool:
    return len({row[0] for row in body}) == len(body) > 1


def _are_lines_of_items(body: Rows, separator: str) -> bool:
    """Lines of uneven length that each start with another id. Words with no digit in them are prose."""
    lengths = {sum(map(bool, row)) for row in body}
    is_uneven = len(lengths) > 2 or (len(lengths) == 2 and max(lengths) > _LONG_TABLE_COLUMNS)
    has_no_gaps = all(all(row[: sum(map(bool, row))]) for row in body)
    if not (is_uneven and has_no_gaps and _has_a_line_each(body)):
        return False
    cells = [cell for row in body for cell in row[1:] if cell]
    numbered = sum(bool(_NUMBERED.fullmatch(cell)) for cell in cells)
    return numbered == len(cells) or (
        separator != " " and not any(re.fullmatch(r"[-\d.,:/ ]+", cell) for cell in cells)
    )


def _separator_in(cells: list[str], is_named: bool) -> str | None:
    """What parts the items in these cells. Titles hold spaces and commas too, so those need more proof."""
    for separator in "|;, ":
        parts = [part.strip(" '\"[]") for cell in cells for part in cell.split(separator)]
        is_bracketed = separator == "," and all(cell.startswith("[") for cell in cells)
        is_sure = is_bracketed or (is_named and separator != " ") or all(map(_NUMBERED.fullmatch, parts))
        if (
            is_sure
            and len(parts) >= (1.5 if separator in ", " and not is_bracketed else 1) * len(cells)
            and len(parts) > len(cells)
        ):
            return separator
    return None

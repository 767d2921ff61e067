"""A table with a list of items on each line, as a row for each item."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from string import digits

from igpl_engine.core.columns import ITEM, TITLE, USER
from igpl_engine.reading.cells import Rows, filled_cells
from igpl_engine.reading.headings import ORDER, lists_items
from igpl_engine.reading.layout import find_layout
from igpl_engine.reading.raw import HEAD_ROWS, RawTable

_LONG_TABLE_COLUMNS = 4  # user, item, rating and time
_NUMBERED = re.compile(r"[^\s.,]*\d[^\s.,]*")


Split = Callable[[int, list[str]], tuple[list[str], list[str]]]


class ListsTable(RawTable):
    """`split` turns a numbered line into its other cells and its items. An item's place is its order."""

    def __init__(self, lines: RawTable, start: int, names: list[str], split: Split) -> None:
        self._lines, self._start, self._names, self._split = lines, start, names, split
        super().__init__(lines.name, list(islice(self.rows(), HEAD_ROWS)), has_header=True)
        self.notes = (*lines.notes, "Each line holds a list of items, and each of those counts as a row.")

    def rows(self) -> Iterator[list[str]]:
        yield [*self._names, ITEM, ORDER]
        for number, line in enumerate(islice(self._lines.rows(), self._start, None), 1):
            others, items = self._split(number, line)
            yield from ([*others, item, str(place)] for place, item in enumerate(filter(None, items), 1))


def as_item_lists(table: RawTable) -> RawTable:
    """The table item by item if it holds lists, in one cell or along its lines, and otherwise as it is."""
    layout = find_layout(table.head, (USER, ITEM, TITLE), None, table.has_header)
    body = table.head[layout.start :]
    start = layout.start if layout.roles else 0  # a short first line is no title, and one of words no header
    lines = [row[: sum(map(bool, row))] for row in table.head[start:]]
    if (
        table.has_header is not True
        and (not start or len({heading.rstrip(digits) for heading in layout.headings[1:]}) == 1)
        and _are_lists(lines, table.separator)
    ):
        firsts, later = [line[0] for line in lines], {cell for line in lines for cell in line[1:]}
        if 2 * sum(first in later and not first.isdigit() for first in firsts) > len(firsts):
            return ListsTable(table, start, [USER], lambda number, line: ([f"line {number}"], line))
        if _has_a_line_each(lines):
            return ListsTable(table, start, [USER], lambda _, line: ([line[0].removesuffix(":")], line[1:]))
    listed = [at for at, name in enumerate(layout.names) if lists_items(name)]
    is_named = bool(listed)
    if not listed and len(layout.names) == 2 and _has_a_line_each(body):
        listed = [1]
    if ITEM in layout.roles and layout.roles[ITEM] not in listed:
        return table
    for at in listed:
        if separator := _separator_in(filled_cells(body, at), is_named):
            names = list(layout.names) if layout.has_header else [USER, ""]
            return _split_at(table, layout.start, names, at, separator)
    return table


def _split_at(table: RawTable, start: int, names: list[str], at: int, separator: str) -> RawTable:
    def split(_: int, line: list[str]) -> tuple[list[str], list[str]]:
        cells = (line + [""] * len(names))[: len(names)]
        listed = cells.pop(at)
        marks = " '\"" if listed.startswith("[") else " "
        listed = listed[1:-1] if listed.startswith("[") and listed.endswith("]") else listed
        return cells, [item.strip(marks) for item in listed.split(separator)]

    return ListsTable(table, start, names[:at] + names[at + 1 :], split)


def _has_a_line_each(body: Rows) -> bool:
    return len({row[0] for row in body}) == len(body) > 1


def _are_lists(lines: Rows, separator: str) -> bool:
    """Lines of ids or of names, which differ in length or else draw on one set of items in every place."""
    if len(lines) < 2 or not all(map(all, lines)):
        return False
    cells, lengths = [cell for line in lines for cell in line[1:]], set(map(len, lines))
    are_names = separator != " " and not any(re.fullmatch(r"[-\d.,:/ ]+", cell) for cell in cells)
    if not (are_names or all(map(_NUMBERED.fullmatch, cells))):
        return False
    if len(lengths) > 1:
        return len(lengths) > 2 or max(lengths) > _LONG_TABLE_COLUMNS
    if max(lengths) <= _LONG_TABLE_COLUMNS or any(len(set(line[1:])) < 0.8 * len(line[1:]) for line in lines):
        return False  # a matrix repeats its few values along each line
    places = [set(place) for place in list(zip(*lines, strict=True))[1:]]
    counts = Counter(cell for place in places for cell in place)
    return len(counts) > 2 * len(places) and all(any(counts[cell] > 1 for cell in place) for place in places)


def _separator_in(cells: list[str], is_named: bool) -> str | None:
    """What parts the items in these cells. Titles hold spaces and commas too, so those must come back."""
    for separator in "|;, ":
        parts = [part.strip(" '\"[]") for cell in cells for part in cell.split(separator)]
        is_bracketed = separator == "," and all(cell.startswith("[") for cell in cells)
        is_sure = is_bracketed or (is_named and separator != " ") or all(map(_NUMBERED.fullmatch, parts))
        if (
            (is_sure or (separator != " " and 2 * len(set(parts)) < len(parts) and len(set(cells)) > 3))
            and len(parts) >= (1.5 if separator in ", " and not is_bracketed else 1) * len(cells)
            and len(parts) > len(cells)
        ):
            return separator
    return None

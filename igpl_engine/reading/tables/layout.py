"""A table's layout, from the user's choices and an earlier file's, and the checks that it must pass."""

import re
from collections import Counter
from dataclasses import replace

from igpl_engine.core.columns import BASKET, GENRES, RATING, TITLE, USER, WEIGHT, YEAR
from igpl_engine.core.questions import Question
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import Rows, filled_cells, parse_number
from igpl_engine.reading.headings import EVENT
from igpl_engine.reading.layout import Layout, find_layout
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.tables.columns import VISITOR
from igpl_engine.reading.tables.memory import Record, columns_as_before
from igpl_engine.reading.tables.options import IDS, NO_COLUMN, ROLES, Column, TableOptions, skipped_positions
from igpl_engine.reading.tables.roles import WIDEST_WITHOUT_HEADER, are_small, find_roles, may_be_ratings
from igpl_engine.reading.tables.sample import Sample

DETAILS = (TITLE, YEAR, GENRES)


def plain_layout(table: RawTable, chosen: dict[str, Column] | None = None) -> Layout:
    """What the header and the user's choices say, with nothing assumed."""
    return find_layout(table.head, (*ROLES, *DETAILS), chosen, table.has_header)


def table_layout(table: RawTable, options: TableOptions, earlier: Record | None = None) -> Layout:
    """Roles come from the user, then from the record of an earlier file, then from the table itself."""
    chosen = options.chosen_columns()
    if earlier and options.columns is None:
        chosen = columns_as_before(plain_layout(table, chosen), chosen, earlier, (*ROLES, VISITOR)) | chosen
    layout, skipped = plain_layout(table, chosen), skipped_positions(options.columns)
    if table.separator == "," and _ends_in_decimals(layout, table.head[layout.start :]) and 3 not in skipped:
        layout = replace(layout, names=layout.names[:3])  # so that the fourth cell is refused, not ignored
    layout = find_roles(table, layout, set(chosen), skipped, is_whole=earlier is None)
    if earlier and RATING not in earlier.get("columns", [RATING]) and RATING in layout.assumed:
        return layout.with_role_as(RATING, WEIGHT)
    return layout


def check_layout(table: RawTable, layout: Layout, options: TableOptions) -> None:
    """Refuse a table with no ids, and ask about a column of numbers that may be its ratings."""
    body, skipped = table.head[layout.start :], skipped_positions(options.columns)
    if _is_bare_matrix(layout, body):
        raise IgplError(
            f"{table.name} has {len(layout.names):,} columns and no header. Give one row for each rating or "
            "event, and say which column is which. If it is a matrix, put the items' ids in a first row "
            "and the users' in a first column.",
            "columns",
        )
    uneven = len(body) - max(Counter(map(len, body)).values(), default=0)
    if table.separator == " " and not layout.has_header and uneven > max(1, len(body) / 5):
        raise IgplError(
            f"{table.name} does not look like a table, as its lines differ in their number of words. Give "
            "one row for each rating or event, with commas or tabs between its cells."
        )
    layout.require(IDS, table.name)
    if not layout.has_header or {RATING, WEIGHT, EVENT} & {*layout.roles, *options.chosen_columns()}:
        return
    free = [one for one in Sample(table, layout).columns if one.at not in {*layout.roles.values(), *skipped}]
    numeric = [column for column in free if may_be_ratings(column, has_header=True)]
    for column in numeric:
        if len(numeric) == 1 or (BASKET not in layout.roles and are_small(column.cells)):
            raise Question(
                f"The column {column.name} holds numbers. Name it as the rating, or as the weight if "
                'they are counts. To leave it out, give "-" as the rating column.',
                RATING,
                {
                    "They are ratings": {RATING: column.at + 1},
                    "They are counts": {WEIGHT: column.at + 1},
                    "Leave them out": {RATING: NO_COLUMN},
                },
            )


def _is_bare_matrix(layout: Layout, body: Rows) -> bool:
    """Whether a table with no header has too many columns, or several of which all could be ratings."""
    if layout.has_header or (USER in layout.roles and USER not in layout.assumed):
        return False
    numbers = (parse_number(cell) for row in body for cell in row if cell)
    is_small = len(body) > 2 and all(number is not None and abs(number) <= 10 for number in numbers)
    filled = sum(bool(filled_cells(body, at)) for at in range(len(layout.names)))
    return filled > (3 if is_small else WIDEST_WITHOUT_HEADER) and (is_small or USER not in layout.roles)


def _ends_in_decimals(layout: Layout, body: Rows) -> bool:
    """Whether rows with no header are all like `ann,7,4,5`, which has a decimal comma."""
    if layout.has_header or len(layout.names) != 4 or 3 in layout.roles.values():
        return False
    return all(re.fullmatch(r"\d\d?,(0|[27]?5)", ",".join(row[2:])) for row in body)

"""The roles of a table's columns, where its header leaves them open, and the record of how it was read."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import Any

from igpl_engine.core.columns import BASKET, GENRES, ITEM, RATING, TIMESTAMP, TITLE, USER, WEIGHT, YEAR
from igpl_engine.core.questions import Question
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import Rows, are_flags, filled_cells, mostly_ratings, parse_number
from igpl_engine.reading.headings import EVENT, NEVER_A_RATING, ORDER
from igpl_engine.reading.layout import Layout, find_layout
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.tables.columns import TIME_OF_DAY
from igpl_engine.reading.tables.event_kinds import are_event_kinds
from igpl_engine.reading.tables.options import NO_COLUMN, ROLES, Column, TableOptions, skipped_positions
from igpl_engine.reading.values import CLOCK, are_dates, are_times

IDS = (USER, ITEM)
DETAILS = (TITLE, YEAR, GENRES)
_WIDEST_WITHOUT_HEADER = 8
_OTHER_DATES = re.compile("birth|dob|releas|publi|sign|regist|join|since|expir|deliver|ship")
_OPINIONS = re.compile("like|recommend|thumb|label|vote")

Record = dict[str, Any]


def plain_layout(table: RawTable, chosen: dict[str, Column] | None = None) -> Layout:
    """What the header and the user's choices say, with nothing assumed."""
    return find_layout(table.head, (*ROLES, *DETAILS), chosen, table.has_header)


def table_layout(table: RawTable, options: TableOptions, earlier: Record | None = None) -> Layout:
    """Roles come from the user, then the record of an earlier file, then the header, then the cells."""
    chosen = options.chosen_columns()
    if earlier and options.columns is None:
        chosen = _as_before(plain_layout(table, chosen), chosen, earlier) | chosen
    layout = plain_layout(table, chosen)
    layout.refuse_rivals(*IDS, RATING)
    body, skipped = table.head[layout.start :], skipped_positions(options.columns)
    if table.separator == "," and _ends_in_decimals(layout, body) and 3 not in skipped:
        layout = replace(layout, names=layout.names[:3])  # so that the fourth cell is refused, not ignored
    roles = {
        role: at
        for role, at in layout.roles.items()
        if role in chosen or (at not in skipped and _is_credible(role, layout, body))
    }
    if ITEM not in roles and TITLE in roles and TITLE not in chosen:
        roles[ITEM] = roles.pop(TITLE)
    if TITLE in roles and TITLE not in chosen and ITEM in roles and _changes(body, roles[ITEM], roles[TITLE]):
        del roles[TITLE]
    if (
        BASKET in roles
        and BASKET not in chosen
        and USER in roles
        and _is_shared(body, roles[BASKET], roles[USER])
    ):
        at = roles.pop(BASKET)  # many customers have an order number 1, so it counts each one's orders
        if ORDER not in chosen and mostly_ratings(filled_cells(body, at)):
            roles.setdefault(ORDER, at)
    layout = replace(layout, roles=roles)
    free = [at for at in layout.free() if at not in skipped and _holds_data(layout, body, at)]
    assumed = _by_content(layout, body, free, chosen)
    if earlier and RATING not in earlier.get("columns", [RATING]) and RATING in assumed:
        assumed[WEIGHT] = assumed.pop(RATING)
    roles = roles | assumed
    if TIMESTAMP in roles and ORDER in roles:
        del roles[TIMESTAMP if ORDER in chosen and TIMESTAMP not in chosen else ORDER]
    clocks = [at for at in free if at not in roles.values() and _are_clocks(filled_cells(body, at))]
    if TIMESTAMP in roles and len(clocks) == 1:
        roles[TIME_OF_DAY] = clocks[0]
    return replace(layout, roles=roles, assumed=tuple(role for role in assumed if role in roles))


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
    if table.separator == " " and USER in layout.assumed and uneven > max(1, len(body) / 5):
        raise IgplError(
            f"{table.name} does not look like a table, as its lines differ in their number of words. Give "
            "one row for each rating or event, with commas or tabs between its cells."
        )
    layout.require(IDS, table.name)
    if not layout.has_header or {RATING, WEIGHT, EVENT} & {*layout.roles, *options.chosen_columns()}:
        return
    numeric = [at for at in layout.free() if at not in skipped and _may_be_ratings(layout, body, at)]
    for at in numeric:
        if len(numeric) == 1 or all(abs(parse_number(cell) or 0) <= 10 for cell in filled_cells(body, at)):
            raise Question(
                f"The column {layout.names[at]} holds numbers. Name it as the rating, or as the weight if "
                'they are counts. To leave it out, give "-" as the rating column.',
                RATING,
                {
                    "They are ratings": {RATING: at + 1},
                    "They are counts": {WEIGHT: at + 1},
                    "Leave them out": {RATING: NO_COLUMN},
                },
            )


def record_of(layout: Layout) -> Record:
    """The part of `Dataset.reading` that says where the columns were."""
    columns = {role: at + 1 for role, at in layout.roles.items() if role in ROLES}
    return {"header": list(layout.headings), "width": len(layout.names), "columns": columns}


def _as_before(layout: Layout, chosen: dict[str, Column], earlier: Record) -> dict[str, Column]:
    """An earlier file's roles, if this one has its headings or, with no header, its width."""
    header, columns = earlier.get("header", []), earlier.get("columns", {})
    if list(layout.headings) == header and len(layout.names) == earlier.get("width"):
        found: dict[str, Column] = {role: columns.get(role) for role in ROLES}
    elif header and all(header[columns[role] - 1] in layout.headings for role in IDS):
        headings = {role: header[position - 1] for role, position in columns.items()}
        found = {role: layout.headings.index(h) + 1 for role, h in headings.items() if h in layout.headings}
    else:
        return {}
    taken = {at + 1 for role, at in layout.roles.items() if role in chosen}
    return {role: position for role, position in found.items() if position not in taken}


def _is_credible(role: str, layout: Layout, body: Rows) -> bool:
    heading = layout.headings[layout.roles[role]]
    if role == TIMESTAMP:
        cells = filled_cells(body, layout.roles[role])
        return not (cells and _are_clocks(cells))
    if role == EVENT:
        is_plain = RATING not in layout.roles and heading not in ("type", "kind")
        return is_plain or are_event_kinds(filled_cells(body, layout.roles[role]))
    return role != TITLE or USER in layout.roles or heading != "name"  # which is then the user's


def _changes(body: Rows, item: int, title: int) -> bool:
    """A title column names the items only if an item keeps its title. A review's headline does not."""
    pairs = [(row[item], row[title]) for row in body if max(item, title) < len(row) and row[title]]
    items = len(dict(pairs))
    return len(set(pairs)) - items > max(1, (len(pairs) - items) / 2)


def _is_shared(body: Rows, basket: int, user: int) -> bool:
    pairs = {(row[basket], row[user]) for row in body if max(basket, user) < len(row) and row[basket]}
    return len(pairs) > 1.2 * len(dict(pairs))


def _holds_data(layout: Layout, body: Rows, at: int) -> bool:
    is_index = at == 0 and layout.has_header and layout.headings[0] in ("", "unnamed0", "index", "id")
    return bool(filled_cells(body, at)) and not (is_index and _counts_up(filled_cells(body, 0)))


def _by_content(layout: Layout, body: Rows, free: list[int], chosen: dict[str, Column]) -> dict[str, int]:
    """Ids come first and then the rating. Times and kinds of event are known by their cells."""
    missing = [role for role in IDS if role not in layout.roles]
    is_open = {*ROLES} - {*layout.roles, *chosen}
    found = {}
    for role, fits in ((TIMESTAMP, are_times), (EVENT, are_event_kinds)):
        fitting = [at for at in free[len(missing) :] if fits(filled_cells(body, at))]
        free = [at for at in free if at not in fitting]
        if role == TIMESTAMP and layout.has_header and not missing:  # a long number may be anything then
            dated = [at for at in fitting if are_dates(filled_cells(body, at))]
            fitting = [at for at in dated if not _OTHER_DATES.search(layout.headings[at])]
        if fitting and role in is_open:
            found[role] = fitting[0]
    wants_rating = RATING in is_open and not {WEIGHT, EVENT} & {*layout.roles, *found}
    most = len(missing) + wants_rating if layout.has_header else _WIDEST_WITHOUT_HEADER
    if not len(missing) <= len(free) <= most or (layout.has_header and not missing):
        return {} if missing else found
    found |= dict(zip(missing, free, strict=False))
    numeric = [at for at in free[len(missing) :] if _may_be_ratings(layout, body, at)]
    if numeric and wants_rating:
        user = (layout.roles | found)[USER]
        found[ORDER if _is_order(body, user, numeric[0]) and ORDER in is_open else RATING] = numeric[0]
    return found


def _may_be_ratings(layout: Layout, body: Rows, at: int) -> bool:
    cells = filled_cells(body, at)
    if layout.has_header and are_flags(cells):
        return bool(_OPINIONS.search(layout.headings[at]))
    is_other = (
        layout.has_header and NEVER_A_RATING.search(layout.headings[at]) and (at == 0 or layout.headings[at])
    )
    return not is_other and mostly_ratings(cells) and not are_times(cells)


def _are_clocks(cells: list[str]) -> bool:
    return all(re.match(CLOCK, cell.lower()) for cell in cells)


def _is_bare_matrix(layout: Layout, body: Rows) -> bool:
    """Whether a table with no header has too many columns, or several of which all could be ratings."""
    if layout.has_header or (USER in layout.roles and USER not in layout.assumed):
        return False
    numbers = (parse_number(cell) for row in body for cell in row if cell)
    is_small = len(body) > 2 and all(number is not None and abs(number) <= 10 for number in numbers)
    filled = sum(bool(filled_cells(body, at)) for at in range(len(layout.names)))
    return filled > (3 if is_small else _WIDEST_WITHOUT_HEADER) and (is_small or USER not in layout.roles)


def _counts_up(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and all(map(str.isdigit, cells))


def _is_order(body: Rows, user: int, at: int) -> bool:
    """Whether the numbers go up by one within each user's rows, further than any stars do."""
    rows = [(row[user], parse_number(row[at]) or 0) for row in body if max(user, at) < len(row)]
    steps = [later[1] - row[1] for row, later in pairwise(rows) if row[0] == later[0]]
    return len(steps) >= 20 and set(steps) == {1} and max(number for _, number in rows) > 10


def _ends_in_decimals(layout: Layout, body: Rows) -> bool:
    """Whether rows with no header are all like `ann,7,4,5`, which has a decimal comma."""
    if layout.has_header or len(layout.names) != 4 or 3 in layout.roles.values():
        return False
    return all(re.fullmatch(r"\d\d?,(0|[27]?5)", ",".join(row[2:])) for row in body)

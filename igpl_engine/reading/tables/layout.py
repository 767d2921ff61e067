"""The role of each column of a table. A heading suggests a role, and the cells decide."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from igpl_engine.core.columns import BASKET, GENRES, ITEM, RATING, TIMESTAMP, TITLE, USER, WEIGHT, YEAR
from igpl_engine.core.dataset import DAY, NO_TIME
from igpl_engine.core.questions import Question
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import Rows, are_flags, filled_cells, mostly_ratings, parse_number
from igpl_engine.reading.headings import EVENT, HINT, NEVER_A_RATING, ORDER, is_key
from igpl_engine.reading.layout import Layout, find_layout
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.tables.columns import TIME_OF_DAY, VISITOR
from igpl_engine.reading.tables.event_kinds import are_event_kinds
from igpl_engine.reading.tables.memory import Record, columns_as_before
from igpl_engine.reading.tables.options import IDS, NO_COLUMN, ROLES, Column, TableOptions, skipped_positions
from igpl_engine.reading.tables.sample import Sample
from igpl_engine.reading.values import CLOCK, TimeColumn, are_dates, are_times

DETAILS = (TITLE, YEAR, GENRES)
_WIDEST_WITHOUT_HEADER = 8
_OTHER_DATES = re.compile("birth|dob|releas|publi|sign|regist|join|since|expir|deliver|ship|first")
_OPINIONS = re.compile("like|recommend|thumb|label|vote")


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
    layout = _Roles(table, layout, chosen, skipped).found()
    if earlier and RATING not in earlier.get("columns", [RATING]) and RATING in layout.assumed:
        return layout.with_role_as(RATING, WEIGHT)
    return layout


class _Roles:
    """Gives each role the first of its suggested columns whose cells fit it."""

    def __init__(self, table: RawTable, layout: Layout, chosen: dict[str, Column], skipped: set[int]) -> None:
        self.layout, self.chosen, self.skipped = layout, chosen, skipped
        self.sample = Sample(table, layout)
        self.roles = {role: at for role, at in layout.roles.items() if role in chosen}
        self.rivals: dict[str, list[int]] = {}
        self.assumed: list[str] = []

    def found(self) -> Layout:
        cells, roles = self.sample.cells, self.roles
        self._give(
            BASKET, sorted(self._suggested(BASKET), key=self.sample.differs_on_every), self.sample.filled
        )
        self._give_user()
        self._give_item()
        self._give_rating()
        self._give(TIMESTAMP, self._best_times(self._suggested(TIMESTAMP)))
        self._give(EVENT, self._suggested(EVENT), self._holds_events)
        self._give_weight()
        self._give(ORDER, self._suggested(ORDER), lambda at: mostly_ratings(cells(at)))
        for role in YEAR, GENRES:
            self._give(role, self._suggested(role), lambda at: self._rank(role, at) < HINT)  # noqa: B023
        self._assume_ids()
        if roles.keys() >= {*IDS}:
            self._check_basket()
            self._give(TITLE, self._suggested(TITLE), self._names_the_item)
            self._assume_others()
        if TIMESTAMP in roles and ORDER in roles:
            del roles[TIMESTAMP if ORDER in self.chosen and TIMESTAMP not in self.chosen else ORDER]
        if TIMESTAMP in roles and len(clocks := [at for at in self._free() if _are_clocks(cells(at))]) == 1:
            roles[TIME_OF_DAY] = clocks[0]
        assumed = tuple(role for role in self.assumed if role in roles)
        return replace(self.layout, roles=roles, rivals=self.rivals, assumed=assumed)

    def _give(self, role: str, columns: Iterable[int], fits: Callable[[int], object] | None = None) -> bool:
        if role in self.roles or role in self.chosen:
            return False
        if (at := next((at for at in columns if fits is None or fits(at)), None)) is not None:
            self.roles[role] = at
        return at is not None

    def _assume(self, role: str, columns: Iterable[int], fits: Callable[[int], object] | None = None) -> None:
        if self._give(role, columns, fits):
            self.assumed.append(role)

    def _suggested(self, role: str) -> list[int]:
        taken = {*self.roles.values(), *self.skipped}
        return [at for at in self.layout.suggested(role) if at not in taken]

    def _rank(self, role: str, at: int) -> float:
        return self.layout.suggested(role)[at]

    def _free(self) -> list[int]:
        """The columns with no role that hold something, other than pandas's index."""
        taken, cells = {*self.roles.values(), *self.skipped}, self.sample.cells
        if self.layout.headings[:1] in (("",), ("unnamed0",), ("index",), ("id",)):
            taken |= {0} if len(set(cells(0))) == len(cells(0)) and all(map(str.isdigit, cells(0))) else set()
        return [at for at in range(len(self.layout.names)) if at not in taken and cells(at)]

    def _give_user(self) -> None:
        sample, columns = self.sample, self._suggested(USER)
        if USER in self.chosen or len(columns) < 2:
            self._give(USER, columns)
            return
        columns.sort(
            key=lambda at: (self._rank(USER, at), -sample.distinct(at) * (self._rank(USER, at) >= HINT))
        )
        named = next((at for at in columns if sample.filled(at)), columns[0])
        # A column that many users share, such as their group's id, cannot stand for one of them.
        columns = [
            at
            for at in columns
            if self._rank(USER, at) < HINT or sample.decides(at, named) or self._is_serial(named)
        ]
        best = self._choose_id(USER, columns, fullest=max(map(sample.filled, columns)))
        self._give(
            VISITOR,
            columns,
            lambda at: at != best and sample.filled(at) >= sample.filled(best) and sample.decides(at, best),
        )

    def _give_item(self) -> None:
        if ITEM in self.chosen:
            return
        sample, keys = self.sample, self._suggested(ITEM)
        titles = [at for at in self._suggested(TITLE) if at not in keys and self._rank(TITLE, at) < HINT]
        if USER not in self.roles:  # a bare "name" is then the user's
            titles = [at for at in titles if self.layout.headings[at] != "name"]
        if len(keys) + len(titles) < 2:
            self._give(ITEM, keys + titles)
            return
        titles = [
            at for at in titles if USER not in self.roles or not sample.describes(self.roles[USER], at)
        ] or titles * (not keys)
        self._choose_id(ITEM, keys + titles, fullest=max(map(sample.filled, keys), default=0))

    def _choose_id(self, role: str, columns: list[int], fullest: int) -> int:
        """The first that holds no times, is not mostly blank, and does not just number the rows or orders."""
        sample, ranks = self.sample, self.layout.suggested(role)
        usable = [at for at in columns if 2 * sample.filled(at) > fullest and not are_dates(sample.cells(at))]
        best, *others = [at for at in usable if not self._is_serial(at)] or usable or columns
        self.roles[role], self.rivals[role] = best, others
        equals = [at for at in others if ranks.get(at, -1) == ranks.get(best, HINT) < HINT]
        if equals := [at for at in equals if not sample.go_together(best, at)]:
            raise self.layout.question(role, [best, *equals])
        return best

    def _is_serial(self, at: int) -> bool:
        sample, basket = self.sample, self.roles.get(BASKET)
        return sample.differs_on_every(at) or (
            basket is not None and sample.differs_on_every(at, basket) and sample.go_together(at, basket)
        )

    def _give_rating(self) -> None:
        columns = [
            at for at in self._suggested(RATING) if self.layout.cells_agree(RATING, at, self.sample.cells(at))
        ]
        if self._give(RATING, columns):
            equals = [at for at in columns if self._rank(RATING, at) == self._rank(RATING, columns[0])]
            if len(equals) > 1:
                raise self.layout.question(RATING, equals)

    def _best_times(self, columns: list[int]) -> list[int]:
        """The fullest first, or a column that has the same days with their hours."""
        cells, layout = self.sample.cells, self.layout
        named = layout.suggested(TIMESTAMP)
        columns = [
            at
            for at in columns
            if not _are_clocks(cells(at))
            and (
                named.get(at, HINT) < HINT
                or (
                    are_times(cells(at))
                    and not (layout.has_header and _OTHER_DATES.search(layout.headings[at]))
                )
            )
        ]
        if len(columns) < 2:
            return columns
        times = {at: _times(self.sample.body, at) for at in columns}
        fullest = max(len(cells(at)) for at in columns)
        best, *others = sorted(columns, key=lambda at: len(cells(at)) < 0.9 * fullest)
        is_known = times[best] != NO_TIME
        if not (times[best] % DAY).any():
            for at in others:
                if (times[at] % DAY).any() and (np.abs(times[at] - times[best] - DAY // 2) < 1.1 * DAY)[
                    is_known
                ].all():
                    return [at]
        return [best]

    def _holds_events(self, at: int) -> bool:
        is_plain = RATING not in self.roles and not re.search(
            "(^|\\.)(type|kind)$", self.layout.names[at].lower()
        )
        return is_plain or are_event_kinds(self.sample.cells(at))

    def _give_weight(self) -> None:
        sample, item = self.sample, self.roles.get(ITEM)
        columns = [
            at
            for at in self._suggested(WEIGHT)
            if mostly_ratings(sample.cells(at)) or are_flags(sample.cells(at))
        ]
        # Of qty_ordered and qty_refunded, the one with fewer zeros.
        columns.sort(
            key=lambda at: (self._rank(WEIGHT, at), -sum(map(bool, map(parse_number, sample.cells(at)))))
        )
        self._give(
            WEIGHT,
            columns,
            lambda at: not self._rank(WEIGHT, at) or item is None or not sample.describes(at, item),
        )

    def _assume_ids(self) -> None:
        """Ids that no heading names: by their places in a narrow table, and else any column of keys."""
        layout, sample = self.layout, self.sample
        if not (missing := [role for role in IDS if role not in self.roles]):
            return
        free = self._free()
        free = free[: len(missing)] + [at for at in free[len(missing) :] if not self._is_context(at)]
        likely = [at for at in free if _may_be_ids(sample.cells(at))]
        for at in free[: len(missing) + 1]:
            others = [other for other in likely if other != at]
            if len(others) >= len(missing) and len(free) > len(missing) and self._is_no_id(at):
                free, likely = [other for other in free if other != at], others
        wants_rating = not {RATING, WEIGHT, EVENT} & self.roles.keys() and RATING not in self.chosen
        if (
            len(missing)
            <= len(free)
            <= (len(missing) + wants_rating if layout.has_header else _WIDEST_WITHOUT_HEADER)
        ):
            for role, at in zip(missing, free, strict=False):
                self._assume(role, [at])
        elif layout.has_header and len(missing) == 1:
            keys = [at for at in free if is_key(layout.names[at]) and not sample.differs_on_every(at)]
            if missing == [USER] and BASKET in self.roles and BASKET not in self.chosen:
                keys.append(self.roles[BASKET])  # with no customers, each order stands alone
            if len(keys) > 1:
                raise layout.question(missing[0], keys)
            self._assume(missing[0], keys)
        if self.roles.get(USER) == self.roles.get(BASKET, -1):
            del self.roles[BASKET]
        if (
            USER not in self.roles
            and ITEM in self.roles
            and BASKET in self.roles
            and BASKET not in self.chosen
        ):
            self._assume(USER, [self.roles.pop(BASKET)])

    def _is_context(self, at: int) -> bool:
        """Long numbers may be ids as well as times, unless they all fall in this century or the last."""
        cells = self.sample.cells(at)
        is_time = are_dates(cells) or all(
            re.fullmatch(r"(9|1\d|20)\d{8}(\d{3}){0,3}(\.\d+)?", cell) for cell in cells
        )
        return is_time or are_event_kinds(cells)

    def _is_no_id(self, at: int) -> bool:
        is_fraction = any(re.fullmatch(r"-?\d{1,3}\.\d*[1-9]\d*", cell) for cell in self.sample.cells(at))
        if self._is_context(at) or is_fraction:
            return True
        return len(set(cells := self.sample.cells(at))) == len(cells) and self.sample.differs_on_every(at)

    def _check_basket(self) -> None:
        """An order has one customer. A number that many customers share counts each one's own orders."""
        sample, roles = self.sample, self.roles
        if BASKET in roles and BASKET not in self.chosen and not sample.decides(roles[BASKET], roles[USER]):
            self._give(ORDER, [roles.pop(BASKET)], lambda at: mostly_ratings(sample.cells(at)))
        if BASKET in roles:
            counters = [at for at in self._suggested(BASKET) if not sample.decides(at, roles[USER])]
            self._give(ORDER, counters, lambda at: mostly_ratings(sample.cells(at)))
        if self.layout.has_header and TIMESTAMP in roles and BASKET not in self.chosen:
            # Shopify calls an order's number its "Name", and has a "Receipt Number" for some orders.
            bare = [at for at in self._free() if self.layout.headings[at] in ("name", "id", "number", "no")]
            least = sample.filled(roles[BASKET]) if bare and BASKET in roles else 0
            if orders := [at for at in bare if sample.filled(at) > least and self._holds_orders(at)]:
                roles[BASKET] = orders[0]

    def _holds_orders(self, at: int) -> bool:
        sample, user = self.sample, self.roles[USER]
        is_between = sample.distinct(user) < sample.distinct(at) < sample.filled(at) >= sample.filled(user)
        return is_between and sample.decides(at, user) and sample.decides(at, self.roles[TIMESTAMP])

    def _names_the_item(self, at: int) -> bool:
        """An item keeps its name. A review's headline changes, and a customer's name goes with them."""
        sample, item = self.sample, self.roles[ITEM]
        is_fine = self.layout.suggested(TITLE).get(at, HINT) < HINT or sample.decides(at, item)
        is_text = not mostly_ratings(sample.cells(at)) or self.layout.suggested(TITLE).get(at, HINT) < HINT
        return (
            bool(sample.filled(at))
            and is_fine
            and is_text
            and sample.decides(item, at)
            and not sample.describes(self.roles[USER], at)
        )

    def _assume_others(self) -> None:
        """Times and kinds of event are known by their cells. With the ids assumed, so is the rating."""
        layout, sample, cells = self.layout, self.sample, self.sample.cells
        is_named = layout.has_header and not self.assumed  # a long number may then be anything
        dated = [at for at in self._free() if are_dates(cells(at)) or not is_named]
        self._assume(TIMESTAMP, self._best_times(dated))
        self._assume(
            EVENT,
            self._free(),
            lambda at: len(cells(at)) > 0.9 * len(sample.body) and are_event_kinds(cells(at)),
        )
        if is_named:
            return
        later = [
            at
            for at in self._free()
            if at > min(self.roles[ITEM], 2) or layout.has_header or not self.assumed
        ]
        later = [at for at in later if at > self.roles[ITEM] or ITEM not in self.assumed]
        numeric = [at for at in later if _may_be_ratings(layout, sample.body, at)]
        if numeric and not {RATING, WEIGHT, EVENT} & self.roles.keys():
            is_order = _is_order(sample.body, self.roles[USER], numeric[0]) and ORDER not in self.chosen
            self._assume(ORDER if is_order else RATING, numeric)
        if not layout.has_header:
            self._assume(
                TITLE,
                later,
                lambda at: at in self._free() and sample.distinct(at) > 1 and self._names_the_item(at),
            )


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
    numeric = [at for at in layout.free() if at not in skipped and _may_be_ratings(layout, body, at)]
    for at in numeric:
        is_small = BASKET not in layout.roles and not _has_large(filled_cells(body, at))
        if len(numeric) == 1 or is_small:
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


def _times(body: Rows, at: int) -> np.ndarray:
    try:
        return TimeColumn().read(pa.array([row[at] if at < len(row) else "" for row in body], pa.string()))
    except IgplError:
        return np.full(len(body), NO_TIME)


def _has_large(cells: list[str]) -> bool:
    return any(abs(parse_number(cell) or 0) > 10 for cell in cells)


def _may_be_ids(cells: list[str]) -> bool:
    """Whether the cells could not as well be ratings, or one value throughout."""
    return len(set(cells)) > 1 and (not mostly_ratings(cells) or _has_large(cells) or len(set(cells)) > 10)


def _may_be_ratings(layout: Layout, body: Rows, at: int) -> bool:
    cells = filled_cells(body, at)
    if layout.has_header and (is_key(layout.names[at]) or at in layout.suggested(ITEM)):
        return False
    if layout.has_header and are_flags(cells):
        return bool(_OPINIONS.search(layout.headings[at]))
    is_other = (
        layout.has_header and NEVER_A_RATING.search(layout.headings[at]) and (at == 0 or layout.headings[at])
    )
    return not is_other and mostly_ratings(cells) and not are_times(cells)


def _are_clocks(cells: list[str]) -> bool:
    return bool(cells) and all(re.match(CLOCK, cell.lower()) for cell in cells)


def _is_bare_matrix(layout: Layout, body: Rows) -> bool:
    """Whether a table with no header has too many columns, or several of which all could be ratings."""
    if layout.has_header or (USER in layout.roles and USER not in layout.assumed):
        return False
    numbers = (parse_number(cell) for row in body for cell in row if cell)
    is_small = len(body) > 2 and all(number is not None and abs(number) <= 10 for number in numbers)
    filled = sum(bool(filled_cells(body, at)) for at in range(len(layout.names)))
    return filled > (3 if is_small else _WIDEST_WITHOUT_HEADER) and (is_small or USER not in layout.roles)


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

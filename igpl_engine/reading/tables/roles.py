"""The role of each column of a table. A heading suggests a role, and the cells decide."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from igpl_engine.core.columns import BASKET, GENRES, ITEM, RATING, TIMESTAMP, TITLE, USER, WEIGHT, YEAR
from igpl_engine.core.dataset import DAY, NO_TIME
from igpl_engine.core.questions import Question
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import are_flags, mostly_ratings, parse_number
from igpl_engine.reading.headings import EVENT, HINT, NEVER_A_RATING, ORDER, is_key, suggestion
from igpl_engine.reading.layout import Layout, cells_agree
from igpl_engine.reading.raw import RawTable, columns_of
from igpl_engine.reading.tables.columns import TIME_OF_DAY, VISITOR
from igpl_engine.reading.tables.event_kinds import are_event_kinds
from igpl_engine.reading.tables.options import IDS
from igpl_engine.reading.tables.sample import ENOUGH_ROWS, Column, Sample
from igpl_engine.reading.values import CLOCK, TimeColumn, are_dates, are_times

WIDEST_WITHOUT_HEADER = 8
_OTHER_DATES = re.compile("birth|dob|releas|publi|sign|regist|join|since|expir|deliver|ship|first")
_OPINIONS = re.compile("like|recommend|thumb|label|vote")
_SINCE_1970 = re.compile(r"(9|1\d|20)\d{8}(\d{3}){0,3}(\.\d+)?")  # seconds or finer, from 1998 to 2036
_FRACTION = re.compile(r"-?\d{1,3}\.\d*[1-9]\d*")


def find_roles(
    table: RawTable, layout: Layout, settled: set[str], skipped: set[int], is_whole: bool
) -> Layout:
    """The layout with all its roles. Those that are `settled` stay as they are, with a column or none.

    Users and items come back in a whole table. In an addition, or among pairs to predict, they need not.
    """
    finder = _Finder(Sample(table, layout), layout, settled, skipped)
    found = finder.found()
    for role in IDS:
        if is_whole and (better := finder.better_id(role)):
            layout = replace(layout, roles=layout.roles | {role: better.at})
            return find_roles(table, layout, settled | {role}, skipped, is_whole)
    return found


def may_be_ratings(column: Column, has_header: bool) -> bool:
    if has_header and are_flags(column.cells):
        return bool(_OPINIONS.search(column.heading))
    is_other = NEVER_A_RATING.search(column.heading) and (column.at == 0 or column.heading)
    is_id = is_key(column.name) or any(suggestion(column.name, role) is not None for role in IDS)
    if has_header and (is_other or is_id):
        return False
    return mostly_ratings(column.cells) and not are_times(column.cells)


def are_small(cells: list[str]) -> bool:
    return all(abs(parse_number(cell) or 0) <= 10 for cell in cells)


class _Finder:
    """Each step gives a role the first of its candidates whose cells fit."""

    def __init__(self, sample: Sample, layout: Layout, settled: set[str], skipped: set[int]) -> None:
        self.sample, self.layout, self.settled = sample, layout, settled
        self.columns = [column for column in sample.columns if column.at not in skipped]
        self.roles = {role: sample.columns[at] for role, at in layout.roles.items() if role in settled}
        self.rivals: dict[str, list[int]] = {}
        self.assumed: list[str] = []

    def found(self) -> Layout:
        roles = self.roles
        baskets = [column for column in self._suggested(BASKET) if column.cells or column.filled]
        self._give(BASKET, sorted(baskets, key=lambda column: column.differs_on_every_row))
        self._find_user()
        self._find_item()
        self._find_rating()
        self._give(TIMESTAMP, self._best_times(self._suggested(TIMESTAMP)))
        self._give(EVENT, filter(self._holds_events, self._suggested(EVENT)))
        self._find_weight()
        self._give(ORDER, _numeric(self._suggested(ORDER)))
        for role in YEAR, GENRES:
            self._give(role, self._suggested(role))
        self._assume_ids()
        if USER in roles and ITEM in roles:
            self._check_basket()
            self._give(TITLE, filter(self._names_the_item, self._suggested(TITLE)))
            self._assume_others()
        if TIMESTAMP in roles and ORDER in roles:
            del roles[TIMESTAMP if ORDER in self.settled and TIMESTAMP not in self.settled else ORDER]
        if TIMESTAMP in roles and len(clocks := list(filter(_holds_clocks, self._free()))) == 1:
            roles[TIME_OF_DAY] = clocks[0]
        positions = {role: column.at for role, column in roles.items()}
        assumed = tuple(role for role in self.assumed if role in roles)
        return replace(self.layout, roles=positions, rivals=self.rivals, assumed=assumed)

    def better_id(self, role: str) -> Column | None:
        """Where the cells under an id's heading cannot be such ids, a column that no heading suggests.

        A full column of keys that tells the few written ids apart takes their place. Any other is a question.
        """
        if role in self.settled or not self.roles.keys() >= {*IDS} or not (free := self._free()):
            return None
        named, basket = self.roles[role], self.roles.get(BASKET)
        rows = len(named.coded[1])
        is_blank = 2 * named.filled < rows and not self.roles.get(VISITOR if role == USER else TITLE)
        if rows < ENOUGH_ROWS or not (is_blank or are_dates(named.cells) or self._is_serial(named, role)):
            return None
        others = [
            one
            for one in free
            if 2 * one.filled > rows and _may_be_ids(one.cells) and not self._is_serial(one, role)
            if not (_holds_context(one) or _holds_fractions(one) or (basket and basket.goes_with(one)))
            if not (role == ITEM and basket and basket.decides(one))
        ]
        if is_blank:
            others = [one for one in others if is_key(one.name) or re.search("^id|id$", one.heading)]
            deciding = [one for one in others if one.decides(named)]
            if len(deciding) == 1 and deciding[0].surely_decides(named):
                return deciding[0]
            others = (
                deciding if deciding or (basket and role == USER) else others
            )  # guests' orders stand alone
        elif role == USER and basket and not named.differs_on_every_row:
            return None  # in a young shop, nobody has ordered twice
        if others:
            raise self._question(role, [*others[:5], named])
        return None

    def _give(self, role: str, candidates: Iterable[Column], *, is_assumed: bool = False) -> None:
        if role not in self.roles and role not in self.settled and (first := next(iter(candidates), None)):
            self.roles[role] = first
            self.assumed += [role] * is_assumed

    def _rank(self, role: str, column: Column) -> float:
        return self.layout.suggested(role).get(column.at, np.inf)

    def _suggested(self, role: str) -> list[Column]:
        """The best first. In nested JSON, those beside the item come before the others."""
        columns = [self.sample.columns[at] for at in self.layout.suggested(role)]
        if role in (TITLE, YEAR, GENRES, WEIGHT) and (item := self.roles.get(ITEM)) and "." in item.name[:-1]:
            columns.sort(key=lambda column: not column.name.startswith(item.name.rpartition(".")[0]))
        return [column for column in columns if column in self.columns and column not in self.roles.values()]

    def _free(self) -> list[Column]:
        """The columns that have no role and hold something, other than pandas's index."""
        free = [column for column in self.columns if column.cells and column not in self.roles.values()]
        if (
            self.layout.has_header
            and free
            and not free[0].at
            and free[0].heading in ("", "unnamed0", "index", "id")
        ):
            cells = free[0].cells
            return free[len(set(cells)) == len(cells) and all(map(str.isdigit, cells)) :]
        return free

    def _find_user(self) -> None:
        columns = self._suggested(USER)
        if USER in self.settled or len(columns) < 2:
            self._give(USER, columns)
            return
        named = next((column for column in columns if column.filled), columns[0])
        # What many users share, such as their group's id, stands for none.
        if not self._is_serial(named, USER):
            columns = [one for one in columns if self._rank(USER, one) < HINT or one.decides(named)]
        columns.sort(key=lambda one: (rank := self._rank(USER, one), -one.distinct * (rank >= HINT)))
        user = self._choose_id(USER, columns, max(column.filled for column in columns))
        if user.filled < len(user.coded[1]):
            self._give(VISITOR, (one for one in self._suggested(USER) if one.filled and one.decides(user)))

    def _find_item(self) -> None:
        keys, user = self._suggested(ITEM), self.roles.get(USER)
        keys.sort(key=lambda one: (self._rank(ITEM, one), not one.heading.endswith("id")))
        names = [one for one in self._suggested(TITLE) if one not in keys and self._rank(TITLE, one) < HINT]
        names = [one for one in names if user or one.heading != "name"]  # which is otherwise the user's
        if ITEM in self.settled or len(keys + names) < 2:
            self._give(ITEM, keys + names)
        else:
            names.sort(key=lambda one: bool(user and one.surely_decides(user)))
            names = [one for one in names if not (keys and user and one.surely_decides(user))]
            self._choose_id(ITEM, keys + names, max((column.filled for column in keys), default=0))

    def _choose_id(self, role: str, columns: list[Column], fullest: int) -> Column:
        """The first that holds no times, is not mostly blank, and does not just number the rows or orders."""
        usable = [one for one in columns if 2 * one.filled > fullest and not are_dates(one.cells)]
        best, *others = [one for one in usable if not self._is_serial(one, role)] or usable or columns
        equals = [one for one in others if self._rank(role, one) == self._rank(role, best) < HINT]
        if equals := [one for one in equals if not one.goes_with(best)]:
            raise self._question(role, [best, *equals])
        self.roles[role], self.rivals[role] = best, [column.at for column in others]
        return best

    def _is_serial(self, column: Column, role: str) -> bool:
        """Whether it numbers the rows, the orders in place of their users, or the lines of each order."""
        if column.differs_on_every_row or not (basket := self.roles.get(BASKET)):
            return column.differs_on_every_row
        return column.differs_for_every(basket) if role == USER else column.numbers_the_rows_of(basket)

    def _keys(self) -> list[Column]:
        """The free columns that hold ids of something that comes back."""
        return [column for column in self._free() if is_key(column.name) and not column.differs_on_every_row]

    def _find_rating(self) -> None:
        columns = [one for one in self._suggested(RATING) if cells_agree(RATING, one.name, one.cells)]
        equals = [one for one in columns if self._rank(RATING, one) == self._rank(RATING, columns[0])]
        if len(equals) > 1 and RATING not in self.settled:
            raise self._question(RATING, equals)
        self._give(RATING, columns)

    def _best_times(self, columns: list[Column]) -> list[Column]:
        """The first that is about as full as any, or another that has the same days with their hours."""
        columns = [
            one
            for one in columns
            if not _holds_clocks(one)
            and (
                self._rank(TIMESTAMP, one) < HINT
                or (are_times(one.cells) and not _OTHER_DATES.search(one.heading))
            )
        ]
        if len(columns) < 2:
            return columns
        fullest = max(len(column.cells) for column in columns)
        best, *others = sorted(columns, key=lambda column: len(column.cells) < 0.9 * fullest)
        days = _times(best)
        if (days % DAY).any():
            return [best]

        def has_the_hours(column: Column) -> bool:
            times = _times(column)  # which may be in another time zone
            return bool(
                (times % DAY).any() and (np.abs(times - days - DAY // 2) < 1.1 * DAY)[days > NO_TIME].all()
            )

        return [*filter(has_the_hours, others), best]

    def _holds_events(self, column: Column) -> bool:
        is_vague = RATING in self.roles or column.name.lower().rpartition(".")[2] in ("type", "kind")
        return not is_vague or are_event_kinds(column.cells)

    def _find_weight(self) -> None:
        """Of qty_ordered and qty_refunded, the one with fewer zeros. Never the item's or order's own."""
        columns = [
            one for one in self._suggested(WEIGHT) if mostly_ratings(one.cells) or are_flags(one.cells)
        ]
        columns.sort(
            key=lambda one: (
                one.heading == "weight",
                self._rank(WEIGHT, one),
                -sum(map(bool, map(parse_number, one.cells))),
            )
        )
        owners = list(filter(None, map(self.roles.get, (ITEM, BASKET))))

        def is_of_the_row(column: Column) -> bool:
            return not self._rank(WEIGHT, column) or not any(owner.surely_decides(column) for owner in owners)

        self._give(WEIGHT, filter(is_of_the_row, columns))

    def _assume_ids(self) -> None:
        """Ids that no heading names go by their places in a narrow table, and else to a column of keys."""
        roles, has_header = self.roles, self.layout.has_header
        if not (missing := [role for role in IDS if role not in roles]):
            return
        free = self._possible_ids(len(missing))
        has_room = RATING not in self.settled and not roles.keys() & {RATING, WEIGHT, EVENT}
        if len(missing) <= len(free) <= (len(missing) + has_room if has_header else WIDEST_WITHOUT_HEADER):
            for role, column in zip(missing, free, strict=False):
                self._give(role, [column], is_assumed=True)
        elif has_header and len(missing) == 1:
            # With no customers, each order stands alone.
            order = roles.get(BASKET) if missing == [USER] and BASKET not in self.settled else None
            if len(keys := [*self._keys(), *filter(None, [order])]) > 1:
                raise self._question(missing[0], keys)
            self._give(missing[0], keys, is_assumed=True)
            if order and roles.get(USER) is order:
                del roles[BASKET]

    def _possible_ids(self, wanted: int) -> list[Column]:
        """The free columns but for times and the like. The first are passed over only for likelier ones."""
        free = self._free()
        free = free[:wanted] + [column for column in free[wanted:] if not _holds_context(column)]
        for column in list(free):
            if (place := free.index(column)) >= wanted:
                break
            if place + sum(_may_be_ids(one.cells) for one in free[place + 1 :]) < wanted:
                continue
            # In a short file any ids may all differ, so that alone does not make counts the items.
            is_long = column.counts_up or len(column.cells) >= 5 * ENOUGH_ROWS
            is_row_id = not place and (
                is_long or not mostly_ratings(free[-1].cells) or len(free) > wanted + 1
            )
            if (
                _holds_context(column)
                or _holds_fractions(column)
                or (is_row_id and column.differs_on_every_row)
            ):
                free.remove(column)
            elif (
                wanted == 2 and not place and column.surely_decides(free[1])
            ):  # as an order does its customer
                self._give(BASKET, [free.pop(0)], is_assumed=True)
        return free

    def _check_basket(self) -> None:
        """An order has one customer. A number that many customers share counts each one's own orders."""
        roles, user = self.roles, self.roles[USER]
        if BASKET in self.settled:
            return
        numbers = [*filter(None, [roles.pop(BASKET, None)]), *self._suggested(BASKET)]
        orders = [one for one in dict.fromkeys(numbers) if one.filled and one.decides(user)]
        self._give(ORDER, _numeric(one for one in numbers if one not in orders))
        if TIMESTAMP in roles:  # Shopify calls an order's number its "Name"
            bare = [one for one in self._free() if one.heading in ("name", "id", "number", "no")]
            bare = [one for one in bare if user.distinct < one.distinct < one.filled and one.decides(user)]
            orders += [one for one in bare if one.decides(roles[TIMESTAMP])]
        self._give(BASKET, sorted(orders, key=lambda one: (one.differs_on_every_row, -one.filled)))

    def _names_the_item(self, column: Column) -> bool:
        """An item keeps its name. A review's headline changes, and a customer's name goes with them."""
        user, item = self.roles[USER], self.roles[ITEM]
        if self._rank(TITLE, column) >= HINT and (mostly_ratings(column.cells) or not column.decides(item)):
            return False  # such as the brand's name
        return bool(column.filled) and item.decides(column) and not column.surely_decides(user)

    def _assume_others(self) -> None:
        """Times and kinds of event are known by their cells. Where the ids were assumed, so is the rest."""
        roles, has_header = self.roles, self.layout.has_header
        is_named = has_header and not self.assumed  # a long number may then be anything
        dated = [one for one in self._free() if are_dates(one.cells) or not is_named]
        self._give(TIMESTAMP, self._best_times(dated), is_assumed=True)
        full = [one for one in self._free() if len(one.cells) > 0.9 * len(self.sample.body)]
        self._give(EVENT, (one for one in full if are_event_kinds(one.cells)), is_assumed=True)
        if is_named:
            return
        later = [one for one in self._free() if one.at > roles[ITEM].at or ITEM not in self.assumed]
        numbers = [one for one in later if may_be_ratings(one, has_header)]
        numbers = [
            one for one in numbers if len(one.cells) < 20 or len(set(one.cells)) > 1 or len(one.coded[0]) > 1
        ]
        if numbers and not roles.keys() & {RATING, WEIGHT, EVENT}:
            is_order = ORDER not in self.settled and self._counts_each_users_rows(numbers[0])
            self._give(ORDER if is_order else RATING, numbers, is_assumed=True)
        if not has_header:
            texts = [one for one in later if one not in roles.values() and len(set(one.cells)) > 1]
            self._give(TITLE, filter(self._names_the_item, texts), is_assumed=True)

    def _counts_each_users_rows(self, column: Column) -> bool:
        """Whether the numbers go up by one within each user's rows, further than any stars do."""
        user, at = self.roles[USER].at, column.at
        rows = [
            (row[user], parse_number(row[at]) or 0) for row in self.sample.body if max(user, at) < len(row)
        ]
        steps = [later[1] - row[1] for row, later in pairwise(rows) if row[0] == later[0]]
        return len(steps) >= 20 and set(steps) == {1} and not are_small(column.cells)

    def _question(self, role: str, columns: list[Column]) -> Question:
        answers = {f"{one.name[:40]} is the {role}": {role: one.at + 1} for one in columns[:6]}
        names = " and ".join(column.name[:40] for column in columns[:6])
        return Question(f"{names} could each be the {role}. Name the right one.", role, answers)


def _numeric(columns: Iterable[Column]) -> Iterable[Column]:
    return (column for column in columns if mostly_ratings(column.cells))


def _times(column: Column) -> np.ndarray:
    try:
        return TimeColumn().read(columns_of(column.sample.body, [column.at])[0])
    except IgplError:
        return np.full(len(column.sample.body), NO_TIME)


def _holds_clocks(column: Column) -> bool:
    return bool(column.cells) and all(re.match(CLOCK, cell.lower()) for cell in column.cells)


def _holds_context(column: Column) -> bool:
    """Times, or kinds of event."""
    cells = column.cells
    return are_dates(cells) or all(map(_SINCE_1970.fullmatch, cells)) or are_event_kinds(cells)


def _holds_fractions(column: Column) -> bool:
    return any(map(_FRACTION.fullmatch, column.cells))


def _may_be_ids(cells: list[str]) -> bool:
    """Whether the cells could not as well be ratings, or one value throughout."""
    return len(set(cells)) > (10 if mostly_ratings(cells) and are_small(cells) else 1)

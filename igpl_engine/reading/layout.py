"""Where a table starts, and which of its columns is which."""

import re
from collections import Counter
from dataclasses import dataclass

from igpl_engine.core.columns import GENRES, IMDB_ID, ITEM, RATING, TIMESTAMP, TITLE, USER, YEAR
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import parse_number

Rows = list[list[str]]
_PEOPLE = "user|customer|reviewer|member|person|rater|client|reader|listener|viewer|visitor|account|profile"
_THINGS = "item|movie|film|product|book|anime|joke|song|track|artist|album|game|business|article|recipe|show"
_KEY = "(id|idx|no|nr|number|key|code)"
# For each role, the names that it goes by. An earlier pattern wins.
_NAMES = {
    USER: [f"user{_KEY}", f"({_PEOPLE}){_KEY}|uid", "user", f"({_PEOPLE})(name)?"],
    ITEM: [f"item{_KEY}", f"({_THINGS}){_KEY}|iid|isbn(10|13)?|(parent)?asin|sku", "item", _THINGS],
    RATING: [
        "(user|your|my)(rating|score)",
        "ratings?",
        f"({_THINGS}|review|star|overall)(rating|score)|rating(value|stars|\\d+|outof\\d+)",
        "score|stars|overall|rate|grade|vote",
    ],
    TIMESTAMP: [
        "timestamp(ms)?|unix(review)?time",
        "(rating|review)?(date|time|datetime)|ts|daterated|(rat|creat)edat",
    ],
    TITLE: [f"({_THINGS})?title", f"({_THINGS})name"],
    YEAR: ["(release|publication)?year|yearof(release|publication)"],
    GENRES: ["genres?|category|categories"],
    IMDB_ID: ["imdb(id)?"],
}
_DATE = re.compile(
    r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/. ](\d\d?|[A-Z]\w{2,8})[-/. ]\d{4}|[A-Z]\w{2,8} \d\d?, \d{4}"
)
_WIDEST_WITHOUT_HEADER = 8
_HEADER_WITHIN = 50


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]  # distinct; "column 3" where the table gives none
    roles: dict[str, int]  # the position of each role that was found
    start: int  # the rows before the first row of data
    has_header: bool
    assumed: bool  # whether a needed role was given by position alone

    def describe(self) -> str:
        return ", ".join(f"{self.names[position]} is the {role}" for role, position in self.roles.items())

    def require(self, needed: tuple[str, ...], name: str) -> None:
        if missing := [role for role in needed if role not in self.roles]:
            role = RATING if RATING in missing and len(missing) < len(needed) else missing[0]
            why = " Clicks or purchases alone are not enough." if role == RATING else ""
            fix = f" If one of them is the {role}, name it (--{role}-column)." if role != TITLE else ""
            shown = ", ".join(column[:40] for column in self.names[:12]) + (
                ", …" if len(self.names) > 12 else ""
            )
            raise IgplError(
                f"{name} has no {role} column. Each row needs: {', '.join(needed)}.{why} "
                f"Its columns are: {shown}.{fix}"
            )


def find_layout(
    rows: Rows, needed: tuple[str, ...], chosen: dict[str, str | int | None], has_header: bool | None = None
) -> Layout:
    """Read the layout off a table's first rows. Roles come from the user, then the header, then the order."""
    if has_header is None:
        words = {_plain(str(c)) for c in chosen.values() if c} if USER in needed else {"id", "name"}
        start, has_header = _find_start(rows, len(needed), words)
    else:
        start = int(has_header)
    body = rows[start:]
    names = _distinct(rows[start - 1] if has_header else [""] * _width(body))
    roles = {role: _position(role, column, names) for role, column in chosen.items() if column is not None}
    if len(set(roles.values())) < len(roles):
        raise IgplError("One column was given two roles. Choose a different column for each.")
    if has_header:
        roles |= _roles_by_name(rows[start - 1], roles, set(chosen), needed)
    columns = [[row[at] for row in body if at < len(row) and row[at]] for at in range(len(names))]
    missing = [role for role in needed if role not in roles]
    free = [at for at in range(len(names)) if at not in roles.values() and (columns[at] or not has_header)]
    times = [at for at in free if at >= 2 and _are_times(columns[at])] if RATING in needed else []
    free = [at for at in free if at not in times]
    if has_header:  # a named column is taken for something else only when nothing else is left
        assumed = len(free) == len(missing) and missing != [RATING]
    else:
        assumed = RATING not in missing or len(free) <= _WIDEST_WITHOUT_HEADER
    for role in missing if assumed else []:
        fitting = [at for at in free if role != RATING or _are_numbers(columns[at])]
        if fitting:
            roles[role] = fitting[0]
            free.remove(fitting[0])
    if assumed and missing and times and TIMESTAMP not in {*roles, *chosen}:
        roles[TIMESTAMP] = times[0]
    ordered = dict(sorted(roles.items(), key=lambda entry: entry[1]))
    return Layout(names, ordered, start, has_header, assumed and bool(missing))


def _plain(name: str) -> str:
    """Without case, punctuation or RecBole's type: "User-ID:token" is "userid"."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.casefold())


def _find_start(rows: Rows, cells: int, chosen_names: set[str]) -> tuple[int, bool]:
    """The position of the first row of data, and whether a header stands above it."""
    top = rows[:_HEADER_WITHIN]
    known = re.compile("|".join(pattern for patterns in _NAMES.values() for pattern in patterns))
    numbers = [[parse_number(cell) is not None for cell in row] for row in top]
    full = [sum(map(bool, row)) >= cells for row in top]
    first = next((at for at in range(len(top)) if full[at] and any(numbers[at])), len(top))
    named = [
        sum(
            bool(known.fullmatch(name)) or (name in chosen_names and not name.isdigit())
            for name in map(_plain, row)
        )
        for row in top
    ]
    named = [count * (at <= first or not any(numbers[at])) for at, count in enumerate(named)]
    if max(named, default=0) >= 2:
        return named.index(max(named)) + 1, True
    if first == len(top):
        return (full.index(True) if any(full) else 0), False
    # A row just above is data with a bad rating if it starts like the rows below, and else their header.
    ids = {cell for row in rows[first:] for cell in row[:2]}
    while first and all(top[first - 1][:2]) and len(top[first - 1]) >= len(top[first]):
        if ids.isdisjoint(top[first - 1][:2]) and not numbers[first - 1][0]:
            break
        first -= 1
    return first, first > 0 and full[first - 1]


def _width(body: Rows) -> int:
    """The columns of a table without a header."""
    lengths = Counter(len(row) for row in body)
    # 1,7,4,5 among rows like 1,8,4 is a decimal comma. The extra cell must be noticed, not ignored.
    longer = [row for row in body if len(row) > max(3, min(lengths))]
    if longer and min(lengths) >= 3 and all(re.fullmatch(r"\d{1,3}", row[3]) for row in longer):
        return min(lengths)
    return max(lengths, default=0)


def _distinct(header: list[str]) -> tuple[str, ...]:
    counts = Counter(header)
    return tuple(
        f"column {at}" if not name else name if counts[name] == 1 else f"{name} ({at})"
        for at, name in enumerate(header, 1)
    )


def _position(role: str, column: str | int, names: tuple[str, ...]) -> int:
    if column in names:
        return names.index(column)
    if re.fullmatch(r"[0-9]{1,6}", str(column)) and 1 <= int(column) <= len(names):
        return int(column) - 1
    alike = [at for at, name in enumerate(names) if _plain(name) == _plain(str(column))]
    if len(alike) != 1:
        raise IgplError(
            f"The table has no column {column!r} for the {role}. Choose from: {', '.join(names[:30])}."
        )
    return alike[0]


def _roles_by_name(
    header: list[str], taken: dict[str, int], settled: set[str], needed: tuple[str, ...]
) -> dict[str, int]:
    names = {at: _plain(name) for at, name in enumerate(header) if at not in taken.values()}
    lists_items = USER not in needed
    last_resorts = {ITEM: ["id"] if lists_items else _NAMES[TITLE], TITLE: ["name"] if lists_items else []}
    roles = {}
    for role in (role for role in _NAMES if role not in settled):
        for pattern in _NAMES[role] + last_resorts.get(role, []):
            found = [at for at, name in names.items() if re.fullmatch(pattern, name)]
            if len(found) > 1 and role in needed and not lists_items:
                rivals = " and ".join(f"{header[at]} (column {at + 1})" for at in found[:3])
                raise IgplError(f"{rivals} could each be the {role}. Name the right one (--{role}-column).")
            if found:
                roles[role] = found[0]
                del names[found[0]]
                break
    return roles


def _are_numbers(cells: list[str]) -> bool:
    return 2 * sum(parse_number(cell) is not None for cell in cells) >= max(len(cells), 1)


def _are_times(cells: list[str]) -> bool:
    return 2 * sum(bool(_DATE.match(cell)) or (parse_number(cell) or 0) >= 1e8 for cell in cells) > len(cells)

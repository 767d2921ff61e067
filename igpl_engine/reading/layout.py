"""Where a table starts, and which of its columns its header gives to which role."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from igpl_engine.core.columns import WEIGHT
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import Rows, are_flags, filled_cells, is_rating, mostly_ratings
from igpl_engine.reading.headings import HEADINGS, VAGUE, names_role, plain_heading, suggestion

Chosen = Mapping[str, str | int | None]  # a column's name or position from 1; None if there is no such column
_HEADER_WITHIN = 50


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]  # distinct; "column 3" where the table gives none
    headings: tuple[str, ...]  # in their plain form; empty with no header
    start: int  # the rows before the first row of data
    roles: dict[str, int]  # the position of each role that was found
    rivals: dict[str, list[int]] = field(default_factory=dict)  # where several headings fit a role equally
    assumed: tuple[str, ...] = ()  # the roles that a reader gave by position or content
    written: tuple[str, ...] = ()  # the headings as the table has them
    _suggested: dict[str, dict[int, float]] = field(default_factory=dict, repr=False, compare=False)

    @property
    def has_header(self) -> bool:
        return bool(self.headings)

    def free(self) -> list[int]:
        """The positions of the columns with no role."""
        return [at for at in range(len(self.names)) if at not in self.roles.values()]

    def suggested(self, role: str) -> dict[int, float]:
        """The columns whose headings suggest a role, each with its rank, and the best first."""
        if role not in self._suggested:
            ranks = {
                at: rank
                for at, name in enumerate(self.written)
                if (rank := suggestion(name, role)) is not None
            }
            self._suggested[role] = dict(sorted(ranks.items(), key=lambda pair: pair[1]))
        return self._suggested[role]

    def with_role_as(self, role: str, other: str) -> "Layout":
        roles = {other if name == role else name: at for name, at in self.roles.items()}
        return replace(
            self, roles=roles, assumed=tuple(other if name == role else name for name in self.assumed)
        )

    def describe(self) -> str:
        ordered = sorted(self.roles, key=self.roles.__getitem__)
        return ", ".join(f"{self.names[self.roles[role]][-40:]} is the {role}" for role in ordered)

    def require(self, needed: tuple[str, ...], name: str, option: str | None = None) -> None:
        """Refuse a table that lacks one of these roles. The error's option is that role, by default."""
        for role in needed:
            if role not in self.roles:
                shown = ", ".join(column[:40] for column in self.names[:12]) + ", …" * (len(self.names) > 12)
                raise IgplError(
                    f"{name} has no {role} column. Its columns are: {shown}. "
                    f"If one of them is the {role}, name it.",
                    option or role,
                )

    def refuse_rivals(self, *roles: str) -> None:
        for role in filter(self.rivals.get, roles):
            rivals = " and ".join(self.names[at] for at in self.rivals[role][:3])
            raise IgplError(f"{rivals} could each be the {role}. Name the right one, or remove one.", role)


def find_layout(
    rows: Rows, wanted: tuple[str, ...], chosen: Chosen | None = None, has_header: bool | None = None
) -> Layout:
    """Read the layout off a table's first rows. The wanted roles come from the user, then from the header."""
    chosen = chosen or {}
    if has_header is None:
        words = {plain_heading(str(column)) for column in chosen.values() if column} - {""}
        start, has_header = _find_start(rows, wanted, {word for word in words if not word.isdigit()})
    else:
        start = int(has_header)
    header = rows[start - 1] if has_header else [""] * _width(rows[start:])
    names, headings = _distinct(header), tuple(map(plain_heading, header)) if has_header else ()
    roles = {role: _position(role, column, names) for role, column in chosen.items() if column is not None}
    if len(set(roles.values())) < len(roles):
        raise IgplError("One column was given two roles. Choose a different column for each.")
    rivals: dict[str, list[int]] = {}
    for role in (role for role in HEADINGS if role in wanted and role not in chosen):
        for pattern in HEADINGS[role]:
            found = [
                at
                for at, heading in enumerate(headings)
                if re.fullmatch(pattern, heading)
                and at not in roles.values()
                and cells_agree(role, header[at], filled_cells(rows[start:], at))
            ]
            if found:
                roles[role] = found[0]
                rivals |= {role: found} if len(found) > 1 else {}
                break
    return Layout(names, headings, start, roles, rivals, written=tuple(header) if has_header else ())


def cells_agree(role: str, name: str, cells: list[str]) -> bool:
    is_vague = role in VAGUE and re.fullmatch(VAGUE[role], plain_heading(name.rstrip(".").rpartition(".")[2]))
    return not is_vague or mostly_ratings(cells) or (role == WEIGHT and are_flags(cells))


def _find_start(rows: Rows, wanted: tuple[str, ...], words: set[str]) -> tuple[int, bool]:
    """The position of the first row of data, and whether a header stands above it."""
    top = rows[:_HEADER_WITHIN]
    widths = [sum(map(bool, row)) for row in top]
    # A title above the table is narrower than it, also where a comma splits it in two.
    least = min(3, Counter(reversed(widths)).most_common(1)[0][0])
    numbers = [any(map(is_rating, row[:50])) for row in top]
    full = [at for at, width in enumerate(widths) if width >= least]
    first = next((at for at in full if numbers[at]), len(top))
    named = [
        sum(
            name in words or name == "id" or names_role(name, *wanted)
            for name in map(plain_heading, row[:50])
        )
        for row in top[: first + 1]
    ]
    if max(named) >= 2:
        return named.index(max(named)) + 1, True
    if first == len(top):
        # With no numbers to go by, a header has a known name, or lacks the digits that its column has.
        header, *body = rows[full[0] :]
        has_digits = [
            [bool(re.search(r"\d", cell)) for cell in filled_cells(body, at)] for at in range(len(header))
        ]
        differs = not re.search(r"\d", "".join(header)) and any(len(d) > 1 and all(d) for d in has_digits)
        is_header = (named[full[0]] > 0 or differs) and _is_apart(header, body)
        return full[0] + is_header, is_header
    if _is_pandas_header(top[first], rows[first + 1 :]):
        return first + 1, True
    # A row just above is data with a bad rating if it starts like the rows below, and else their header.
    while first and all(top[first - 1][:2]) and len(top[first - 1]) >= len(top[first]):
        if _is_apart(top[first - 1], rows[first:]) and not is_rating(top[first - 1][0]):
            break
        first -= 1
    return first, first - 1 in full


def _is_apart(row: list[str], body: Rows) -> bool:
    """Whether the row's first cells, which are ids in a row of data, occur in no row below."""
    return not any(cell in filled_cells(body, at) for at, cell in enumerate(row[:2]))


def _is_pandas_header(row: list[str], body: Rows) -> bool:
    """pandas numbers the columns that have no names, and leaves the cell above its index blank."""
    labels = row if row[0] else row[1:]
    is_numbered = bool(body) and labels == [str(at) for at in range(len(labels))]
    return is_numbered and (not row[0] or (len(row) > 2 and _is_apart(row, body)))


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
    alike = [at for at, name in enumerate(names) if plain_heading(name) == plain_heading(str(column))]
    if len(alike) != 1:
        raise IgplError(
            f"The table has no column {column!r} for the {role}. Choose from: {', '.join(names[:30])}.", role
        )
    return alike[0]

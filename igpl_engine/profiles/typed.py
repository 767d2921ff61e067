"""Lines as people type them, which are not quite CSV."""

import re

from igpl_engine.errors import IgplError
from igpl_engine.profiles.cells import LONGEST_TITLE
from igpl_engine.reading.cells import Rows, parse_rating

_TITLE_THEN_RATING = re.compile(r"(.+?)(\s*[:=]|\s+[-–—])?\s+(\d{1,3}(?:[.,]\d+)?(?:/\d+|%)?|[★⭐]+½?)")
_CUT_AT_DECIMAL = re.compile(r"(?:[:=]|\s[-–—]) \d$")
_BULLET = re.compile(r"^(?:[-*•](?: \[[ xX]\])?|\d{1,4}[.)])\s+")


def without_bullet(line: str) -> str:
    return _BULLET.sub("", line)


def split_typed_lines(rows: Rows) -> Rows:
    """Give two cells to lines such as "Heat - 4.5", where most lines of a file are like that."""
    in_cells = sum(any(map(parse_rating, row[1:])) and not _CUT_AT_DECIMAL.search(row[0]) for row in rows)
    if in_cells and in_cells >= sum(len(row) == 1 for row in rows):
        return rows
    lines = [re.sub(r"(?<=\d), (?=\d+$)", ",", ", ".join(row)[:LONGEST_TITLE]) for row in rows]
    found = [_TITLE_THEN_RATING.fullmatch(line) for line in lines]
    # "Rocky 2" and "Toy Story 3" end in a number too, so a bare one needs every line to agree.
    marked = sum(bool(match and (match[2] or not match[3].isdigit())) for match in found)
    if marked < max(len(rows) / 2, 1) and not (len(rows) > 3 and all(found[1:])):
        return [[without_bullet(row[0]), *row[1:]] for row in rows]
    pairs = ([match[1], match[3]] if match else [line] for line, match in zip(lines, found, strict=True))
    return [[without_bullet(title), *rating] for title, *rating in pairs]


def rejoin_title(row: list[str], width: int, title: int, rating: int) -> list[str]:
    """Mend a row whose title was typed with a comma and no quotes, as in `I, Robot,4`."""
    end = title + len(row) - width + 1
    if rating > title and parse_rating(row[rating]) and not any(map(parse_rating, row[rating + 1 :])):
        return row  # a remark after the last column
    suspects = row[title + 1 : end] + row[rating : rating + 1] * (rating > title)
    if any(re.fullmatch(r"-?\d{1,2}", cell) for cell in suspects):
        raise IgplError(
            f"{','.join(row)[:80]!r} has more cells than the others. Write decimals with a point, "
            "and put quotes around a title that holds a comma."
        )
    return [*row[:title], ", ".join(filter(None, row[title:end])), *row[end:]]

"""What one cell says, as sites write it and as people type it."""

import math
import re
import unicodedata

from igpl_engine.core.dataset import Scale
from igpl_engine.core.scales import out_of

Rows = list[list[str]]

# A spreadsheet runs a cell that starts with one of these signs, so an export puts an apostrophe before it.
# Text that already looks guarded gets one more, which is what lets `unguard` undo it exactly.
FORMULA = r"'*[ \t\r\n]*[=+\-@]"
_GUARDED = re.compile("'" + FORMULA)
FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
NO_VALUE = ("", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "none", "(not set)", "\\n")
_UNRATED = frozenset({*NO_VALUE, "unrated"})
_TOTALS = frozenset({"total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt"})
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([,. '])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?")
_STARS = re.compile(r"([★⭐*]*)(½?)☆*")
_FRACTION = re.compile(r"(.+?)\s*(?:/|out of)\s*([1-9]\d{0,2})")
_UNIT = re.compile(r"\s*(?:stars?|[★⭐*])$")


def parse_number(text: str) -> float | None:
    """A finite number with a decimal point or comma, or None. A lone comma is a decimal one."""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-").replace("’", "'")
    if len(text) > 64:
        return None
    grouped = _GROUPED.fullmatch(text)
    if grouped and (grouped[3] or grouped[2] in " '" or text.count(grouped[2]) > 1):
        text = text.replace(grouped[2], "")
    text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def parse_rating(cell: str) -> tuple[float, Scale | None] | None:
    """A rating, with its scale where the cell states one, as "8/10", "80%" and "★★★★" do."""
    if not cell or len(cell) > 64:
        return None
    cell = cell.lower().replace("\ufe0f", "")
    if stars := _STARS.fullmatch(cell):
        return len(stars[1]) + len(stars[2]) / 2, out_of(5)
    cell = _UNIT.sub("", cell).replace(" ½", ".5").replace("½", ".5")
    scale = None
    if fraction := _FRACTION.fullmatch(cell):
        cell, scale = fraction[1], out_of(float(fraction[2]))
    elif cell.endswith("%"):
        cell, scale = cell[:-1], out_of(100)
    number = parse_number(cell)
    return None if number is None else (number, scale)


def is_rating(cell: str) -> bool:
    return parse_rating(cell) is not None


def is_unrated(cell: str) -> bool:
    return cell.lower() in _UNRATED


def is_total(cell: str) -> bool:
    """Whether the cell labels a spreadsheet's row of totals."""
    return cell.casefold().rstrip(":") in _TOTALS


def mostly_ratings(cells: list[str]) -> bool:
    first = [cell for cell in cells[:200] if not is_unrated(cell)]
    return 2 * sum(map(is_rating, first)) >= max(len(first), 1)


def are_flags(cells: list[str]) -> bool:
    return bool(cells) and all(cell.lower() in FLAGS for cell in cells)


def filled_cells(rows: Rows, position: int) -> list[str]:
    """A column's cells, without the empty ones."""
    return [row[position] for row in rows if position < len(row) and row[position]]


def unguard(cell: str) -> str:
    """The text that an export was given for this cell."""
    return cell[1:] if _GUARDED.match(cell) else cell

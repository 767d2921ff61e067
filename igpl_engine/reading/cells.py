"""From a file's bytes to rows of text cells: delimited text in any separator, or an xlsx workbook."""

import csv
import io
import math
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import BadZipFile, ZipFile

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from igpl_engine.errors import IgplError

ZIP_START = b"PK\x03\x04"
MAX_SHEET_CELLS = 20_000_000
SPACE = " "
_SEPARATORS = ("\t", "::", ";", ",", "|", SPACE)  # the earlier wins a tie
_LAST_LINE = "\x1e"
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([,. '])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d+)?")
_CELL_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)["']""")
_CELL_WITHOUT_ADDRESS = re.compile(rb"<(?:\w+:)?c(?=[\s>/])(?![^<>]*\sr\s*=)")
_SHARED_TEXT = re.compile(rb"""\st=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,9})<""")


def decode(data: bytes) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    best = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if best is None:
        raise IgplError("This file is not text that can be read. Save it as CSV in UTF-8, or as xlsx.")
    return str(best)


def read_rows(data: bytes, limit: int) -> list[list[str]]:
    """The rows of delimited text, or of a workbook's longest sheet, with at most `limit` bytes unpacked.

    Cells are stripped and blank rows are left out. Rows may differ in length.
    """
    check_size("This file", len(data), limit)
    if data.startswith(ZIP_START):
        return max(read_sheets(data, limit).values(), key=len, default=[])
    text = decode(data)
    return split_rows(text, find_separator(text))


def parse_number(text: str) -> float | None:
    """A finite number with a decimal point or comma, or None. A lone comma is a decimal one."""
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if len(text) > 64:
        return None
    grouped = _GROUPED.fullmatch(text)
    if grouped and (grouped[3] or grouped[2] in " '" or text.count(grouped[2]) > 1):
        text = text.replace(grouped[2], "")
    text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def read_member(archive: ZipFile, name: str, limit: int) -> bytes:
    """One file of a zip, refused if it unpacks to more than `limit` bytes."""
    with unpacking(name):
        check_size(f"{name}, once unpacked,", archive.getinfo(name).file_size, limit)
        with open_member(archive, name) as member:
            return member.read(limit)


def open_member(archive: ZipFile, name: str) -> io.BufferedIOBase:
    """A stream that never gives more bytes than the zip declares."""
    if archive.getinfo(name).compress_type not in (0, 8):  # Python unpacks the other methods without a bound
        raise IgplError(f"{name} is packed in an unusual way. Unzip it first.")
    return archive.open(name)  # type: ignore[return-value]


def open_zip(data: bytes) -> ZipFile:
    with unpacking("The zip"):
        return ZipFile(io.BytesIO(data))


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    """Turn the many ways in which a packed file can be broken into one message."""
    try:
        yield
    except (
        BadZipFile,
        EOFError,
        KeyError,
        OSError,
        OverflowError,
        RuntimeError,
        ValueError,
        zlib.error,
    ) as error:
        raise IgplError(f"{name} is damaged, cut short or locked ({error}). Get a new copy of it.") from error


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise IgplError(f"{what} is larger than the limit of {limit / 1e6:,.0f} MB. Use a part of it.")


def find_separator(text: str, columns: int = 2, spaced_words: bool = False) -> str:
    """The separator that most evenly cuts the first lines into at least `columns` cells.

    Spaces separate only numbers, unless `spaced_words`: in a list of films they are part of the titles.
    """
    lines = [line for line in re.split(r"[\r\n]+", text[:65536])[:200] if line.strip()]

    def score(separator: str) -> tuple[float, float]:
        rows = [next(_reader(line.strip(SPACE), separator)) for line in lines]
        if separator == SPACE and not spaced_words:
            rows = [row for row in rows if all(parse_number(cell) is not None for cell in row)]
        weight = 0.45 if separator == SPACE else 1
        wide, split = (Counter(len(row) for row in rows if len(row) >= least) for least in (columns, 2))
        return weight * (wide.total() + max(wide.values(), default=0)), weight * split.total()

    return max(_SEPARATORS, key=score)


def split_rows(text: str, separator: str) -> list[list[str]]:
    """Stripped cells, without blank rows or Excel's `sep=` line."""
    text = re.sub(r'\A"?sep=."?[\r\n]', "", text.replace("\0", ""))
    unclosed = 'A cell opens a quote (") and never closes it, or is far too long. Correct it and try again.'
    try:
        stripped = (
            [cell.strip() for cell in row] for row in _reader(f"{text}\n{_LAST_LINE}.", separator) if row
        )
        rows = [row for row in stripped if any(row)]
    except csv.Error as error:
        raise IgplError(unclosed) from error
    if (last := rows.pop()) != ["."]:  # an open quote has swallowed the line that was added above
        raise IgplError(f"{unclosed} It starts with {last[-1][:30]!r}.")
    return [list(filter(None, row)) for row in rows] if separator == SPACE else rows


def is_workbook(archive: ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def read_sheets(data: bytes, limit: int) -> dict[str, list[list[str]]]:
    """The rows of each sheet of an xlsx workbook, as `read_rows` gives them."""
    _check_workbook(open_zip(data), limit)
    sheets = {}
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = ([_cell_text(cell) for cell in row] for row in sheet.to_python())
            sheets[name] = [row for row in rows if any(row)]
    except BaseException as error:
        if not isinstance(error, CalamineError | ValueError) and type(error).__name__ != "PanicException":
            raise
        raise IgplError(f"This workbook cannot be read ({error}). Save it again, or as CSV.") from error
    return sheets


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    if separator == "::":
        return (line.split("::") for line in re.split(r"[\r\n]+", text))
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _cell_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def _check_workbook(archive: ZipFile, limit: int) -> None:
    """Calamine fills the whole rectangle around a sheet's cells and copies shared text into each of them."""
    if not is_workbook(archive):
        raise IgplError("This zip is not an xlsx workbook. Unzip it, or save the sheet as xlsx or CSV.")
    check_size("This workbook, once unpacked,", sum(info.file_size for info in archive.infolist()), limit)
    parts = {name.lower(): read_member(archive, name, limit) for name in archive.namelist()}
    lengths = [len(text) for text in re.split(rb"<(?:\w+:)?si\b", parts.get("xl/sharedstrings.xml", b""))[1:]]
    cells = copied = 0
    for part in (part for part in parts.values() if b"sheetData" in part):
        cells += _sheet_area(part)
        copied += sum(
            lengths[n] for match in _SHARED_TEXT.finditer(part) if (n := int(match[1])) < len(lengths)
        )
    check_size("This workbook, once unpacked,", copied, limit)
    if cells > MAX_SHEET_CELLS:
        raise IgplError(
            f"This workbook spans more than {MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
        )


def _sheet_area(xml: bytes) -> int:
    """At least the cells of the rectangle around a sheet's values."""
    height = width = 0
    implied = bool(_CELL_WITHOUT_ADDRESS.search(xml))  # such a cell follows the one before it
    for address in _CELL_ADDRESS.finditer(xml):
        if implied or (address[1] and _holds_value(xml, address.end())):
            height = max(height, int(address[2][:12]))
            width = max(width, _column_number(address[1]))
    if implied:
        rows = re.split(rb"<(?:\w+:)?row\b", xml)
        height += len(rows)
        width += max(len(_CELL_WITHOUT_ADDRESS.findall(row)) for row in rows)
    return height * width


def _holds_value(xml: bytes, position: int) -> bool:
    """False for a cell that is only formatted, which closes its own tag."""
    return xml[xml.find(b">", position, position + 200) - 1] != ord("/")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8].upper())))

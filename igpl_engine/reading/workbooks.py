"""The sheets of an xlsx workbook, as rows of text."""

import io
import re
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook

from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import Rows
from igpl_engine.reading.sources import Source, check_size, is_workbook, open_member, unpacking

MAX_BYTES = 500_000_000
MAX_CELLS = 20_000_000
_CELL_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)["']""")
_CELL_WITHOUT_ADDRESS = re.compile(rb"<(?:\w+:)?c(?=[\s>/])(?![^<>]*\sr\s*=)")
_SHARED_TEXT = re.compile(rb"""\st=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,9})<""")


def read_sheets(source: Source) -> dict[str, Rows]:
    """Each sheet's stripped cells, without blank rows."""
    source.check_size(len(data := source.start(MAX_BYTES + 1)), MAX_BYTES)
    with unpacking(source.name):
        _check_workbook(ZipFile(io.BytesIO(data)), min(MAX_BYTES, source.limit))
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


def _cell_text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def _check_workbook(archive: ZipFile, limit: int) -> None:
    """Calamine fills the whole rectangle around a sheet's cells and copies shared text into each of them."""
    if not is_workbook(archive):
        raise IgplError("This zip is not an xlsx workbook. Unzip it, or save the sheet as xlsx or CSV.")
    check_size("This workbook, once unpacked,", sum(info.file_size for info in archive.infolist()), limit)
    parts = {info.filename.lower(): open_member(archive, info).read(limit) for info in archive.infolist()}
    lengths = [len(text) for text in re.split(rb"<(?:\w+:)?si\b", parts.get("xl/sharedstrings.xml", b""))[1:]]
    cells = copied = 0
    for part in (part for part in parts.values() if b"sheetData" in part):
        cells += _sheet_area(part)
        copied += sum(
            lengths[n] for match in _SHARED_TEXT.finditer(part) if (n := int(match[1])) < len(lengths)
        )
    check_size("This workbook, once unpacked,", copied, limit)
    if cells > MAX_CELLS:
        raise IgplError(
            f"This workbook spans more than {MAX_CELLS:,} cells. Delete stray cells, or save it as CSV."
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

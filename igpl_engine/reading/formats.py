"""The way in to any table. Its content tells its format, since names and extensions are often wrong."""

import re
from collections.abc import Callable, Mapping, Sized
from contextlib import closing
from itertools import chain, islice
from typing import TypeVar

import pandas as pd

from igpl_engine.errors import IgplError
from igpl_engine.reading import records
from igpl_engine.reading.delimited import DelimitedTable
from igpl_engine.reading.frames import FrameTable, ParquetTable
from igpl_engine.reading.raw import RawTable
from igpl_engine.reading.sources import ZIP_START, Source
from igpl_engine.reading.text import check_encoding, utf8_blocks
from igpl_engine.reading.workbooks import read_sheets

Sheet = TypeVar("Sheet", bound=Sized)

_JSON = re.compile(rb"""\s*(\{\s*["'}]|\[\s*([\[{"\]]|[\d.]+\s*,))""")
_WRAPPED_JSON = re.compile(rb"""(.*\n){0,3}[^,;\t|"\n]*(\{\s*["'][^"']*["']\s*:|[\[{]\s*\n)""")
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an old or locked Excel file",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|!--|\w[^<>]*>\s*<)": "XML or a web page",
    rb"%PDF-": "a PDF",
    rb"\{\\rtf": "rich text",
    rb"%%MatrixMarket|\x93NUMPY|\x89HDF|MATLAB \d": "a stored matrix",
    rb"SQLite format 3": "an SQLite database",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"ARROW1": "an Arrow file",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar": "an archive other than zip",
}


def open_table(
    source: Source | pd.DataFrame,
    columns: int = 2,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    spaced_words: bool = True,
) -> RawTable:
    """The one table of a file, its longest, or the one that `sheet` names."""
    return choose_table(open_tables(source, columns, encoding=encoding, spaced_words=spaced_words), sheet)


def open_tables(
    source: Source | pd.DataFrame,
    columns: int = 2,
    *,
    encoding: str | None = None,
    spaced_words: bool = True,
    only_start: bool = False,
    unnest: bool = False,
) -> list[RawTable]:
    """Delimited text, JSON, JSON Lines, xlsx or Parquet, gzipped or not, or a frame. The longest comes first.

    In delimited text, a separator that gives at least `columns` cells is preferred. Without `spaced_words`,
    spaces separate only numbers, as titles hold them too. With `only_start`, the rest may be missing.
    With `unnest`, a JSON record that holds its events in a list gives a row for each.
    """
    if isinstance(source, pd.DataFrame):
        return [FrameTable(source)]
    check_encoding(encoding)
    source = source.unpacked()
    start = source.start(512)
    for pattern, kind in _NOT_READ.items():
        if re.match(pattern, start):
            raise IgplError(f"{source.name} is {kind}, which is not read. Save its rows as CSV or xlsx.")
    if start.startswith(b"PAR1"):
        table = ParquetTable(source)
        if unnest and table.is_nested:
            return [
                FrameTable(
                    records.read_records(source, islice(table.records(), 1 if only_start else None)),
                    source.name,
                )
            ]
        return [table]
    if start.startswith(ZIP_START):
        return _tables(source, read_sheets(source), lambda rows: RawTable(source.name, rows))
    with closing(utf8_blocks(source, encoding)) as rest:
        first = next(rest, b"")
        if not _JSON.match(first):
            if _WRAPPED_JSON.match(first[:1000]):
                raise IgplError(f"{source.name} is JSON with other text around it. Remove that text.")
            return [DelimitedTable(source, first, encoding, columns, spaced_words)]
        blocks = chain([first], rest)
        if records.is_json_lines(first):
            frames = {"": records.read_json_lines(source, islice(blocks, 2 if only_start else None), unnest)}
        else:
            frames = records.read_json(source, blocks, unnest)
    return _tables(source, frames, lambda frame: FrameTable(frame, source.name))


def choose_table(tables: list[RawTable], sheet: str | None) -> RawTable:
    """The one that `sheet` names, or else the first."""
    names = [table.sheet for table in tables if table.sheet]
    if sheet is not None and names:
        if sheet not in names:
            raise IgplError(
                f"{tables[0].name} has no sheet or list {sheet!r}. Choose from: {', '.join(names)}.", "sheet"
            )
        return tables[names.index(sheet)]
    if len(tables) > 1:
        tables[0].notes = (f"Of {', '.join(names)}, the rows come from {names[0]}.",)
    return tables[0]


def _tables(source: Source, sheets: Mapping[str, Sheet], make: Callable[[Sheet], RawTable]) -> list[RawTable]:
    tables = []
    for name, content in sorted(sheets.items(), key=lambda sheet: -len(sheet[1])):
        if len(content):
            tables.append(make(content))
            tables[-1].sheet = name or None
    if not tables:
        raise IgplError(f"{source.name} is empty. Export it again.")
    return tables

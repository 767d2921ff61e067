"""Delimited text, workbooks, Parquet and frames, each as first rows to look at and batches of columns."""

import codecs
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from igpl_engine.errors import IgplError
from igpl_engine.reading import cells
from igpl_engine.reading.layout import Layout, Rows
from igpl_engine.reading.sources import Source

MAX_ROWS = 100_000_000
MAX_COLUMNS = 1_000
MAX_WORKBOOK_BYTES = 500_000_000
HEAD_ROWS = 200
_FIRST_BYTES = 1 << 16
_CHUNK_BYTES = 1 << 23
_BATCH_ROWS = 1 << 18
_LONGEST_LINE = 1 << 20

Batch = list[pa.Array]


class RawTable:
    """A table whose columns have no roles yet."""

    def __init__(
        self, name: str, rows: Rows, has_header: bool | None = None, notes: tuple[str, ...] = ()
    ) -> None:
        self.name, self.rows, self.has_header, self.notes = name, rows, has_header, notes
        self.head = rows[:HEAD_ROWS]
        self.overlong = 0  # rows with more cells than the table has columns, which are left out
        self.overlong_example = ""
        if not rows:
            raise IgplError(f"{name} is empty. Export it again.")
        if max(map(len, self.head)) > MAX_COLUMNS:
            raise IgplError(f"{name} has more than {MAX_COLUMNS:,} columns. Give one row for each rating.")

    def batches(self, layout: Layout, positions: list[int]) -> Iterator[Batch]:
        """These columns of the data rows, a bounded number of rows at a time."""
        yield self._columns(self.rows[layout.start :], layout, positions)

    def _columns(self, rows: Rows, layout: Layout, positions: list[int]) -> Batch:
        width = len(layout.names)
        fitting = [row for row in rows if len(row) <= width or not any(row[width:])]
        if len(fitting) < len(rows):
            self.overlong += len(rows) - len(fitting)
            self.overlong_example = " | ".join(next(row for row in rows if any(row[width:])))[:80]
        return [
            pa.array([row[at] if at < len(row) else "" for row in fitting], pa.string()) for at in positions
        ]


class TextTable(RawTable):
    """Read in chunks: by pyarrow where a chunk is regular, and cell by cell where it is not."""

    def __init__(self, source: Source, columns: int) -> None:
        self.source = source
        first = next(self._chunks(), b"")
        self._check_length(first)
        text = cells.decode(first)
        self.separator = cells.find_separator(text, columns, spaced_words=True)
        super().__init__(source.name, cells.split_rows(text, self.separator))

    def batches(self, layout: Layout, positions: list[int]) -> Iterator[Batch]:
        yield from super().batches(layout, positions)
        width = Counter(map(len, self.rows)).most_common(1)[0][0]
        chunks = self._chunks()
        next(chunks)
        for chunk in chunks:
            chunk = chunk if chunk.isascii() else cells.decode(chunk).encode()
            batch = self._parse_regular(chunk, width, len(layout.names), positions)
            yield batch or self._columns(cells.split_rows(chunk.decode(), self.separator), layout, positions)

    def _parse_regular(self, chunk: bytes, width: int, named: int, positions: list[int]) -> Batch | None:
        separator = self.separator.encode()
        irregular = [b"\0", *([b"  ", b"\n "] if separator == b" " else [])]
        if quotes := chunk.count(b'"') if separator != b"::" else 0:
            irregular += [separator + b' "', b'\n "']
        if quotes % 2 or width <= max(positions) or any(mark in chunk for mark in irregular):
            return None
        names = [str(at) for at in range(width)]
        wanted = [names[at] for at in positions]
        if separator == b"::":
            chunk, parsing = (
                chunk.replace(b"::", b"\x1f"),
                pyarrow.csv.ParseOptions(delimiter="\x1f", quote_char=False),
            )
        else:
            parsing = pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=quotes > 0)
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(chunk),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(chunk) + 1),
                parsing,
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), include_columns=wanted + names[named:]
                ),
            )
        except pa.ArrowInvalid:
            return None
        if any(pc.any(pc.not_equal(table[name], "")).as_py() for name in names[named:]):
            return None
        return [table[name].combine_chunks() for name in wanted]

    def _blocks(self) -> Iterator[bytes]:
        with cells.unpacking(self.source.name), self.source.open() as stream:
            block, total = stream.read(_FIRST_BYTES), 0
            # Lines can be cut apart as bytes in every encoding but UTF-16.
            is_wide = block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            wide = codecs.getincrementaldecoder("utf-16")()
            while block:
                cells.check_size(
                    f"{self.source.name}, once unpacked,", total := total + len(block), self.source.limit
                )
                yield wide.decode(block).encode() if is_wide else block
                block = stream.read(_CHUNK_BYTES)

    def _chunks(self) -> Iterator[bytes]:
        """Whole rows, of which the first chunk holds few."""
        blocks = self._blocks()
        pending = next(blocks, b"")
        for block in chain(blocks, [b""]):
            end = _end_of_rows(pending)
            if len(pending) - end > _LONGEST_LINE:
                raise IgplError(
                    f"{self.source.name} has a line longer than 1 MB. Give one row for each rating."
                )
            if not block:
                yield pending
            elif end:
                yield pending[:end]
            pending = pending[end:] + block

    def _check_length(self, first: bytes) -> None:
        """Count the lines, which is far quicker than reading them, if the first ones suggest too many."""
        if 2 * first.count(b"\n") * self.source.size > MAX_ROWS * len(first):
            lines = 0
            for block in self._blocks():
                check_rows(self.source.name, (lines := lines + block.count(b"\n")) - HEAD_ROWS)


class ParquetTable(RawTable):
    def __init__(self, source: Source) -> None:
        self.source = source
        with self._open() as file:
            check_rows(source.name, file.metadata.num_rows)
            first = next(file.iter_batches(HEAD_ROWS), None)
            rows = [] if first is None else zip(*map(_first_cells, first.columns), strict=True)
            super().__init__(source.name, [file.schema_arrow.names, *map(list, rows)], has_header=True)

    def batches(self, layout: Layout, positions: list[int]) -> Iterator[Batch]:
        names = [self.head[0][at] for at in positions]
        with self._open() as file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=names):
                yield [batch[name] for name in names]

    @contextmanager
    def _open(self) -> Iterator["pyarrow.parquet.ParquetFile"]:
        from pyarrow.parquet import ParquetFile

        with cells.unpacking(self.source.name), self.source.open() as stream:
            try:
                file = ParquetFile(stream)
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                limit = min(self.source.limit, MAX_WORKBOOK_BYTES + 100 * self.source.size)
                cells.check_size(
                    f"{self.source.name}, once unpacked,", sum(g.total_byte_size for g in groups), limit
                )
                # As dictionaries, so that a long text repeated in every row is not unpacked into each.
                yield ParquetFile(stream, metadata=file.metadata, read_dictionary=file.schema_arrow.names)
            except pa.ArrowException as error:
                raise ValueError(error) from error


class FrameTable(RawTable):
    def __init__(self, frame: pd.DataFrame) -> None:
        check_rows("The frame", len(frame))
        self.frame = frame = flat_frame(frame)
        has_header = list(frame.columns) != list(range(frame.shape[1]))
        head = frame.head(HEAD_ROWS)
        rows = [
            list(row)
            for row in zip(*(_first_cells(_to_arrow(cells)) for _, cells in head.items()), strict=True)
        ]
        super().__init__("The frame", [list(map(str, frame.columns))] * has_header + rows, has_header)

    def batches(self, layout: Layout, positions: list[int]) -> Iterator[Batch]:
        for start in range(0, len(self.frame), _BATCH_ROWS):
            yield [_to_arrow(self.frame.iloc[start : start + _BATCH_ROWS, at]) for at in positions]


def open_table(source: Source | pd.DataFrame, columns: int, sheet: str | None = None) -> RawTable:
    """Tell the format from the content, since names and extensions are often wrong."""
    if isinstance(source, pd.DataFrame):
        return FrameTable(source)
    source = source.unpacked()
    start = source.start(4)
    if start == b"PAR1":
        return ParquetTable(source)
    if start == b"\xd0\xcf\x11\xe0":
        raise IgplError(
            f"{source.name} is an old or locked Excel file. Save it as xlsx or CSV, with no password."
        )
    if start != cells.ZIP_START:
        return TextTable(source, columns)
    cells.check_size(source.name, source.size, MAX_WORKBOOK_BYTES)
    sheets = cells.read_sheets(source.start(MAX_WORKBOOK_BYTES), MAX_WORKBOOK_BYTES)
    filled = [name for name in sheets if sheets[name]]
    if sheet is not None and sheet not in sheets:
        raise IgplError(f"{source.name} has no sheet {sheet!r}. Choose from: {', '.join(filled)}.")
    longest = max(filled, key=lambda name: len(sheets[name]), default="")
    note = f"Read only the sheet {longest}, the longest of {', '.join(filled)}. Choose another with --sheet."
    notes = (note,) if sheet is None and len(filled) > 1 else ()
    return RawTable(source.name, sheets.get(sheet or longest, []), notes=notes)


def check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise IgplError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Use a sample of its users.")


def flat_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with the named levels of its index as columns."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def _end_of_rows(data: bytes) -> int:
    """The position after the last line end that is not inside quotes."""
    last = end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    quotes = data.count(b'"', 0, end)
    while quotes % 2 and 0 < end > last - _FIRST_BYTES:
        previous = data.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - data.count(b'"', previous, end), previous
    return last if quotes % 2 or not end else end


def _first_cells(column: pa.Array) -> list[str]:
    return ["" if (value := cell.as_py()) is None else str(value)[:1000] for cell in column]


def _to_arrow(column: pd.Series) -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
    except (
        pa.ArrowException,
        OverflowError,
        TypeError,
        ValueError,
    ):  # such as numbers and text in one column
        texts = (str(cell).encode(errors="backslashreplace") for cell in column)
        array = pa.array(list(texts), pa.string(), mask=column.isna().to_numpy())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array

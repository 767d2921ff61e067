"""Text with a row on each line, whatever separates its cells."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from igpl_engine.errors import IgplError
from igpl_engine.reading import raw
from igpl_engine.reading.cells import Rows, parse_number
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.raw import HEAD_ROWS, Batch, RawTable, check_rows, columns_of
from igpl_engine.reading.sources import Source
from igpl_engine.reading.text import LONGEST_LINE, utf8_blocks

_SPACE, _COLONS = " ", "\x1f"  # a CSV reader takes one character, so "::" is replaced by the second
_SEPARATORS = ("\t", _COLONS, ";", ",", "|", _SPACE)  # the earlier wins a tie
_END = "\x01"  # a line added after the last, which a quote that is never closed swallows
_UNCLOSED = 'A cell opens a quote (") and never closes it, or is far too long. Correct it and try again.'
_BATCH_BYTES = 1 << 23
_SPACED_DECIMAL = re.compile(r"[^\s,]+ +[^\s,]+ +-?\d+,\d+( +[^\s,]+)*")  # ann 7 4,5
_TYPED_DECIMAL = re.compile(rb"(, \d+),(?=\d\d?(?:, |\s*$))", re.M)


class DelimitedTable(RawTable):
    def __init__(
        self, source: Source, first: bytes, encoding: str | None, columns: int, spaced_words: bool
    ) -> None:
        self._source, self._encoding = source, encoding
        start = first[:65536]
        self.separator = _find_separator(start.decode(errors="ignore"), columns, spaced_words)
        # Where a space follows every other comma, the one in "ann, 7, 4,5" is a decimal comma.
        pointed, decimals = _TYPED_DECIMAL.subn(rb"\1.", start)
        self._has_typed_decimals = bool(decimals) and not re.search(rb',\S|"', pointed)
        with closing(self._blocks()) as blocks:
            head = list(islice(self._numbered_rows(islice(blocks, 2)), HEAD_ROWS))
        self._last_lines = [0, *(line for line, _ in head)]
        super().__init__(source.name, [row for _, row in head])
        if 2 * first.count(b"\n") * source.size > raw.MAX_ROWS * len(first):
            lines = 0  # counting them is far quicker than reading them
            for block in utf8_blocks(source, encoding):
                check_rows(source.name, (lines := lines + block.count(b"\n")) - HEAD_ROWS)

    def rows(self) -> Iterator[list[str]]:
        return (row for _, row in self._numbered_rows(self._blocks()))

    def batches(self, layout: Layout, positions: list[int]) -> Iterator[Batch]:
        gathered: list[pa.Table] = []
        for part in chain(self._parts(layout, positions), [None]):
            if gathered and (part is None or sum(table.nbytes for table in gathered) > _BATCH_BYTES):
                yield [_unquoted(column.combine_chunks()) for column in pa.concat_tables(gathered).columns]
                gathered = []
            gathered.append(part)

    def _parts(self, layout: Layout, positions: list[int]) -> Iterator[pa.Table]:
        """pyarrow reads the rows of the usual length. It hands back the others, which keep their places."""
        usual = Counter(map(len, self.head[layout.start :])).most_common(1)
        width = max(usual[0][0] if usual else 0, 2, max(positions) + 1)
        names = [str(at) for at in range(width)]
        wanted, spare = [names[at] for at in positions], names[len(layout.names) :]
        others: deque[tuple[int, str]] = deque()  # with the number of usual rows before each
        set_aside = done = 0

        def keep_aside(row: pyarrow.csv.InvalidRow) -> str:
            nonlocal set_aside
            set_aside += 1
            if not row.text.isspace():
                others.append((row.number - set_aside, row.text))
            return "skip"

        blocks = self._blocks()
        first = b"".join(next(blocks).splitlines(keepends=True)[self._last_lines[layout.start] :])
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.separator,
            quote_char=self.separator != _COLONS and '"',
            newlines_in_values=True,
            invalid_row_handler=keep_aside,
        )
        has_ended = False
        for part in _parsed(chain([first], blocks), names, list(dict.fromkeys(wanted + spare)), parsing):
            places, rows = np.arange(len(part)), []
            if spare:
                filled = np.any([pc.not_equal(pc.utf8_trim_whitespace(part[n]), "") for n in spare], axis=0)
                for row in part.filter(filled).to_pylist():
                    self._fits([row.get(name, "…") for name in names], layout)
                places = places[~filled]
            late = []
            while others and others[0][0] <= done + len(part):
                place, text = others.popleft()
                has_ended = text == _END
                for row in [] if has_ended else self._cells([text]):
                    if self._fits(row, layout):
                        late.append(place - done - 0.5)
                        rows.append(row)
            done, table = done + len(part), part.select(wanted)
            if rows or len(places) < len(part):
                both = pa.concat_tables([table.take(places), pa.table(columns_of(rows, positions), wanted)])
                table = both.take(np.argsort(np.concatenate([places, late]), kind="stable"))
            yield table
        if not has_ended:
            raise IgplError(_UNCLOSED)

    def _blocks(self) -> Generator[bytes, None, None]:
        """The text, with one character between any two cells."""
        for number, block in enumerate(utf8_blocks(self._source, self._encoding)):
            if len(block) - max(block.rfind(b"\n", 0, -1), block.rfind(b"\r", 0, -2)) > LONGEST_LINE:
                raise IgplError(
                    f"{self._source.name} has a line longer than 1 MB. Give one row for each rating."
                )
            if not number:
                block = re.sub(rb'\A"?sep=."?[\r\n]', b"", block)  # Excel's hint
            if self.separator == _COLONS:
                block = block.replace(b"::", _COLONS.encode())
            elif self.separator == _SPACE and any(mark in block for mark in (b"  ", b"\n ", b" \n", b" \r")):
                block = re.sub(rb"(?m)^ +| +(?=[ \r\n])", b"", block)
            elif self._has_typed_decimals:
                block = _TYPED_DECIMAL.sub(rb"\1.", block)
            yield block
        yield f"\n{_END}\n".encode()

    def _numbered_rows(self, blocks: Iterable[bytes]) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with the number of its last line."""
        reader = _reader(_lines(blocks), self.separator)
        try:
            for row in filter(None, reader):
                if row == [_END]:
                    return
                if row[-1].endswith(f"{_END}\n"):
                    raise IgplError(f"{_UNCLOSED} It starts with {row[-1][:30]!r}.")
                if any(cells := self._stripped(row)):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise IgplError(_UNCLOSED) from error

    def _cells(self, lines: list[str]) -> Rows:
        return [row for _, row in self._numbered_rows(line.encode() for line in lines)]

    def _stripped(self, row: list[str]) -> list[str]:
        return [cell.strip() for cell in row if cell or self.separator != _SPACE]


class _Feed(io.RawIOBase):
    """Blocks as the file that pyarrow reads, in a thread of its own. An error waits for the caller."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self.blocks = filter(None, blocks)
        self.error: IgplError | None = None

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        try:
            return next(self.blocks, b"")
        except IgplError as error:
            self.error = error
            return b""


def _parsed(
    blocks: Iterator[bytes], names: list[str], wanted: list[str], parsing: pyarrow.csv.ParseOptions
) -> Iterator[pa.Table]:
    """The wanted columns of each block, and an empty table at the end."""
    feed, schema = _Feed(blocks), pa.schema(dict.fromkeys(wanted, pa.string()))
    reading = pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=8 * LONGEST_LINE)
    converting = pyarrow.csv.ConvertOptions(check_utf8=False, column_types=schema, include_columns=wanted)
    try:
        with pyarrow.csv.open_csv(feed, reading, parsing, converting) as reader:
            yield from (pa.Table.from_batches([batch]) for batch in reader)
    except pa.ArrowInvalid as error:
        raise feed.error or IgplError(_UNCLOSED) from error
    finally:
        feed.blocks = filter(None, ())
    if feed.error:
        raise feed.error
    yield schema.empty_table()


def _find_separator(text: str, columns: int, spaced_words: bool) -> str:
    """The separator that most evenly cuts the first lines. Of equals, one that gives `columns` cells."""
    lines = [line.strip(_SPACE) for line in re.split(r"[\r\n]+", text)[:HEAD_ROWS] if line.strip()]
    lines = [line.replace("::", _COLONS) for line in lines if not line.startswith("# ")]

    def score(separator: str) -> tuple[float, bool]:
        cut = [line for line in lines if separator != "," or not _SPACED_DECIMAL.fullmatch(line)]
        rows = [next(_reader([line], separator)) for line in (cut if spaced_words else lines)]
        if separator == _SPACE and not spaced_words:
            rows = [row for row in rows if all(parse_number(cell) is not None for cell in row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        usual, count = widths.most_common(1)[0] if widths else (0, 0)
        return (0.45 if separator == _SPACE else 1) * (widths.total() + count), usual >= columns

    return max(_SEPARATORS, key=score)


def _reader(lines: Iterable[str], separator: str) -> "csv.Reader":  # type: ignore[name-defined]
    return csv.reader(
        lines, delimiter=separator, quotechar=None if separator == _COLONS else '"', skipinitialspace=True
    )


def _lines(blocks: Iterable[bytes]) -> Iterator[str]:
    rest = ""
    for block in blocks:
        *lines, rest = io.StringIO(rest + block.decode(), newline="").readlines() or [""]
        yield from lines
    yield rest


def _unquoted(column: pa.Array) -> pa.Array:
    """pyarrow takes the quotes of `a, "b"` for text, as a space comes before them."""
    if not pc.any(pc.starts_with(column, " ")).as_py():
        return column
    return pc.replace_substring_regex(column, r'^ +"(.*)" *$', r"\1")

"""Tables whose columns have names and types: pandas frames and Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice

import pandas as pd
import pyarrow as pa

from igpl_engine.reading.layout import Layout
from igpl_engine.reading.raw import BATCH_ROWS, HEAD_ROWS, Batch, RawTable, check_rows
from igpl_engine.reading.sources import Source, unpacking
from igpl_engine.reading.values import to_arrow

_ALWAYS_UNPACKED = 500_000_000


class _TypedTable(RawTable):
    def __init__(self, name: str, names: list[str], has_header: bool = True) -> None:
        self._names, self.has_header = names, has_header
        super().__init__(name, list(islice(self.rows(), HEAD_ROWS)), has_header)

    def rows(self) -> Iterator[list[str]]:
        batches = self._read(list(range(len(self._names))), HEAD_ROWS)
        rows = (list(row) for batch in batches for row in zip(*map(_cells, batch), strict=True))
        return filter(any, chain([self._names] if self.has_header else [], rows))

    def batches(self, layout: Layout, positions: list[int]) -> Iterator[Batch]:
        return self._read(positions, BATCH_ROWS)

    def _read(self, positions: list[int], rows: int) -> Iterator[Batch]:
        raise NotImplementedError


class FrameTable(_TypedTable):
    def __init__(self, frame: pd.DataFrame, name: str = "The frame") -> None:
        check_rows(name, len(frame))
        levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
        self.frame = frame.reset_index(levels) if levels else frame
        labels = list(self.frame.columns)
        super().__init__(name, list(map(str, labels)), labels != list(range(len(labels))))

    def _read(self, positions: list[int], rows: int) -> Iterator[Batch]:
        for start in range(0, len(self.frame), rows):
            yield [to_arrow(self.frame.iloc[start : start + rows, at]) for at in positions]


class ParquetTable(_TypedTable):
    def __init__(self, source: Source) -> None:
        self._source = source
        with self._open() as file:
            check_rows(source.name, file.metadata.num_rows)
            self.is_nested = any("struct<" in str(field.type) for field in file.schema_arrow)
            super().__init__(source.name, file.schema_arrow.names)

    def records(self) -> Iterator[list[dict]]:
        with self._open() as file:
            yield from (batch.to_pylist() for batch in file.iter_batches(BATCH_ROWS // 16))

    def _read(self, positions: list[int], rows: int) -> Iterator[Batch]:
        names = [self._names[at] for at in positions]
        with self._open() as file:
            for batch in file.iter_batches(rows, columns=names):
                yield [batch[name] for name in names]

    @contextmanager
    def _open(self) -> Iterator["pa.parquet.ParquetFile"]:
        from pyarrow.parquet import ParquetFile

        source = self._source
        with unpacking(source.name), source.open() as stream:
            try:
                file = ParquetFile(stream)
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                size = sum(group.total_byte_size for group in groups)
                source.check_size(size, _ALWAYS_UNPACKED + 100 * source.size)
                # As dictionaries, so that a long text repeated in every row is not unpacked into each.
                yield ParquetFile(
                    stream,
                    metadata=file.metadata,
                    read_dictionary=[
                        one.name for one in file.schema_arrow if not pa.types.is_nested(one.type)
                    ],
                    page_checksum_verification=True,
                )
            except pa.ArrowException as error:
                raise ValueError(error) from error


def _cells(column: pa.Array) -> list[str]:
    return [_cell(value) for value in column.to_pylist()]


def _cell(value: object) -> str:
    if isinstance(value, list):
        return "|".join(map(_cell, value))
    return "" if value is None else str(value).strip()

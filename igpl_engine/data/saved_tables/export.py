"""Tables as CSV or Parquet files, written a bounded number of rows at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from igpl_engine.core.columns import TIMESTAMP
from igpl_engine.core.dataset import NO_TIME, Dataset
from igpl_engine.data.export import to_csv
from igpl_engine.errors import IgplError
from igpl_engine.runtime.writing import check_writable, written_whole

_ROWS_AT_ONCE = 500_000


def check_table_path(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in (".parquet", ".csv"):
        raise IgplError(f"Cannot tell the format of {path}. End its name in .parquet or .csv.")
    check_writable(path, overwrite)


def write_tables(tables: Iterator[pa.Table], path: Path) -> None:
    """One file, which appears whole or not at all, in the format that its name says."""
    with written_whole(path) as draft, draft.open("wb") as file:
        (write_csv if path.suffix.lower() == ".csv" else _write_parquet)(tables, file)


def write_csv(tables: Iterator[pa.Table], file: IO[bytes]) -> None:
    for number, table in enumerate(tables):
        file.write(to_csv(table.to_pandas(), header=number == 0).encode())


def event_tables(dataset: Dataset) -> Iterator[pa.Table]:
    """Every row, a test split's last, in the columns of `Dataset.events`. An unknown time is left blank."""
    for rows in (dataset.arrays, *filter(None, [dataset.test_arrays])):
        for start in range(0, max(len(rows), 1), _ROWS_AT_ONCE):
            frame = dataset.frame_of(rows.take(slice(start, start + _ROWS_AT_ONCE)))
            if dataset.has_dates:
                frame[TIMESTAMP] = frame[TIMESTAMP].astype("Int64").mask(frame[TIMESTAMP] == NO_TIME)
            elif dataset.times_are_order:
                frame = frame.rename(columns={TIMESTAMP: "order"})
            yield pa.Table.from_pandas(frame, preserve_index=False)


def item_tables(dataset: Dataset) -> Iterator[pa.Table]:
    yield pa.Table.from_pandas(dataset.items, preserve_index=False)


def _write_parquet(tables: Iterator[pa.Table], file: IO[bytes]) -> None:
    first = next(tables)
    with pq.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)

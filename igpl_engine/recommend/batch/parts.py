"""The finished parts of a batch, kept in one SQLite file beside the output until that is whole."""

import sqlite3
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from igpl_engine.data.saved_tables.export import write_tables
from igpl_engine.errors import IgplError

_FORMAT_VERSION = 1
_ROWS_AT_ONCE = 100_000


class Parts:
    """A part is stored whole or not at all, and only one run at a time can hold the file."""

    def __init__(self, out: Path, identity: str, overwrite: bool) -> None:
        self.out, self.path = out, out.with_name(f"{out.name}.unfinished")
        self._identity, self._overwrite = identity, overwrite

    def __enter__(self) -> Self:
        try:
            self._database = sqlite3.connect(self.path, timeout=0)
        except sqlite3.Error as error:
            raise self._explained(error) from None
        try:
            self._claim()
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self._database.close()
        if isinstance(error, sqlite3.Error | pa.ArrowException):
            raise self._explained(error) from None
        if error is None:
            self.path.unlink()

    def finished(self) -> set[int]:
        """The first user of each stored part."""
        return {first for (first,) in self._database.execute("SELECT first FROM parts")}

    def add(self, first: int, lists: pd.DataFrame) -> None:
        with self._database:
            self._database.execute(
                "INSERT INTO parts VALUES (?, ?, ?)", (first, len(lists), lists.to_parquet())
            )

    def join(self) -> int:
        """Write the output, which appears whole or not at all, and return its number of rows."""
        write_tables(self._tables(), self.out)
        return self._database.execute("SELECT sum(size) FROM parts").fetchone()[0]

    def _claim(self) -> None:
        execute = self._database.execute
        execute("PRAGMA locking_mode = EXCLUSIVE")
        with self._database:
            execute("BEGIN EXCLUSIVE")
            if execute("PRAGMA user_version").fetchone()[0] > _FORMAT_VERSION:
                raise IgplError(f"{self.path} is from a newer IGPL Explorer. Upgrade, or delete it.")
            execute(f"PRAGMA user_version = {_FORMAT_VERSION}")
            execute("CREATE TABLE IF NOT EXISTS run (identity TEXT)")
            execute("CREATE TABLE IF NOT EXISTS parts (first INTEGER PRIMARY KEY, size INTEGER, lists BLOB)")
            if execute("SELECT identity FROM run").fetchone() == (self._identity,):
                return
            if self.finished() and not self._overwrite:
                raise IgplError(
                    f"{self.path} is from a run with other data, another model or other options. "
                    "Repeat those to resume it, or start afresh.",
                    "overwrite",
                )
            execute("DELETE FROM parts")
            execute("DELETE FROM run")
            execute("INSERT INTO run VALUES (?)", (self._identity,))

    def _tables(self) -> Iterator[pa.Table]:
        """The parts in the users' order, gathered into a bounded number of rows at a time."""
        gathered, rows = [], 0
        for (lists,) in self._database.execute("SELECT lists FROM parts ORDER BY first"):
            gathered.append(pq.ParquetFile(BytesIO(lists)).read().replace_schema_metadata())
            rows += len(gathered[-1])
            if rows >= _ROWS_AT_ONCE:
                yield pa.concat_tables(gathered)
                gathered, rows = [], 0
        if gathered:
            yield pa.concat_tables(gathered)

    def _explained(self, error: Exception) -> IgplError:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            return IgplError(f"Another run is writing {self.out}. Wait for it, or choose another name.")
        return IgplError(
            f"Cannot finish {self.out}: {error}. If the disk is full, make room and run the same again. "
            f"If {self.path} is damaged, delete it."
        )

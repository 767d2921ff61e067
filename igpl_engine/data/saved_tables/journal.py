"""Batches that a saved table has been promised, numbered from 1, in a SQLite file beside its revisions."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_digest, xxh3_128_digest

from igpl_engine.core.storage import DAMAGED, NEWER
from igpl_engine.errors import IgplError
from igpl_engine.runtime.writing import sync_folder

KEYS_KEPT = 1_000_000  # of the latest batches
_FORMAT_VERSION = 2  # which added returns, baskets, numbers, and hidden and deleted items
_PATIENCE = 30  # seconds to wait for another process
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE receipts (number INTEGER PRIMARY KEY, key BLOB UNIQUE, digest BLOB NOT NULL);
CREATE TABLE batches (number INTEGER PRIMARY KEY, at INTEGER, content BLOB, checksum BLOB);
PRAGMA user_version = {_FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Receipt:
    batch: int  # a snapshot holds this batch if its own `batch` is at least as high
    is_new: bool  # False for a repeat of a key, which changed nothing
    table_id: str = ""  # a table that replaces another numbers its batches anew


@dataclass(frozen=True)
class Batch:
    at: int  # when it arrived, in seconds since 1970
    content: dict[str, Any]


class Journal:
    """The writing end. Make it under the library's lock, and use it from one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _explained():
            self._database = sqlite3.connect(
                path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
            has_schema = _has_schema(self._database)
            # A commit is then one write and one fsync, and never waits for a reader. On macOS, only a
            # full fsync reaches the disk.
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                "PRAGMA secure_delete = ON;"
            )
            if not has_schema:
                self._database.executescript(_SCHEMA)
                sync_folder(path.parent)

    def close(self) -> None:
        self._database.close()

    def append(self, content: dict[str, Any], key: str | None, after: int) -> Receipt:
        """Put a batch on disk, with a number above `after` even if this file had to be made anew."""
        written, execute = json.dumps(content, sort_keys=True).encode(), self._database.execute
        digest = xxh3_64_digest(written)[:4]  # enough to tell a retry, too little to tell what it held
        hashed = None if key is None else xxh3_128_digest(key.encode(errors="surrogatepass"))
        with _explained(), self._database:
            execute("BEGIN IMMEDIATE")
            if earlier := execute("SELECT number, digest FROM receipts WHERE key = ?", (hashed,)).fetchone():
                if earlier[1] != digest:
                    raise IgplError(
                        "This key was used for a different batch. Give each batch its own.", "key"
                    )
                return Receipt(earlier[0], is_new=False)
            number, at = max(_last(self._database), after) + 1, int(time.time())
            if execute("PRAGMA user_version").fetchone()[0] < _FORMAT_VERSION:
                execute(f"PRAGMA user_version = {_FORMAT_VERSION}")
            execute("INSERT INTO receipts VALUES (?, ?, ?)", (number, hashed, digest))
            execute(
                "INSERT INTO batches VALUES (?, ?, ?, ?)", (number, at, written, xxh3_64_digest(written, at))
            )
        return Receipt(number, is_new=True)

    def drop_through(self, number: int) -> None:
        """Forget batches that no revision needs. Their keys stay known."""
        with _explained(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            self._database.execute("DELETE FROM batches WHERE number <= ?", (number,))
            self._database.execute("DELETE FROM receipts WHERE number <= ?", (number - KEYS_KEPT,))

    def scrub(self) -> None:
        """Leave no trace of dropped batches in the file's free space, or in its log."""
        with _explained():
            self._database.execute("VACUUM")
            if self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise IgplError("Another program keeps the table's journal busy. Close it, and try again.")


def last_batch(path: Path) -> int:
    with _reading(path) as database:
        return _last(database) if database else 0


def read_batches(path: Path, after: int) -> list[Batch]:
    """Every batch whose number is above `after`."""
    with _reading(path) as database:
        if database is None:
            return []
        rows = database.execute(
            "SELECT at, content, checksum FROM batches WHERE number > ? ORDER BY number", (after,)
        ).fetchall()
        if len(rows) != max(_last(database) - after, 0) or not all(_is_intact(*row) for row in rows):
            raise IgplError(DAMAGED)
    return [Batch(at, json.loads(content)) for at, content, _ in rows]


def _is_intact(at: object, content: object, checksum: object) -> bool:
    return isinstance(at, int) and isinstance(content, bytes) and xxh3_64_digest(content, at) == checksum


def _last(database: sqlite3.Connection) -> int:
    return database.execute("SELECT coalesce(max(number), 0) FROM receipts").fetchone()[0]


def _has_schema(database: sqlite3.Connection) -> bool:
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > _FORMAT_VERSION:
        raise IgplError(NEWER)
    return bool(database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0])


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection | None]:
    """One unchanging view of the journal, or None if nothing was ever appended."""
    if not path.exists():
        yield None
        return
    # SQLite would make a log even to read. Where it cannot, and there is none, nobody is writing.
    is_still = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    address = f"{path.absolute().as_uri()}?mode=ro&immutable={is_still:d}"
    with _explained(), closing(sqlite3.connect(address, timeout=_PATIENCE, uri=True)) as database:
        database.execute("BEGIN")
        yield database if _has_schema(database) else None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, UnicodeDecodeError, TypeError) as error:
        # SQLITE_ERROR is a fault in a statement, which only a changed schema can cause here.
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
        if isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR:
            raise IgplError(
                f"Cannot use the table's journal: {error}. Check the disk, and try again."
            ) from error
        raise IgplError(DAMAGED) from error

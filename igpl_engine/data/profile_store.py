"""Named profiles in SQLite.

A profile is a log of entries, each kept as it was given. A click adds one row, so two tabs cannot
overwrite each other, and undoing an import is deleting its rows: what they hid shows again.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pandas as pd

from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.core.scales import ScaleError, ScaleLike, describe
from igpl_engine.errors import IgplError
from igpl_engine.paths import home
from igpl_engine.profiles import entries
from igpl_engine.profiles.entries import Entry, Mark, Resolved
from igpl_engine.profiles.importing import Source, read_entries
from igpl_engine.profiles.profile import Profile
from igpl_engine.titles.matching import Reference, matcher_for

FORMAT_VERSION = 1
LONGEST_NAME = 80
_REMEMBERED_PROFILES = 32

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS profiles (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
    history BLOB NOT NULL DEFAULT (randomblob(16))  -- changes whenever imported rows do
);
CREATE TABLE IF NOT EXISTS imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE,
    source TEXT NOT NULL, size INTEGER NOT NULL, time REAL NOT NULL
);
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE,
    import INTEGER REFERENCES imports ON DELETE CASCADE,
    mark TEXT NOT NULL, label TEXT NOT NULL, rating REAL, low REAL, high REAL, removed INTEGER NOT NULL,
    title TEXT, year INTEGER, original_title TEXT, imdb_id TEXT, item TEXT, catalogue TEXT, medium TEXT,
    absent_from TEXT
);
CREATE INDEX IF NOT EXISTS entries_by_profile ON entries (profile);
CREATE INDEX IF NOT EXISTS entries_by_import ON entries (import);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_REFERENCE = ", ".join(Reference._fields)
_ENTRY = f"mark, label, rating, low, high, removed, {_REFERENCE}"
_SLOTS = ", ".join("?" * len(Reference._fields))


class Import(NamedTuple):
    id: int
    source: str
    rows: int
    time: float  # seconds since 1970


@dataclass
class _Loaded:
    """The part of a log that is already matched, so that a click costs only its own row."""

    state: tuple[list[Resolved], pd.DataFrame] | None = None


_loaded: WeakKeyDictionary[Dataset, Any] = WeakKeyDictionary()


class ProfileStore:
    """One person's, or one household's, profiles. It holds no connection, so threads can share it."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path) if path else home() / "profiles.sqlite"

    def names(self) -> list[str]:
        """The profiles, oldest first."""
        with self._transaction(write=False) as db:
            return [name for (name,) in db.execute("SELECT name FROM profiles ORDER BY id")]

    def create(self, name: str, *, exist_ok: bool = False) -> str:
        """Add an empty profile, and give its name as it is stored."""
        name = _clean_name(name)
        with self._transaction() as db:
            if (
                not db.execute("INSERT OR IGNORE INTO profiles (name) VALUES (?)", [name]).rowcount
                and not exist_ok
            ):
                raise _taken(name)
        return name

    def rename(self, name: str, new_name: str) -> str:
        new_name = _clean_name(new_name)
        with self._transaction() as db:
            update = "UPDATE OR IGNORE profiles SET name = ? WHERE id = ?"
            if not db.execute(update, [new_name, _find(db, name)[0]]).rowcount:
                raise _taken(new_name)
        return new_name

    def delete(self, name: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM profiles WHERE id = ?", [_find(db, name)[0]])

    def load(self, name: str, dataset: Dataset) -> Profile:
        """The profile in this data set's ids and on its scale. Its report covers the imported rows."""
        if dataset not in _loaded:
            _loaded[dataset] = lru_cache(_REMEMBERED_PROFILES)(lambda *key: _Loaded())
        with self._transaction(write=False) as db:
            profile, history = _find(db, name)
            loaded = _loaded[dataset](self.path, history)
            resolved, report = loaded.state or ([], None)
            select = f"SELECT id, import, {_ENTRY} FROM entries WHERE profile = ? AND id > ? ORDER BY id"
            rows = db.execute(select, [profile, resolved[-1].row if resolved else 0]).fetchall()
        resolved = resolved + entries.resolve(((row[0], _entry(*row[2:])) for row in rows), dataset)
        if report is None:
            imported = [one for one, row in zip(resolved, rows, strict=True) if row[1] is not None]
            report = entries.build_report(imported, dataset)
        loaded.state = resolved, report
        return entries.build_profile(resolved, report.copy(deep=False), dataset)

    def rate(self, name: str, dataset: Dataset, item: str, rating: float) -> None:
        scale = dataset.scale
        if not scale.low <= rating <= scale.high:
            raise ScaleError(f"{rating:g} is off the scale. Give a rating from {describe(scale)}.")
        self._edit(name, Entry(Mark.RATED, matcher_for(dataset).reference(item), "", float(rating), scale))

    def unrate(self, name: str, dataset: Dataset, item: str) -> None:
        self.unmark(name, dataset, item, Mark.RATED)

    def mark(self, name: str, dataset: Dataset, item: str, mark: Mark | str) -> None:
        """Put an item on one of the lists "seen", "watchlist" and "not interested"."""
        if mark == Mark.RATED:
            raise IgplError("A rating needs a value. Use `rate`.")
        self._edit(name, Entry(Mark(mark), matcher_for(dataset).reference(item)))

    def unmark(self, name: str, dataset: Dataset, item: str, mark: Mark | str) -> None:
        self._edit(name, Entry(Mark(mark), matcher_for(dataset).reference(item), removed=True))

    def add_import(
        self, name: str, dataset: Dataset, source: Source, *, scale: ScaleLike | None = None
    ) -> Profile:
        """Add every row of a file, matched or not, and give the file's own Profile to report on."""
        reading = read_entries(source, dataset, scale)
        with self._transaction() as db:
            profile = _rewrite(db, name)
            insert = "INSERT INTO imports (profile, source, size, time) VALUES (?, ?, ?, ?)"
            number = db.execute(
                insert, [profile, reading.source, len(reading.entries), time.time()]
            ).lastrowid
            _insert(db, profile, number, reading.entries)
            rows = [
                row for (row,) in db.execute("SELECT id FROM entries WHERE import = ? ORDER BY id", [number])
            ]
        added = entries.to_profile(reading, dataset)
        return replace(added, report=added.report.assign(**{entries.ROW: rows}))

    def imports(self, name: str) -> list[Import]:
        """The imports that can be undone, latest first."""
        with self._transaction(write=False) as db:
            select = "SELECT id, source, size, time FROM imports WHERE profile = ? ORDER BY id DESC"
            return [Import(*row) for row in db.execute(select, [_find(db, name)[0]])]

    def undo_import(self, name: str, import_id: int) -> None:
        """Take an import out again. What it replaced comes back, and later edits stay."""
        with self._transaction() as db:
            db.execute(
                "DELETE FROM imports WHERE id = ? AND profile = ?", [int(import_id), _rewrite(db, name)]
            )

    def confirm(self, name: str, dataset: Dataset, row: int, item: str | None) -> None:
        """Say which item a row of the report means, or with None that this data set lacks it.

        The answer holds for every imported row that names the item in the same words.
        """
        with self._transaction() as db:
            profile = _rewrite(db, name)
            select = f"SELECT label, {_REFERENCE} FROM entries WHERE id = ? AND profile = ?"
            found = db.execute(select, [int(row), profile]).fetchone()
            if found is None:
                raise IgplError("That row is no longer in the profile. Reload the page.")
            old = Reference(*found[1:])
            new = (
                old._replace(absent_from=dataset.name)
                if item is None
                else matcher_for(dataset).reference(item)
            )
            db.execute(
                f"UPDATE entries SET ({_REFERENCE}) = ({_SLOTS}) "
                f"WHERE profile = ? AND import IS NOT NULL AND (label, {_REFERENCE}) IS (?, {_SLOTS})",
                [*new, profile, *found],
            )

    def _edit(self, name: str, entry: Entry) -> None:
        with self._transaction() as db:
            profile = _find(db, name)[0]
            db.execute(
                "DELETE FROM entries WHERE profile = ? AND import IS NULL "
                "AND (mark, item, catalogue) = (?, ?, ?)",
                [profile, entry.mark.value, entry.reference.item, entry.reference.catalogue],
            )
            _insert(db, profile, None, [entry])

    @contextmanager
    def _transaction(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                sqlite3.connect(self.path).close()
                self.path.chmod(0o600)
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as db:
                version = db.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT_VERSION:
                    raise IgplError(f"{self.path.name} is from a newer IGPL Explorer. Upgrade to open it.")
                db.executescript(
                    "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;" + ("" if version else _SCHEMA)
                )
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
                db.execute("COMMIT")
        except (sqlite3.DatabaseError, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise IgplError(
                f"The profiles in {self.path.name} cannot be used ({reason}). Check that its folder can be "
                "written to and has room, or move the file away to start afresh."
            ) from error


def _clean_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.replace("\u200d", "").isprintable():
        raise IgplError(f"Give the profile a name of 1 to {LONGEST_NAME} printable characters.")
    return name


def _taken(name: str) -> IgplError:
    return IgplError(f"There is already a profile named {name!r}. Choose another name.")


def _find(db: sqlite3.Connection, name: str) -> tuple[int, bytes]:
    found = db.execute("SELECT id, history FROM profiles WHERE name = ?", [_clean_name(name)]).fetchone()
    if found is None:
        raise IgplError(f"There is no profile named {name!r}. Choose another, or create it.")
    return found


def _rewrite(db: sqlite3.Connection, name: str) -> int:
    """The id of a profile whose imported rows are about to change, which every reader must notice."""
    profile = _find(db, name)[0]
    db.execute("UPDATE profiles SET history = randomblob(16) WHERE id = ?", [profile])
    return profile


def _insert(db: sqlite3.Connection, profile: int, import_id: int | None, new: Iterable[Entry]) -> None:
    def values(entry: Entry) -> tuple[Any, ...]:
        ends = (entry.scale.low, entry.scale.high) if entry.scale else (None, None)
        said = entry.mark.value, entry.label, entry.rating, *ends, entry.removed
        return profile, import_id, *said, *entry.reference

    insert = f"INSERT INTO entries (profile, import, {_ENTRY}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, {_SLOTS})"
    db.executemany(insert, map(values, new))


def _entry(
    mark: str, label: str, rating: float | None, low: float, high: float, removed: int, *rest: Any
) -> Entry:
    scale = None if rating is None else Scale(low, high)
    return Entry(Mark(mark), Reference(*rest), label, rating, scale, bool(removed))

"""The SQLite file behind saved profiles: its tables, its versions, and entries as rows."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.datasets.named import BUNDLED, load_named
from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import Entry, Mark
from igpl_engine.titles.matching import Reference, matcher_for

# A file of version n has had the first n of these. Never edit one: add the next.
_STEPS = (
    """
    CREATE TABLE profiles (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
        history BLOB NOT NULL DEFAULT (randomblob(16))  -- changes whenever the log does, but for a new click
    );
    CREATE TABLE imports (
        id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE,
        source TEXT NOT NULL, size INTEGER NOT NULL, time REAL NOT NULL
    );
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE,
        import INTEGER REFERENCES imports ON DELETE CASCADE,
        mark TEXT NOT NULL, label TEXT NOT NULL, rating REAL, low REAL, high REAL, removed INTEGER NOT NULL,
        title TEXT, year INTEGER, original_title TEXT, imdb_id TEXT, item TEXT, catalogue TEXT, medium TEXT,
        absent_from TEXT
    );
    CREATE INDEX entries_by_profile ON entries (profile);
    CREATE INDEX entries_by_import ON entries (import)
    """,
    """
    ALTER TABLE imports ADD file TEXT NOT NULL DEFAULT '';
    ALTER TABLE imports ADD notes TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE imports ADD low REAL;
    ALTER TABLE imports ADD high REAL;
    ALTER TABLE imports ADD undone INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE entries ADD namesake TEXT NOT NULL DEFAULT '';
    ALTER TABLE entries ADD turned_down TEXT NOT NULL DEFAULT '';
    ALTER TABLE entries ADD time INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE entries ADD click TEXT;
    ALTER TABLE entries ADD undone INTEGER NOT NULL DEFAULT 0;
    CREATE UNIQUE INDEX entries_by_click ON entries (profile, click) WHERE click IS NOT NULL;
    CREATE TABLE answers (
        profile INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE,
        words TEXT NOT NULL, meaning TEXT NOT NULL, PRIMARY KEY (profile, words)
    );
    UPDATE imports SET (low, high) = (SELECT low, high FROM entries WHERE import = imports.id AND low NOTNULL)
    """,
)
FORMAT_VERSION = len(_STEPS)
_FIELDS = ("mark", "label", "rating", "low", "high", "removed", "time", *Reference._fields)
_COLUMNS = ", ".join(_FIELDS)

Words = tuple[str, Reference]  # how a row names its item: the label, and all else that it says


@contextmanager
def transaction(path: Path, *, write: bool = True) -> Iterator[sqlite3.Connection]:
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            sqlite3.connect(path).close()
            path.chmod(0o600)
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db:
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA fullfsync = ON;")
            if _version(db) != FORMAT_VERSION:
                _upgrade(db, path)
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield db
            db.execute("COMMIT")
    except (sqlite3.DatabaseError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise IgplError(
            f"The profiles in {path.name} cannot be used ({reason}). Check that its folder can be "
            "written to and has room, or move the file away to start afresh."
        ) from error


def _version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def _upgrade(db: sqlite3.Connection, path: Path) -> None:
    db.execute("BEGIN IMMEDIATE")
    version = _version(db)  # another tab may have upgraded it meanwhile
    if version > FORMAT_VERSION:
        raise IgplError(f"{path.name} is from a newer IGPL Explorer. Upgrade to open it.")
    for step in _STEPS[version:]:
        for statement in step.split(";"):
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    db.execute("COMMIT")


def ends(scale: Scale | None) -> tuple[float | None, float | None]:
    return (scale.low, scale.high) if scale else (None, None)


def insert(
    db: sqlite3.Connection,
    profile: int,
    entries: Iterable[Entry],
    import_id: int | None = None,
    click: str | None = None,
) -> None:
    """Add entries to the log. A click that is there already is not added again."""

    def values(entry: Entry) -> tuple[Any, ...]:
        said = entry.mark.value, entry.label, entry.rating, *ends(entry.scale), entry.removed, entry.time
        return profile, import_id, click, *said, *entry.reference

    db.executemany(
        f"INSERT INTO entries (profile, import, click, {_COLUMNS}) VALUES (?, ?, ?{', ?' * len(_FIELDS)}) "
        "ON CONFLICT DO NOTHING",
        map(values, entries),
    )


def read_log(db: sqlite3.Connection, profile: int, after: int, dataset: Dataset) -> list[tuple[int, Entry]]:
    """The entries after a row that are not undone, with the person's answers put in."""
    rows = db.execute(
        f"SELECT id, import, absent_from, {_COLUMNS} FROM entries "
        "WHERE profile = ? AND id > ? AND NOT undone ORDER BY id",
        [profile, after],
    )
    log, answers = [], {} if after else read_answers(db, profile)  # an answer makes readers start again
    for row, import_id, absent_from, mark, label, rating, low, high, removed, time, *said in rows:
        written = Reference(*said)
        answer = None if import_id is None else answers.get((label, written))
        # Version 1 kept "None of these" as the name of a data set.
        if answer is None and absent_from in (dataset.edition, BUNDLED):
            answer = matcher_for(dataset if absent_from == dataset.edition else _bundled()).turn_down(written)
        scale = None if rating is None else Scale(low, high)
        entry = Entry(
            Mark(mark), written, label, rating, scale, bool(removed), time, import_id is None, import_id or 0
        )
        log.append((row, entry._replace(reference=answer, before_answer=written) if answer else entry))
    return log


@cache
def _bundled() -> Dataset:
    return load_named(BUNDLED)


def read_words(db: sqlite3.Connection, profile: int, row: int) -> Words:
    select = f"SELECT label, {', '.join(Reference._fields)} FROM entries WHERE id = ? AND profile = ?"
    if (found := db.execute(select, [row, profile]).fetchone()) is None:
        raise IgplError("That row is no longer in the profile. Reload the page.")
    return found[0], Reference(*found[1:])


def read_answers(db: sqlite3.Connection, profile: int) -> dict[Words, Reference]:
    answers = {}
    for words, meaning in db.execute("SELECT words, meaning FROM answers WHERE profile = ?", [profile]):
        label, said = json.loads(words)
        answers[label, Reference(*said)] = Reference(*json.loads(meaning))
    return answers


def write_answer(db: sqlite3.Connection, profile: int, words: Words, meaning: Reference) -> None:
    db.execute("REPLACE INTO answers VALUES (?, ?, ?)", [profile, json.dumps(words), json.dumps(meaning)])

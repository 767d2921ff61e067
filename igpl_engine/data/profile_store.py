"""Saved profiles.

A profile is a log of entries, each kept as it was given. A click or an import adds rows, so two tabs cannot
overwrite each other. Undoing sets those rows aside, so exactly what they hid shows again.
"""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import pandas as pd

from igpl_engine.arguments import public_methods
from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.core.prepared import derived
from igpl_engine.core.scales import ScaleError, ScaleLike, as_scale, describe
from igpl_engine.errors import IgplError
from igpl_engine.profiles import database
from igpl_engine.profiles.entries import Entry, ImportedFile, Mark, Resolved, as_mark
from igpl_engine.profiles.importing import Source, read_entries
from igpl_engine.profiles.profile import Profile
from igpl_engine.profiles.resolving import account_of, build_profile, build_report, resolve
from igpl_engine.runtime.paths import home
from igpl_engine.titles.matching import matcher_for

LONGEST_NAME = 80
_REMEMBERED_PROFILES = 32

Name = str | int  # a profile's name, or its id, which outlives a new name and is never used again


class ProfileGone(IgplError):
    """The profile was deleted, or there never was one of that name."""


class Import(NamedTuple):
    id: int
    source: str
    rows: int
    time: float  # seconds since 1970
    file: str = ""
    undone: bool = False


@dataclass
class _Loaded:
    """The part of a log that is already matched, so that a click costs only its own row."""

    state: tuple[list[Resolved], pd.DataFrame] | None = None


@derived
def _loaded(dataset: Dataset) -> Callable[..., _Loaded]:
    return lru_cache(_REMEMBERED_PROFILES)(lambda *key: _Loaded())


@public_methods
class ProfileStore:
    """One person's, or one household's, profiles. It holds no connection, so threads can share it.

    Each edit returns a key for `undo`. Given a key of the caller's own, it is saved once however often it
    is sent.
    """

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path) if path else home() / "profiles.sqlite"

    def profiles(self) -> dict[int, str]:
        """The profiles' names by id, oldest first."""
        with database.transaction(self.path, write=False) as db:
            return dict(db.execute("SELECT id, name FROM profiles ORDER BY id"))

    def names(self) -> list[str]:
        return list(self.profiles().values())

    def id_of(self, name: Name) -> int:
        with database.transaction(self.path, write=False) as db:
            return _find(db, name)[0]

    def create(self, name: str, *, exist_ok: bool = False) -> str:
        """Add an empty profile, and give its name as it is stored."""
        name = _clean_name(name)
        with database.transaction(self.path) as db:
            added = db.execute("INSERT OR IGNORE INTO profiles (name) VALUES (?)", [name]).rowcount
        if not added and not exist_ok:
            raise _taken(name)
        return name

    def rename(self, name: Name, new_name: str) -> str:
        new_name = _clean_name(new_name)
        with database.transaction(self.path) as db:
            update = "UPDATE OR IGNORE profiles SET name = ? WHERE id = ?"
            if not db.execute(update, [new_name, _find(db, name)[0]]).rowcount:
                raise _taken(new_name)
        return new_name

    def delete(self, name: Name) -> None:
        with database.transaction(self.path) as db:
            db.execute("DELETE FROM profiles WHERE id = ?", [_find(db, name)[0]])

    def load(self, name: Name, dataset: Dataset) -> Profile:
        """The profile in this data set's ids and on its scale. Its report covers the imported rows."""
        resolved, report = self._resolved(name, dataset)
        return build_profile(resolved, report.copy(deep=False), dataset)

    def rate(self, name: Name, dataset: Dataset, item: str, rating: float, *, key: str | None = None) -> str:
        reference, scale = matcher_for(dataset).reference(item), dataset.scale
        if not dataset.has_ratings:
            raise IgplError(f'{dataset.name} has no ratings. Mark the item as "seen" instead.', "rating")
        if not (isinstance(rating, Real) and scale.low <= rating <= scale.high):
            raise ScaleError(f"{rating!r} is off the scale. Give a number from {describe(scale)}.", "rating")
        return self._click(name, Entry(Mark.RATED, reference, "", float(rating), scale), key)

    def unrate(self, name: Name, dataset: Dataset, item: str, *, key: str | None = None) -> str:
        return self.unmark(name, dataset, item, Mark.RATED, key=key)

    def mark(self, name: Name, dataset: Dataset, item: str, mark: str, *, key: str | None = None) -> str:
        """Put an item on one of the lists "seen", "liked", "watchlist" and "not interested"."""
        if as_mark(mark, "mark") is Mark.RATED:
            raise IgplError("A rating needs a value. Use `rate`.", "mark")
        return self._click(name, Entry(Mark(mark), matcher_for(dataset).reference(item)), key)

    def unmark(self, name: Name, dataset: Dataset, item: str, mark: str, *, key: str | None = None) -> str:
        entry = Entry(as_mark(mark, "mark"), matcher_for(dataset).reference(item), removed=True)
        return self._click(name, entry, key)

    def undo(self, name: Name, key: str) -> None:
        """Take back one edit, as if it had never been made."""
        with self._rewriting(name) as (db, profile):
            db.execute("UPDATE entries SET undone = 1 WHERE profile = ? AND click = ?", [profile, str(key)])

    def add_import(self, name: Name, dataset: Dataset, source: Source, **options: Any) -> Profile:
        """Add every row of a file, matched or not, and give the file's own Profile to report on.

        The options are those of `read_profile`.
        """
        imported = read_entries(source, dataset, **options)
        with self._rewriting(name) as (db, profile):
            described = imported.source, len(imported.entries), time.time(), imported.file
            import_id = db.execute(
                "INSERT INTO imports (profile, source, size, time, file, notes, low, high) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                [profile, *described, json.dumps(imported.notes), *database.ends(imported.scale)],
            ).fetchone()[0]
            database.insert(db, profile, imported.entries, import_id)
        return self.load_import(profile, dataset, import_id)

    def imports(self, name: Name, *, with_undone: bool = False) -> list[Import]:
        """The imports, latest first."""
        with database.transaction(self.path, write=False) as db:
            select = "SELECT id, source, size, time, file, undone FROM imports WHERE profile = ? ORDER BY -id"
            found = [
                Import(*row)._replace(undone=bool(row[-1]))
                for row in db.execute(select, [_find(db, name)[0]])
            ]
        return [one for one in found if with_undone or not one.undone]

    def load_import(self, name: Name, dataset: Dataset, import_id: int) -> Profile:
        """One import's own Profile, with the answers given since."""
        with database.transaction(self.path, write=False) as db:
            imported = _described(db, _find(db, name)[0], import_id)
            select = "SELECT ifnull(min(id), 0), ifnull(max(id), 0) FROM entries WHERE import = ?"
            first, last = db.execute(select, [int(import_id)]).fetchone()
        until = [row for row in self._resolved(name, dataset)[0] if row.row <= last]
        own = account_of([row for row in until if row.row >= first], imported, dataset)
        own = replace(own, import_id=int(import_id))
        standing = build_profile(until, own.report, dataset).ratings
        if kept := sum(standing.get(item) != rating for item, rating in own.ratings.items()):
            note = f"For {kept:,} of them the profile has a change of a later date, which stays."
            return replace(own, notes=(*own.notes, note))
        return own

    def undo_import(self, name: Name, import_id: int) -> None:
        """Take an import out again. What it replaced comes back, and later edits stay."""
        self._set_aside(name, import_id, True)

    def redo_import(self, name: Name, import_id: int) -> None:
        """Put an undone import back in its old place, before the edits that followed it."""
        self._set_aside(name, import_id, False)

    def delete_import(self, name: Name, import_id: int) -> None:
        """Erase an import's rows, past redoing."""
        with self._rewriting(name) as (db, profile):
            db.execute("DELETE FROM imports WHERE id = ? AND profile = ?", [_number(import_id), profile])

    def rescale_import(self, name: Name, import_id: int, scale: ScaleLike) -> None:
        """Read one import's ratings on another scale. Those that stated a different one keep it."""
        if (new := as_scale(scale)) is None:
            raise IgplError("Give the file's scale, such as 1-10.", "scale")
        with self._rewriting(name) as (db, profile):
            old = [_number(import_id), *database.ends(_described(db, profile, import_id).scale)]
            rows = "(import, low, high) = (?, ?, ?)"
            for rating in db.execute(
                f"SELECT min(rating), max(rating) FROM entries WHERE {rows}", old
            ).fetchone():
                if rating is not None and not new.low <= rating <= new.high:
                    raise ScaleError(f"The file has the rating {rating:g}, which is off that scale.", "scale")
            db.execute(f"UPDATE entries SET low = ?, high = ? WHERE {rows}", [new.low, new.high, *old])
            db.execute("UPDATE imports SET low = ?, high = ? WHERE id = ?", [new.low, new.high, old[0]])

    def confirm(self, name: Name, dataset: Dataset, row: int, item: str | None) -> None:
        """Say which item a row of the report means, or with None that this data set lacks it.

        The answer holds for every row that names the item in the same words, in later imports too.
        """
        self.confirm_all(name, dataset, {_number(row): item})

    def confirm_all(self, name: Name, dataset: Dataset, items: Mapping[int, str | None]) -> None:
        """`confirm` for many rows, all or none."""
        matcher = matcher_for(dataset)
        with self._rewriting(name) as (db, profile):
            answers = database.read_answers(db, profile)
            for row, item in items.items():
                words = database.read_words(db, profile, _number(row))
                meaning = answers.get(words, words[1])
                if item is not None:
                    meaning = matcher.reference(item)
                elif mistaken := matcher.match(meaning).item:
                    meaning = matcher.turn_down(words[1], mistaken)
                else:  # an answer given on another catalogue stays true there
                    meaning = matcher.turn_down(meaning)
                database.write_answer(db, profile, words, meaning)

    def reopen(self, name: Name, rows: Iterable[int]) -> None:
        """Forget what was answered for these rows of the report."""
        with self._rewriting(name) as (db, profile):
            for row in rows:
                words = json.dumps(database.read_words(db, profile, _number(row)))
                db.execute("DELETE FROM answers WHERE profile = ? AND words = ?", [profile, words])

    def _resolved(self, name: Name, dataset: Dataset) -> tuple[list[Resolved], pd.DataFrame]:
        matcher_for(dataset)  # refuses what is not a data set
        with database.transaction(self.path, write=False) as db:
            profile, history = _find(db, name)
            loaded = _loaded(dataset)(self.path, history)
            resolved, report = loaded.state or ([], None)
            log = database.read_log(db, profile, resolved[-1].row if resolved else 0, dataset)
        resolved = resolved + resolve(log, dataset)
        if report is None:
            report = build_report([row for row in resolved if not row.entry.is_click], dataset)
        loaded.state = resolved, report
        return resolved, report

    def _click(self, name: Name, entry: Entry, key: str | None) -> str:
        key = uuid4().hex if key is None else str(key)
        with database.transaction(self.path) as db:
            database.insert(db, _find(db, name)[0], [entry._replace(time=int(time.time()))], click=key)
        return key

    def _set_aside(self, name: Name, import_id: int, undone: bool) -> None:
        with self._rewriting(name) as (db, profile):
            _described(db, profile, import_id)
            db.execute("UPDATE imports SET undone = ? WHERE id = ?", [undone, int(import_id)])
            db.execute("UPDATE entries SET undone = ? WHERE import = ?", [undone, int(import_id)])

    @contextmanager
    def _rewriting(self, name: Name) -> Iterator[tuple[sqlite3.Connection, int]]:
        """A change other than a click, after which every reader must read the log from its start."""
        with database.transaction(self.path) as db:
            profile = _find(db, name)[0]
            db.execute("UPDATE profiles SET history = randomblob(16) WHERE id = ?", [profile])
            yield db, profile


def _clean_name(name: object) -> str:
    name = " ".join(name.split()) if isinstance(name, str) else ""
    if not 0 < len(name) <= LONGEST_NAME or not name.replace("\u200d", "").isprintable():
        raise IgplError(f"Give the profile a name of 1 to {LONGEST_NAME} printable characters.")
    return name


def _taken(name: str) -> IgplError:
    return IgplError(f"There is already a profile named {name!r}. Choose another name.")


def _number(given: object) -> int:
    if not isinstance(given, Integral) or abs(int(given)) >= 2**63:
        raise IgplError(f"Give the number of a profile, an import or a row, not {given!r}.")
    return int(given)


def _find(db: sqlite3.Connection, name: Name) -> tuple[int, bytes]:
    is_id = isinstance(name, Integral)
    select = f"SELECT id, history FROM profiles WHERE {'id' if is_id else 'name'} = ?"
    if found := db.execute(select, [_number(name) if is_id else _clean_name(name)]).fetchone():
        return found
    if is_id:
        raise ProfileGone("That profile has been deleted. Choose another, or create one.")
    raise ProfileGone(f"There is no profile named {name!r}. Choose another, or create it.")


def _described(db: sqlite3.Connection, profile: int, import_id: int) -> ImportedFile:
    """How an import was read, without its entries."""
    select = "SELECT source, low, high, notes FROM imports WHERE id = ? AND profile = ?"
    if (found := db.execute(select, [_number(import_id), profile]).fetchone()) is None:
        raise IgplError("That import is no longer in the profile. Reload the page.")
    source, low, high, notes = found
    return ImportedFile([], source, None if low is None else Scale(low, high), tuple(json.loads(notes)))

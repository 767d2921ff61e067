"""The user's own tables, kept by name."""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from igpl_engine.arguments import public_methods
from igpl_engine.core.columns import ITEM
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.merging import without_user
from igpl_engine.data.old_memory import forget_in_checkpoints
from igpl_engine.data.saved_tables.additions import Addition, plan_items, plan_ratings
from igpl_engine.data.saved_tables.export import check_table_path, event_tables, item_tables, write_tables
from igpl_engine.data.saved_tables.feed import Feed
from igpl_engine.data.saved_tables.revisions import (
    PREFIX,
    Lineage,
    PastAddition,
    Snapshot,
    TableFolder,
    locked,
    new_id,
)
from igpl_engine.datasets.named import NAMED
from igpl_engine.errors import IgplError
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.tables.cache import drop_derived
from igpl_engine.reading.tables.options import TableOptions
from igpl_engine.runtime.paths import home

_NAME = re.compile(r"[^\W_](?:[\w -]{0,48}\w)?")


@dataclass(frozen=True)
class SavedTable:
    name: str
    revision: str  # changes whenever the table does, so it can key a cache
    ratings: int  # rows, rated or not
    users: int
    items: int
    problem: str | None = None  # why it cannot be opened
    row_noun: str = "rating"  # or "event"


class TracesRemain(IgplError):
    """A user is out of the table, but files that are no longer part of it could not all be cleared."""

    def __init__(self, rows: int, reason: str) -> None:
        super().__init__(
            f"The user is deleted from the table, but old files may hold traces ({reason.rstrip('.')}). "
            "Delete the user again to clear them."
        )
        self.rows = rows


@public_methods
class Library:
    """Every change is made whole or not at all, and any number of programs can use a table at once."""

    def __init__(self, root: Path | str | None = None) -> None:
        self.root = home() / "tables" if root is None else Path(root).expanduser()

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(_NAME.fullmatch(name) and self._folder(name).latest())

    def tables(self) -> list[SavedTable]:
        found = []
        for folder in self._folders():
            try:
                found.append(_listed(folder, folder.stamp()))
            except IgplError as error:
                if latest := folder.latest():
                    found.append(SavedTable(folder.name, latest.name, 0, 0, 0, error.message))
        return found

    def open(self, name: str) -> Dataset:
        return self.snapshot(name).dataset

    def snapshot(self, name: str) -> Snapshot:
        """The table with its `revision`, and the number of the last appended batch that it holds."""
        return self._table(name).snapshot()

    def revision(self, name: str) -> str:
        """A text that changes whenever the table does. It is quick to get, at any size."""
        return self._table(name).stamp()

    def check_name(self, name: str, overwrite: bool = False) -> None:
        """Refuse a name that `save` would, so that a large table need not be read first."""
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise IgplError(f"{str(name)[:60]!r} cannot name a table. Use 1 to 50 letters, digits or spaces.")
        if name.casefold() in NAMED and name not in self:
            raise IgplError(f"{name} is the name of a built-in data set. Choose another name.")
        if name in self and not overwrite:
            raise IgplError(
                f"A table named {name} exists. Choose another name, or delete that one first.", "overwrite"
            )

    def save(self, name: str, dataset: Dataset, overwrite: bool = False, *, discard: bool = False) -> Dataset:
        """Keep a data set under a new name, and return it with that name.

        What was posted to a table or deleted from it is in no file, so replacing it needs `discard` too.
        """
        if not isinstance(dataset, Dataset):
            raise IgplError("Only a data set can be saved. Make one with load_dataset first.")
        with locked(self.root):
            self.check_name(name, overwrite)
            if name in self and not discard and (changes := self._folder(name).unrepeatable()):
                raise IgplError(
                    f"Replacing {name} would discard {changes}. Add the new rows to it instead, as a file "
                    "may overlap the table, or allow discarding.",
                    "discard",
                )
            return self._folder(name).commit(dataset, Lineage())

    def delete(self, name: str) -> None:
        with locked(self.root):
            self._table(name).delete()

    def preview_ratings(
        self, name: str, ratings: TableLike, options: TableOptions | None = None, **settings: Any
    ) -> Addition:
        """What `add_ratings` would do. Nothing is changed."""
        return plan_ratings(self.open(name), ratings, options, **settings)

    def add_ratings(
        self, name: str, ratings: TableLike, options: TableOptions | None = None, **settings: Any
    ) -> Dataset:
        """Add ratings or events to a saved table. A built-in data set must be saved under a name first."""
        return self._add(name, lambda dataset: plan_ratings(dataset, ratings, options, **settings))

    def preview_items(
        self, name: str, names: TableLike, options: TableOptions | None = None, **settings: Any
    ) -> Addition:
        """What `add_items` would do. Nothing is changed."""
        return plan_items(self.open(name), names, options, **settings)

    def add_items(
        self, name: str, names: TableLike, options: TableOptions | None = None, **settings: Any
    ) -> Dataset:
        """Give items their names and other details, and add the items that are new."""
        return self._add(name, lambda dataset: plan_items(dataset, names, options, **settings))

    def additions(self, name: str) -> list[PastAddition]:
        """Those that can be undone, latest first."""
        return list(reversed(self._table(name).head().lineage.additions))

    def undo(self, name: str, addition: str | None = None) -> PastAddition:
        """Take back the latest addition, if it has this id, and return it. Appended batches stay."""
        with locked(self.root):
            table = self._table(name)
            if not (additions := table.head().lineage.additions):
                raise IgplError(f"{table.name} has no addition left to undo.")
            if addition not in (None, additions[-1].id):
                raise IgplError("That addition is undone already, or a later one must be undone first.")
            before = table.snapshot(before=additions[-1])
            table.commit(before.dataset, _changed(before, additions[:-1]))
            return additions[-1]

    def export(self, name: str, path: Path | str, *, items: bool = False, overwrite: bool = False) -> None:
        """Write the table's rows, or else its items, as CSV or Parquet."""
        dataset, path = self.open(name), Path(path).expanduser()
        check_table_path(path, overwrite)
        write_tables((item_tables if items else event_tables)(dataset), path)

    def feed(self, name: str) -> Feed:
        """The quick way to append a few events or items at a time. They cannot be undone."""
        return Feed(self._table(name))

    def fold(self, name: str) -> Snapshot:
        """Write the appended batches into the table's own files, so that it opens at full speed again.

        The table and its `revision` stay the same, and neither readers nor feeds wait for this.
        """
        with locked(self.root):
            table = self._table(name)
            now = table.snapshot()
            if not now.pending:
                return now
            dataset = table.commit(now.dataset, replace(now.head.lineage, folded=now.batch))
            return Snapshot(dataset, now.batch, table.head())

    def hide_items(self, name: str, items: Iterable[str], hidden: bool = True) -> None:
        """Keep items out of every list, or show them again. Their events still count."""
        with self.feed(name) as feed:
            feed.append(items=[{ITEM: item, "hidden": hidden} for item in self._known_items(name, items)])

    def delete_items(self, name: str, items: Iterable[str]) -> None:
        """Delete items with their events. Only `add_items` or a feed's items bring them back."""
        with self.feed(name) as feed:
            feed.delete_items(self._known_items(name, items))

    def forget_user(self, name: str, user: str) -> int:
        """Delete a user from the table and the copies kept for undo, and return how many rows they had.

        If it fails, the table is as it was, unless the error is a `TracesRemain`.
        """
        at = int(time.time())

        def without_them(dataset: Dataset) -> Dataset:
            report = dataset.report and replace(dataset.report, notes=())  # they may quote the id
            return replace(without_user(dataset, str(user), at), report=report)

        with locked(self.root):
            table = self._table(name)
            now = table.snapshot()
            forget_in_checkpoints(self.root.parent, now.dataset, str(user))
            dataset = now.dataset
            if str(user) in dataset.user_ids or table.has_posted(str(user)):
                try:
                    additions = table.rewritten(now.head.lineage.additions, without_them)
                    dataset = table.commit(without_them(dataset), _changed(now, additions))
                except IgplError:
                    with suppress(IgplError, OSError):
                        table.tidy()
                    raise
            rows = _rows(now.dataset) - _rows(dataset)
            _clear_traces(
                table, dataset, rows
            )  # even for a stranger, as an earlier call may have stopped here
            return rows

    def clear_traces(self, name: str) -> None:
        """Finish a deletion of a user that ended in `TracesRemain`."""
        with locked(self.root):
            table = self._table(name)
            _clear_traces(table, table.snapshot().dataset, 0)

    def _known_items(self, name: str, items: Iterable[str]) -> list[str]:
        ids = [items] if isinstance(items, str) else list(map(str, items))
        dataset = self.open(name)
        for item in ids:
            if item not in dataset.item_ids and item not in dataset.hidden:
                raise IgplError(f"{dataset.name} has no item {item[:100]!r}, so nothing was changed.")
        return ids

    def _add(self, name: str, plan: Callable[[Dataset], Addition]) -> Dataset:
        with locked(self.root):
            table = self._table(name)
            now = table.snapshot()
            addition, lineage = plan(now.dataset), now.head.lineage
            past = PastAddition(
                new_id(), int(time.time()), addition.summary, now.head.folder.name, lineage.folded
            )
            return table.commit(addition.dataset, _changed(now, (*lineage.additions, past)))

    def _folders(self) -> list[TableFolder]:
        return list(map(TableFolder, sorted(self.root.glob(f"{PREFIX}*"))))

    def _folder(self, name: str) -> TableFolder:
        """Names that differ only in case are one name, on every file system."""
        alike = (folder for folder in self._folders() if folder.name.casefold() == name.casefold())
        return next(alike, TableFolder(self.root / f"{PREFIX}{name}"))

    def _table(self, name: str) -> TableFolder:
        if str(name).casefold() in NAMED and name not in self:
            raise IgplError(f"{name} is built in and never changes. Save it under a name of your own first.")
        if name not in self:
            saved = ", ".join(folder.name for folder in self._folders() if folder.latest()) or "none"
            raise IgplError(
                f"There is no saved table named {str(name)[:60]!r}: it is gone, or was never saved. "
                f"Saved tables: {saved}."
            )
        return self._folder(name)


def usable_name(text: str) -> str:
    """A table's name made from any text, such as the name of an uploaded file."""
    name = re.sub(r"[^\w -]+", "-", text)[:45].strip(" -_") or "table"
    return f"my-{name}" if name.casefold() in NAMED else name


def _clear_traces(table: TableFolder, dataset: Dataset, rows: int) -> None:
    try:
        table.tidy(scrub=True)
        drop_derived(dataset)
    except (IgplError, OSError) as error:
        raise TracesRemain(rows, getattr(error, "strerror", None) or str(error)) from error


def _changed(snapshot: Snapshot, additions: tuple[PastAddition, ...]) -> Lineage:
    return Lineage(snapshot.head.lineage.table, new_id(), snapshot.batch, additions)


def _rows(dataset: Dataset) -> int:
    return len(dataset.arrays) + len(dataset.test_arrays or ())


@lru_cache(64)
def _listed(folder: TableFolder, revision: str) -> SavedTable:
    head = folder.head()
    (rows, users, items), noun = head.description["sizes"], head.description["row_noun"]
    if revision != head.stamp(0):  # only merging the journal tells how many rows it replaces
        dataset = folder.snapshot().dataset
        rows, users, items = len(dataset.arrays), len(dataset.user_ids), len(dataset.items)
        noun = dataset.row_noun
    return SavedTable(folder.name, revision, rows, users, items, row_noun=noun)

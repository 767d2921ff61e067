"""One saved table on disk: its latest revision, the earlier ones that undo needs, and its journal.

A revision appears whole or not at all, and never changes. The table is the revision with the highest number,
plus the journal's batches that came after it. So a reader takes no lock, and writes nothing.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from filelock import FileLock

from igpl_engine.core import storage as store
from igpl_engine.core.columns import USER
from igpl_engine.core.dataset import Dataset
from igpl_engine.data.saved_tables.events import with_batches
from igpl_engine.data.saved_tables.journal import Journal, last_batch, read_batches
from igpl_engine.errors import IgplError
from igpl_engine.runtime.writing import move, remove, sync_folder

PREFIX = "table-"  # so that no name is one that Windows reserves
MOST_UNDOS, MOST_UNDO_BYTES, MOST_UNDO_BATCHES = 10, 2_000_000_000, 100_000
_DELETED = ".deleted-"

T = TypeVar("T")


def new_id() -> str:
    return uuid4().hex[:12]


@dataclass(frozen=True)
class PastAddition:
    """An addition that can still be undone."""

    id: str
    at: int  # seconds since 1970
    summary: str
    revision: str  # the folder that holds the table as it was before
    folded: int  # the last batch in that revision

    @property
    def description(self) -> str:
        when = time.strftime("%Y-%m-%d at %H:%M", time.localtime(self.at))
        return f"the addition of {self.summary} on {when}"


@dataclass(frozen=True)
class Lineage:
    table: str = field(default_factory=new_id)  # another table that is saved under the same name has another
    change: str = field(default_factory=new_id)  # new with each revision but those that only fold the journal
    folded: int = 0  # the last of the journal's batches that the revision holds
    additions: tuple[PastAddition, ...] = ()  # oldest first

    @property
    def oldest_folded(self) -> int:
        """No revision needs the batches up to this one."""
        return min([self.folded, *(one.folded for one in self.additions)])


@dataclass(frozen=True, eq=False)
class Head:
    """The latest revision, as far as its description goes."""

    folder: Path
    description: store.Description
    lineage: Lineage

    @property
    def journal(self) -> Path:
        return self.folder.with_name(f"journal-{self.lineage.table}.sqlite")

    def stamp(self, batch: int) -> str:
        return f"{self.lineage.change}.{max(batch, self.lineage.folded)}"


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A saved table at one moment."""

    dataset: Dataset
    batch: int  # it holds every appended batch up to this number, and no other
    head: Head

    @property
    def revision(self) -> str:
        return self.head.stamp(self.batch)

    @property
    def pending(self) -> int:
        """The batches that are only in the journal, and so make opening the table slower."""
        return self.batch - self.head.lineage.folded


@dataclass(frozen=True)
class TableFolder:
    """Call `commit` and `delete` under `locked`."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.name.removeprefix(PREFIX)

    def latest(self) -> Path | None:
        with suppress(FileNotFoundError):  # it was deleted just now
            return max(self.path.glob("[0-9]" * 8 + "-*"), default=None)
        return None

    def head(self) -> Head:
        return self._steadily(lambda head: head)

    def stamp(self) -> str:
        """A text that changes whenever the table does."""
        return self._steadily(lambda head: head.stamp(last_batch(head.journal)))

    def snapshot(self, before: PastAddition | None = None) -> Snapshot:
        """The table as it is, or as it would be had its latest addition never been made."""

        def read(head: Head) -> Snapshot:
            folded = (before or head.lineage).folded
            batches = read_batches(head.journal, folded)
            dataset = store.read_dataset(self.path / before.revision if before else head.folder)
            dataset = dataset.relabelled(table_id=head.lineage.table)
            return Snapshot(with_batches(dataset, batches), folded + len(batches), head)

        return self._steadily(read)

    def has_posted(self, user: str) -> bool:
        """Whether the journal has an event of theirs, even one that did not count."""
        head = self.head()
        batches = read_batches(head.journal, head.lineage.oldest_folded)
        return any(event[USER] == user for batch in batches for event in batch.content["events"])

    def unrepeatable(self) -> str:
        """What happened to the table that none of its files has, in words. Empty if nothing, or unknown."""
        with suppress(IgplError):
            head = self.head()
            counts = {
                "posted batch(es)": max(last_batch(head.journal), head.lineage.folded),
                "deletion(s) of users": head.description.get("deleted_users", 0),
            }
            return " and ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        return ""

    def commit(self, dataset: Dataset, lineage: Lineage) -> Dataset:
        """Make this the table, and remove what is no longer needed."""
        latest = self.latest()
        revision = self.path / f"{(int(latest.name[:8]) if latest else 0) + 1:08d}-{new_id()}"
        lineage = replace(lineage, additions=self._affordable(lineage))
        dataset = dataset.relabelled(name=self.name, table_id=lineage.table)
        store.write_dataset(dataset, revision, asdict(lineage))
        sync_folder(self.path.parent)
        with suppress(IgplError, OSError):  # the change is made, and the next one tidies again
            self.tidy()
        return dataset

    def rewritten(
        self, additions: tuple[PastAddition, ...], change: Callable[[Dataset], Dataset]
    ) -> tuple[PastAddition, ...]:
        """The additions with changed copies for their undo, which hold the journal's batches too.

        Nothing refers to these copies until they are committed. A damaged copy ends what can be undone.
        """
        kept: list[PastAddition] = []
        for addition in reversed(additions):
            try:
                before = self.snapshot(before=addition)
            except IgplError as error:
                if error.message != store.DAMAGED:
                    raise
                break
            copy = f"{addition.revision[:8]}-{new_id()}"
            store.write_dataset(change(before.dataset), self.path / copy)
            kept.insert(0, replace(addition, revision=copy, folded=before.batch))
        return tuple(kept)

    def tidy(self, *, scrub: bool = False) -> None:
        head = self.head()
        needed = {head.folder.name, *(addition.revision for addition in head.lineage.additions)}
        for path in self.path.iterdir():
            if path.name not in needed and not path.name.startswith(head.journal.name):
                remove(path)
        if head.journal.exists():
            with closing(Journal(head.journal)) as journal:
                journal.drop_through(head.lineage.oldest_folded)
                if scrub:
                    journal.scrub()
        self._sweep()

    def delete(self) -> None:
        """One rename takes the whole table away, or fails and leaves all of it."""
        try:
            move(self.path, self.path.with_name(f"{_DELETED}{new_id()}"))
        except OSError as error:
            raise IgplError(
                f"Cannot delete {self.name} ({error.strerror}), so it is as it was. "
                "Close the programs that use it, and try again."
            ) from error
        sync_folder(self.path.parent)
        with suppress(OSError):
            self._sweep()

    def _sweep(self) -> None:
        """Remove the files of deleted tables, and of those whose deletion was interrupted."""
        for remains in self.path.parent.glob(f"{_DELETED}*"):
            remove(remains)

    def _steadily(self, read: Callable[[Head], T]) -> T:
        """Read again if a new revision came meanwhile, as its writer removes what the old one needed."""
        while latest := self.latest():
            try:
                result = read(_head(latest))
            except IgplError:
                if self.latest() == latest:
                    raise
            else:
                if self.latest() == latest:
                    return result
        raise IgplError(f"The table {self.name} is gone. It has been deleted.")

    def _affordable(self, lineage: Lineage) -> tuple[PastAddition, ...]:
        """Each needs a copy of the table, and every batch since. The latest is kept whatever its size."""
        kept: list[PastAddition] = []
        size = 0
        for addition in reversed(lineage.additions[-MOST_UNDOS:]):
            size += sum(file.stat().st_size for file in self.path.glob(f"{addition.revision}/*"))
            if (kept and size > MOST_UNDO_BYTES) or lineage.folded - addition.folded > MOST_UNDO_BATCHES:
                break
            kept.insert(0, addition)
        return tuple(kept)


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """One writer of revisions at a time, in any thread or process."""
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / ".lock", is_singleton=True):
            yield
    except OSError as error:
        raise IgplError(f"Cannot change the saved tables ({error.strerror}). Check IGPL_HOME.") from error


def _head(folder: Path) -> Head:
    description = store.read_description(folder)
    if (stored := description["lineage"]) is None:  # version 1
        return Head(folder, description, Lineage(folder.name, folder.name))
    additions = tuple(PastAddition(**addition) for addition in stored["additions"])
    return Head(folder, description, Lineage(**stored | {"additions": additions}))

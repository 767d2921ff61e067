"""The user's own tables, kept by name."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from igpl_engine.core.dataset import Dataset
from igpl_engine.datasets import store
from igpl_engine.datasets.additions import add_ratings
from igpl_engine.datasets.named import NAMED
from igpl_engine.datasets.table_options import TableOptions
from igpl_engine.errors import IgplError
from igpl_engine.paths import home
from igpl_engine.reading.sources import TableLike

_NAME = re.compile(r"[^\W_](?:[\w -]{0,48}\w)?")
_PREFIX = "table-"  # so that no name is one that Windows reserves


@dataclass(frozen=True)
class SavedTable:
    name: str
    revision: str  # changes whenever the table does, so it can key a cache
    ratings: int
    users: int
    items: int
    problem: str | None = None  # why it cannot be opened


class Library:
    """Each table is a folder that holds its latest revision. A revision appears whole or not at all."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = home() / "tables" if root is None else Path(root)

    def __contains__(self, name: str) -> bool:
        return bool(_NAME.fullmatch(name) and _revisions(self._folder(name)))

    def tables(self) -> list[SavedTable]:
        found = []
        for folder in sorted(self.root.glob(f"{_PREFIX}*")):
            with self._locked():
                for latest in _revisions(folder)[-1:]:
                    name = folder.name.removeprefix(_PREFIX)
                    try:
                        found.append(SavedTable(name, latest.name, *store.read_sizes(latest)))
                    except IgplError as error:
                        found.append(SavedTable(name, latest.name, 0, 0, 0, str(error)))
        return found

    def open(self, name: str) -> Dataset:
        with self._locked():
            return store.read_dataset(self._latest(name))

    def check_name(self, name: str, overwrite: bool = False) -> None:
        """Refuse a name that `save` would, so that a large table need not be read first."""
        if not _NAME.fullmatch(name):
            raise IgplError(f"{name[:60]!r} cannot name a table. Use 1 to 50 letters, digits or spaces.")
        if name.casefold() in NAMED:
            raise IgplError(f"{name} is the name of a built-in data set. Choose another name.")
        if name in self and not overwrite:
            raise IgplError(f"A table named {name} exists. Choose another name, or delete that one first.")

    def save(self, name: str, dataset: Dataset, overwrite: bool = False) -> Dataset:
        """Keep a data set under a new name, and return it with that name."""
        with self._locked():
            self.check_name(name, overwrite)
            return self._write(name, dataset)

    def add_ratings(self, name: str, ratings: TableLike, options: TableOptions | None = None) -> Dataset:
        """Add ratings to a saved table for good. A built-in data set must be saved under a name first."""
        with self._locked():
            return self._write(name, add_ratings(store.read_dataset(self._latest(name)), ratings, options))

    def delete(self, name: str) -> None:
        with self._locked():
            shutil.rmtree(self._latest(name).parent)

    def _folder(self, name: str) -> Path:
        """Names that differ only in case are one name, on every file system."""
        wanted = f"{_PREFIX}{name}"
        alike = (path for path in self.root.glob(f"{_PREFIX}*") if path.name.casefold() == wanted.casefold())
        return next(alike, self.root / wanted)

    def _latest(self, name: str) -> Path:
        if name.casefold() in NAMED:
            raise IgplError(f"{name} is built in and never changes. Save it under a name of your own first.")
        if name not in self:
            saved = ", ".join(table.name for table in self.tables()) or "none yet"
            raise IgplError(f"There is no saved table named {name[:60]!r}. Saved tables: {saved}.")
        return _revisions(self._folder(name))[-1]

    def _write(self, name: str, dataset: Dataset) -> Dataset:
        folder = self._folder(name)
        number = max((int(path.name[:8]) for path in _revisions(folder)), default=0) + 1
        revision = folder / f"{number:08d}-{uuid4().hex[:8]}"
        dataset = dataset.relabelled(name=folder.name.removeprefix(_PREFIX))
        store.write_dataset(dataset, revision)
        for path in folder.iterdir():
            if path != revision:
                shutil.rmtree(path, ignore_errors=True)
        return dataset

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / ".lock", is_singleton=True):
                yield
        except OSError as error:
            raise IgplError(
                f"Cannot use the folder of saved tables ({error.strerror}). Check IGPL_HOME."
            ) from error


def usable_name(text: str) -> str:
    """A table's name made from any text, such as the name of an uploaded file."""
    name = re.sub(r"[^\w -]+", "-", text)[:45].strip(" -_") or "table"
    return f"my-{name}" if name.casefold() in NAMED else name


def _revisions(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]" * 8 + "-*"))

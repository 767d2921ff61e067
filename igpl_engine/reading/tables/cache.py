"""Large tables on disk are parsed once, and mapped from IGPL_HOME/cache/tables after that."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from igpl_engine import __version__
from igpl_engine.core import storage as store
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.reading.sources import TableLike, as_source
from igpl_engine.reading.tables.loading import load_table
from igpl_engine.reading.tables.options import TableOptions
from igpl_engine.runtime.paths import home
from igpl_engine.runtime.writing import UNFINISHED, remove

FEWEST_RATINGS = 500_000
MAX_BYTES = 4_000_000_000
_ABANDONED_AFTER = 3600  # seconds
_OWNED = re.compile(r"[0-9a-f]{16}-[0-9a-f]{32}")  # a data set's owner and content hash

Kept = TypeVar("Kept")


def load_cached(source: TableLike, options: TableOptions) -> Dataset:
    key = _key(source, options)
    if key is None:
        return load_table(source, options)
    entry = home() / "cache" / "tables" / key
    dataset = open_entry(entry, store.read_dataset)
    if dataset is None:
        dataset = parsed = load_table(source, options)
        if len(dataset.arrays) >= FEWEST_RATINGS and _key(source, options) == key:
            write_entry(entry, lambda folder: store.write_dataset(parsed, folder))
    return dataset


def open_entry(entry: Path, read: Callable[[Path], Kept]) -> Kept | None:
    """What a folder of a cache holds. One for which `read` raises an IgplError is damaged, and goes."""
    if not entry.is_dir():
        return None
    with suppress(OSError):
        os.utime(entry)
    try:
        return read(entry)
    except IgplError:
        shutil.rmtree(entry, ignore_errors=True)
        return None


def write_entry(entry: Path, write: Callable[[Path], None]) -> None:
    with suppress(IgplError, OSError):  # a full disk, or another process was first
        write(entry)
        _evict(entry)


def drop_derived(table: Dataset) -> None:
    """Remove what the caches hold of a saved table, and of the file that it was read from.

    Every split and moment of a data set has its `owner`. Built-in data sets hold nobody's own users.
    """
    owners = [table.owner]
    if table.catalogue.startswith("table-"):
        owners.append(replace(table, table_id="").owner)
    for entry in (home() / "cache" / "tables").glob("*"):
        with suppress(IgplError):
            if store.read_description(entry)["catalogue"] != table.catalogue:
                continue
        remove(entry)
    for entry in (home() / "cache" / "signals").glob("*"):
        # Nothing reads the entries of 0.2.0, which do not say whose they are, or unfinished ones.
        if entry.name.startswith(tuple(owners)) or not _OWNED.match(entry.name):
            remove(entry)


def _key(source: TableLike, options: TableOptions) -> str | None:
    """A name that changes with any file or option that the result depends on. None if not all are files."""
    stamps: list[object] = [__version__, store.VERSION, replace(options, item_names=None)]
    for given in [source] if options.item_names is None else [source, options.item_names]:
        if not isinstance(given, str | os.PathLike):
            return None
        try:
            path = Path(given).expanduser().resolve(strict=True)
            if not (path.is_dir() or path.is_file()):
                return None
            members = as_source(path).members() if path.is_dir() else None
            stamps.append(
                [_stamp(one.path) for one in members.values() if one.path] if members else _stamp(path)
            )
        except (OSError, ValueError, RuntimeError):
            return None
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()[:32]


def _stamp(file: Path) -> tuple[object, ...]:
    """The time of the last change is in it because a copy can keep the size and the time of writing."""
    status = file.stat()
    return str(file), status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def _evict(newest: Path) -> None:
    """Keep the most recently used entries that fit, and the newest in any case."""
    total = 0
    for entry in sorted(newest.parent.iterdir(), key=lambda path: (path != newest, -path.stat().st_mtime)):
        if entry.name.startswith(UNFINISHED):
            spare = time.time() - entry.stat().st_mtime > _ABANDONED_AFTER
        else:
            total += sum(file.stat().st_size for file in entry.iterdir())
            spare = total > MAX_BYTES and entry != newest
        if spare:
            shutil.rmtree(entry, ignore_errors=True)

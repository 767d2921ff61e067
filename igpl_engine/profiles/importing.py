"""Read one person's ratings from a site's export or from their own list."""

import io
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZipFile

from igpl_engine.core.conversions import ScaleLike
from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.datasets.table_options import TableOptions
from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import Reading, to_profile
from igpl_engine.profiles.layouts import OWN
from igpl_engine.profiles.profile import Profile
from igpl_engine.profiles.rows import read_table
from igpl_engine.reading import cells

MAX_BYTES = 50_000_000
MAX_ROWS = 100_000
_MAX_COLUMNS = 200
_MAX_CELLS = 5_000_000

# Later entries count over earlier ones, and ratings.csv holds each film's present rating.
_LETTERBOXD_FILES = ("watchlist.csv", "watched.csv", "diary.csv", "ratings.csv")
_LEFT_ALONE = frozenset({"deleted", "orphaned", "lists", "likes", "__macosx", "profile.csv"})

Source = str | PathLike[str] | bytes | IO[Any]


def read_profile(source: Source, dataset: Dataset, *, scale: ScaleLike | None = None) -> Profile:
    """Read a path, an open file or bytes, and match its rows to the data set's items.

    `scale` is the file's own scale, as `(1, 10)` or `"1-10"`. Without it, a site's export is read on that
    site's scale and any other list on the data set's.
    """
    return to_profile(read_entries(source, dataset, scale), dataset)


def read_entries(source: Source, dataset: Dataset, scale: ScaleLike | None = None) -> Reading:
    stated = TableOptions(scale=scale).declared_scale()
    name, data = _contents(source)
    files = {name: data}
    if data.startswith(cells.ZIP_START) and not cells.is_workbook(archive := cells.open_zip(data)):
        files = _unpack(archive)
    readings = [_read_file(name, data, dataset, stated) for name, data in files.items()]
    entries = [entry for reading in readings for entry in reading.entries]
    _check_rows(len(entries))
    if not entries and readings[-1].source != OWN.name:
        raise IgplError("This file has a header but no rows. Add some titles and ratings under it.")
    return Reading(entries, readings[-1].source, readings[-1].scale, readings[-1].notes)


def _contents(source: Source) -> tuple[str, bytes]:
    """The file's name and bytes. Never more than the limit is read."""
    if isinstance(source, str | PathLike):
        try:
            with Path(source).expanduser().open("rb") as file:
                return _contents(file)
        except (OSError, ValueError, RuntimeError) as error:
            if Path(source).is_dir():
                raise IgplError(
                    f"{source} is a folder. Give the zip, or one file such as ratings.csv."
                ) from error
            reason = getattr(error, "strerror", error)
            raise IgplError(f"{source} cannot be opened ({reason}). Check the path.") from error
    stream = io.BytesIO(source) if isinstance(source, bytes | bytearray | memoryview) else source
    if stream.seekable():
        stream.seek(0)  # an upload is the same object on every rerun of a page
    data = stream.read(MAX_BYTES + 1)
    cells.check_size("This file", len(data), MAX_BYTES)
    return Path(str(getattr(stream, "name", ""))).name, data.encode() if isinstance(data, str) else data


def _unpack(archive: ZipFile) -> dict[str, bytes]:
    """The files of a Letterboxd export that matter, or else a zip's only list."""
    paths = {name: PurePosixPath(name.lower().replace("\\", "/")) for name in archive.namelist()}
    lists = [
        name
        for name, path in paths.items()
        if path.suffix in (".csv", ".tsv", ".txt", ".xlsx") and _LEFT_ALONE.isdisjoint(path.parts)
    ]
    chosen = [name for wanted in _LETTERBOXD_FILES for name in lists if paths[name].name == wanted] or lists
    is_export = (
        len({paths[name].parent for name in chosen}) == 1 and paths[chosen[0]].name in _LETTERBOXD_FILES
    )
    if len(chosen) != 1 and not is_export:
        raise IgplError("This zip is not one Letterboxd export. Unzip it and give the file of your ratings.")
    cells.check_size("This zip, once unpacked,", sum(archive.getinfo(n).file_size for n in chosen), MAX_BYTES)
    return {paths[name].name: cells.read_member(archive, name, MAX_BYTES) for name in dict.fromkeys(chosen)}


def _read_file(name: str, data: bytes, dataset: Dataset, scale: Scale | None) -> Reading:
    if not data.startswith(cells.ZIP_START):
        # Counted before parsing, as each row and cell takes many times its size in memory.
        # A row may span a few lines.
        _check_rows(max(data.count(b"\n"), data.count(b"\r")) // 3)
        if sum(data.count(separator) for separator in (b",", b";", b"\t", b"|", b"::", b" ")) > _MAX_CELLS:
            raise IgplError(
                "This file has too many cells for one person's ratings. Keep only titles and ratings."
            )
    rows = cells.read_rows(data, MAX_BYTES)
    if not rows:
        raise IgplError(f"{name or 'This file'} is empty. Give a file with a title and a rating on each row.")
    _check_rows(len(rows) - 1)
    if any(any(row[_MAX_COLUMNS:]) for row in rows):
        raise IgplError(f"This file has over {_MAX_COLUMNS} columns. Give each title a row of its own.")
    rows = [row[:_MAX_COLUMNS] for row in rows]
    return read_table(rows, name.lower(), dataset, scale)


def _check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise IgplError(
            f"A profile can have at most {MAX_ROWS:,} rows. Load many users' ratings as a data set."
        )

"""Read one person's ratings from a site's export or from their own list."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import TypeAlias

import pandas as pd

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.scales import ScaleLike, as_scale
from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import Reading
from igpl_engine.profiles.layouts import OWN
from igpl_engine.profiles.profile import Profile
from igpl_engine.profiles.resolving import to_profile
from igpl_engine.profiles.rows import read_table
from igpl_engine.reading import sources
from igpl_engine.reading.cells import Rows
from igpl_engine.reading.formats import open_table
from igpl_engine.reading.raw import RawTable

MAX_BYTES = 50_000_000
MAX_ROWS = 100_000
_MAX_COLUMNS = 200
_MAX_CELLS = 5_000_000

# Later entries count over earlier ones, and ratings.csv holds each film's present rating.
_LETTERBOXD_FILES = ("watchlist.csv", "watched.csv", "diary.csv", "ratings.csv")
_LEFT_ALONE = frozenset({"deleted", "orphaned", "lists", "likes", "__macosx", "profile.csv"})
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".gz")

Source: TypeAlias = sources.TableLike | Sequence[sources.FileLike]


def read_profile(
    source: Source, dataset: Dataset, *, scale: ScaleLike | None = None, encoding: str | None = None
) -> Profile:
    """Read a path, an open file, bytes, a list of them or a frame, and match its rows to the items.

    `scale` is the file's own scale, as `(1, 10)` or `"1-10"`. Without it, a site's export is read on that
    site's scale and any other list on the data set's.
    """
    return to_profile(read_entries(source, dataset, scale, encoding), dataset)


def read_entries(
    source: Source, dataset: Dataset, scale: ScaleLike | None = None, encoding: str | None = None
) -> Reading:
    stated = as_scale(scale)
    files = [source] if isinstance(source, pd.DataFrame) else _choose(sources.files_in(source, MAX_BYTES))
    tables = (open_table(file, encoding=encoding, spaced_words=False) for file in files)
    readings = [read_table(_rows(t), t.name.lower(), dataset, stated, t.has_header) for t in tables]
    entries = [entry for reading in readings for entry in reading.entries]
    _check_rows(len(entries))
    if not entries and readings[-1].source != OWN.name:
        raise IgplError("This file has a header but no rows. Add some titles and ratings under it.")
    return Reading(entries, readings[-1].source, readings[-1].scale, readings[-1].notes)


def _choose(files: dict[str, sources.Source]) -> list[sources.Source]:
    """The files of a Letterboxd export that matter, or else the only list."""
    paths = [path for path in map(PurePosixPath, files) if _LEFT_ALONE.isdisjoint(path.parts)]
    lists = paths if len(files) == 1 else [path for path in paths if path.suffix in _SUFFIXES]
    exported = [path for wanted in _LETTERBOXD_FILES for path in lists if path.name == wanted]
    if len({path.parent for path in exported}) != 1 and len(lists) != 1:
        raise IgplError("These files are not one Letterboxd export. Give the file of your ratings alone.")
    return [files[str(path)] for path in exported or lists]


def _rows(table: RawTable) -> Rows:
    """Counted as they are read, as each row and cell takes many times its size in memory."""
    rows: Rows = []
    cells = 0
    for row in table.rows():
        _check_rows(len(rows))
        if any(row[_MAX_COLUMNS:]):
            raise IgplError(f"This file has over {_MAX_COLUMNS} columns. Give each title a row of its own.")
        rows.append(row[:_MAX_COLUMNS])
        if (cells := cells + len(rows[-1])) > _MAX_CELLS:
            raise IgplError("This file has too many cells for one person. Keep only titles and ratings.")
    return rows


def _check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise IgplError(
            f"A profile can have at most {MAX_ROWS:,} rows. Load many users' ratings as a data set."
        )

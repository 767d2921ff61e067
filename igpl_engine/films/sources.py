"""What the data set `films` is made of, and the lock under which that changes.

While a download is being installed and prepared, every program goes on using the earlier sources.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from igpl_engine.errors import IgplError
from igpl_engine.films.imdb.copies import IMDB, ImdbCopy
from igpl_engine.runtime.paths import data_dir
from igpl_engine.runtime.writing import write_whole

_LOCK, _HELD = "lock", "held.json"
_PATIENCE = 1.0  # seconds; a reader takes the lock for a moment


class FilmSources(NamedTuple):
    movielens: str  # the edition's name
    imdb: ImdbCopy | None = None

    @property
    def edition(self) -> str:
        return f"{self.movielens}+{IMDB}" if self.imdb else self.movielens


def downloads_dir() -> Path:
    """The folder of files that have been fetched, in whole or in part, and not yet installed."""
    return data_dir() / ".downloads"


@contextmanager
def holding(sources: FilmSources) -> Iterator[None]:
    """One download at a time, in any process. Until it ends, `held_sources` gives these."""
    folder = downloads_dir()
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / _LOCK, _PATIENCE))
        except Timeout:
            raise IgplError("Another download is running. Try again when it has finished.") from None
        except OSError as error:
            raise IgplError(
                f"Cannot write to {folder.parent} ({error.strerror}). Make room, or set IGPL_DATA_DIR."
            ) from error
        stack.callback((folder / _HELD).unlink, missing_ok=True)
        held = {"movielens": sources.movielens, "imdb": sources.imdb and sources.imdb.stamp}
        write_whole(folder / _HELD, json.dumps(held).encode())
        yield


def held_sources() -> FilmSources | None:
    """The sources from before a download that is running now, if one is."""
    folder = downloads_dir()
    with suppress(OSError, ValueError, KeyError):
        held = json.loads((folder / _HELD).read_bytes())
        try:
            with FileLock(folder / _LOCK, timeout=0):
                (folder / _HELD).unlink()  # left by a download that was killed
        except Timeout:
            return FilmSources(held["movielens"], held["imdb"] and ImdbCopy(held["imdb"]))
    return None

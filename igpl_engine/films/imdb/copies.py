"""What is kept of IMDb's files: one Parquet file in IGPL_DATA_DIR/imdb for each time they were read."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.runtime.paths import data_dir
from igpl_engine.runtime.writing import written_whole

IMDB = "imdb"
CREDIT = "Information courtesy of IMDb (https://www.imdb.com). Used with permission."
TERMS = "IMDb: personal and non-commercial use with credit. It may not be republished."
_VERSION = 2
_NAME = re.compile(r"titles-([0-9]{1,19})\.parquet")
_ABOUT = b"igpl"


@dataclass(frozen=True)
class ImdbCopy:
    stamp: int  # when it was made, in nanoseconds since 1970

    @property
    def path(self) -> Path:
        return data_dir() / IMDB / f"titles-{self.stamp}.parquet"

    @property
    def day(self) -> date:
        return date.fromtimestamp(self.stamp / 1e9)

    @property
    def last_year(self) -> int:
        with self._damage_named():
            return self._about()["last_year"]

    @property
    def has_people(self) -> bool:
        """False if it was made of three files, as every copy of version 1 was: no cast and no names."""
        with suppress(IgplError), self._damage_named():  # damage is reported to whoever loads it
            return bool(self._about().get("has_people"))
        return False

    def titles(self) -> pd.DataFrame:
        with self._damage_named():
            self._about()
            return pyarrow.parquet.read_table(self.path, page_checksum_verification=True).to_pandas()

    def _about(self) -> dict[str, int]:
        about = json.loads(pyarrow.parquet.read_schema(self.path).metadata[_ABOUT])
        if about["version"] > _VERSION:
            raise IgplError("IMDb's films were installed by a newer IGPL Explorer. Upgrade to use them.")
        return about

    @contextmanager
    def _damage_named(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise IgplError(
                f"IMDb's films are damaged. Run `igpl datasets download imdb`, or delete {self.path.parent}."
            ) from error


def has_imdb(dataset: Dataset) -> bool:
    """Whether its catalogue is joined to IMDb's, whose votes and averages it then has."""
    return dataset.edition.endswith(f"+{IMDB}")


def copies() -> list[ImdbCopy]:
    """Oldest first."""
    names = (_NAME.fullmatch(path.name) for path in (data_dir() / IMDB).glob("titles-*"))
    return [ImdbCopy(stamp) for stamp in sorted(int(name[1]) for name in names if name)]


def latest_copy() -> ImdbCopy | None:
    return next(reversed(copies()), None)


def keep(titles: pd.DataFrame, last_year: int, has_people: bool) -> ImdbCopy:
    """Add a copy. The one before it stays, as a running program may be about to read it."""
    earlier = copies()
    copy = ImdbCopy(max([time.time_ns(), *(one.stamp + 1 for one in earlier)]))
    table = pa.Table.from_pandas(titles, preserve_index=False)
    about = json.dumps({"version": _VERSION, "last_year": last_year, "has_people": has_people})
    table = table.replace_schema_metadata(table.schema.metadata | {_ABOUT: about})
    with written_whole(copy.path) as draft:
        pyarrow.parquet.write_table(table, draft, compression="zstd", write_page_checksum=True)
    for old in earlier[:-1]:
        with suppress(OSError):
            old.path.unlink()
    return copy

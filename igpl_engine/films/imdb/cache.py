"""A joined catalogue is worked out once, and read from IGPL_HOME/cache/films after that."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from xxhash import xxh3_64_hexdigest

from igpl_engine import __version__
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.storage import damage_named
from igpl_engine.films.imdb.copies import ImdbCopy
from igpl_engine.films.imdb.joining import with_imdb
from igpl_engine.reading.tables.cache import open_entry, write_entry
from igpl_engine.runtime.paths import home
from igpl_engine.runtime.writing import written_whole

_ITEMS = "items.parquet"
_LAYOUT = 3  # raised when the same files give another catalogue


def joined(edition: Dataset, copy: ImdbCopy) -> Dataset:
    """A MovieLens edition's ratings, with its catalogue joined to IMDb's."""
    films = pd.util.hash_pandas_object(edition.items, index=False, categorize=False).to_numpy()
    key = xxh3_64_hexdigest(
        f"{__version__} {_LAYOUT} {edition.fingerprint} {copy.stamp}".encode() + films.tobytes()
    )
    entry = home() / "cache" / "films" / key
    if (kept := open_entry(entry, _read)) is not None:
        dataset = replace(edition, items=kept[0])
        vars(dataset)["fingerprint"] = kept[1]
        return dataset
    counts = np.bincount(edition.arrays.items, minlength=len(edition.items))
    dataset = replace(edition, items=with_imdb(edition.items, counts, copy.titles()))
    write_entry(entry, lambda folder: _write(dataset, folder))
    return dataset


def _write(dataset: Dataset, folder: Path) -> None:
    """With the fingerprint, which takes a second to work out for 32 million ratings."""
    items = dataset.items.copy(deep=False)
    items.attrs["fingerprint"] = dataset.fingerprint
    with written_whole(folder) as draft:
        draft.mkdir()
        items.to_parquet(draft / _ITEMS, write_page_checksum=True)


def _read(folder: Path) -> tuple[pd.DataFrame, str]:
    with damage_named():
        items = pd.read_parquet(folder / _ITEMS, page_checksum_verification=True)
        return items, items.attrs.pop("fingerprint")

"""A data set as a folder of files that open quickly, however many rows they hold, or are found damaged."""

import errno
import json
import mmap
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xxhash import xxh3_64_hexdigest

from igpl_engine.core.columns import USER
from igpl_engine.core.dataset import Dataset, LoadReport, RatingArrays, Scale
from igpl_engine.errors import IgplError
from igpl_engine.runtime.writing import written_whole

VERSION = 3
DAMAGED = (
    "The saved files of this table are damaged. Restore them from a backup, or delete it and load it again."
)
NEWER = "This table was saved by a newer version of IGPL Explorer. Upgrade to open it."
_DESCRIPTION = "dataset.json"
_ADDED_IN_VERSION_2 = {
    "checksums": {},
    "has_ratings": True,
    "row_noun": "rating",
    "times_are_order": False,
    "reading": {},
    "lineage": None,
    "item_columns": [],
}
_TYPES = {"users": "i4", "items": "i4", "values": "f8", "timestamps": "i8", "weights": "f4", "baskets": "i8"}
_TYPES |= {"is_stamped": "?"}
_REMOVED = "removed.json"  # since version 3, where anything is hidden or deleted
_SMALLEST_MAPPED = 4_000_000  # bytes

Description = dict[str, Any]


def write_dataset(dataset: Dataset, target: Path, lineage: dict[str, Any] | None = None) -> None:
    """`lineage` is a saved table's account of its earlier revisions, which is only kept here."""
    splits = {"train": dataset.arrays, "test": dataset.test_arrays, "returns": dataset.returns}
    removed = [sorted(dataset.hidden), sorted(dataset.deleted_items), dataset.deleted_users]
    arrays = {
        f"{split}-{name}": column.astype(_TYPES[name], copy=False)
        for split, rows in splits.items()
        if rows is not None
        for name, column in rows.columns().items()
    }
    with written_whole(target) as folder:
        folder.mkdir()
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)
        pd.DataFrame({USER: dataset.user_ids}).to_parquet(folder / "users.parquet")
        dataset.items.to_parquet(folder / "items.parquet")
        if any(removed):
            (folder / _REMOVED).write_text(json.dumps(removed))
        description = {
            "version": VERSION,
            "name": dataset.name,
            "sizes": [len(dataset.arrays), len(dataset.user_ids), len(dataset.items)],
            "arrays": list(arrays),
            "item_columns": list(dataset.items),
            "deleted_users": len(dataset.deleted_users),
            "number_columns": list(dataset.items.select_dtypes("number")),
            "checksums": {path.name: _file_checksum(path) for path in sorted(folder.iterdir())},
            "scale": asdict(dataset.scale),
            "has_ratings": dataset.has_ratings,
            "row_noun": dataset.row_noun,
            "times_are_order": dataset.times_are_order,
            "catalogue": dataset.catalogue,
            "is_films": dataset.is_films,
            "fingerprint": dataset.fingerprint,
            "report": dataset.report and asdict(dataset.report),
            "reading": dataset.reading,
            "lineage": lineage,
        }
        sealed = description | {"checksum": _checksum(description)}
        (folder / _DESCRIPTION).write_text(json.dumps(sealed, indent=1))


def read_description(folder: Path) -> Description:
    with damage_named():
        description = json.loads((folder / _DESCRIPTION).read_bytes())
        if description["version"] > VERSION:
            raise IgplError(NEWER)
        if description["version"] == 1 and "checksum" not in description:
            ratings, users, items = map(int, description["sizes"])
            described = {name: description[name] for name in ("scale", "catalogue", "fingerprint")}
            return _ADDED_IN_VERSION_2 | description | described | {"sizes": [ratings, users, items]}
        _require(description.pop("checksum") == _checksum(description))
        return description


def read_dataset(folder: Path) -> Dataset:
    description = read_description(folder)
    with damage_named():
        for name, checksum in description["checksums"].items():
            _require(_file_checksum(folder / name) == checksum)
        splits: dict[str, dict[str, np.ndarray]] = {}
        for name in description["arrays"]:
            split, column = name.split("-")
            splits.setdefault(split, {})[column] = read_array(folder / f"{name}.npy")
        report = description["report"]
        has_removed = _REMOVED in description["checksums"]
        hidden, items, users = json.loads((folder / _REMOVED).read_bytes()) if has_removed else ((), (), {})
        dataset = Dataset(
            description["name"],
            pd.Index(pd.read_parquet(folder / "users.parquet")[USER]).rename(None),
            pd.read_parquet(folder / "items.parquet"),
            RatingArrays(**splits["train"]),
            Scale(**description["scale"]),
            RatingArrays(**splits["test"]) if "test" in splits else None,
            description["catalogue"],
            description["is_films"],
            report and LoadReport(**report | {"notes": tuple(report["notes"])}),
            description["times_are_order"],
            description["reading"],
            returns=RatingArrays(**splits["returns"]) if "returns" in splits else None,
            hidden=frozenset(hidden),
            deleted_items=frozenset(items),
            deleted_users=users,
        )
        if description["version"] == 1:
            _check_without_checksums(dataset, description)
        vars(dataset).update(fingerprint=description["fingerprint"], has_ratings=description["has_ratings"])
        return dataset


def read_array(path: Path) -> np.ndarray:
    """A large one is mapped copy-on-write, so that processes share it. Not on Windows, which cannot delete a
    mapped file. Each map holds a file descriptor, which a small array is not worth.
    """
    is_mapped = sys.platform != "win32" and path.stat().st_size >= _SMALLEST_MAPPED
    return np.asarray(np.load(path, mmap_mode="c" if is_mapped else None))


def _check_without_checksums(dataset: Dataset, description: Description) -> None:
    """The kernels trust every position. The fingerprint covers the training rows, except their times."""
    _require(dataset.user_ids.is_unique and dataset.item_ids.is_unique)
    for rows in filter(None, (dataset.arrays, dataset.test_arrays)):
        for name, column in rows.columns().items():
            _require(column.dtype == _TYPES[name] and column.shape == (len(rows),))
        for positions, ids in ((rows.users, dataset.user_ids), (rows.items, dataset.item_ids)):
            _require(positions.min() >= 0 and positions.max() < len(ids))
        _require(dataset.scale.low <= rows.values.min() and rows.values.max() <= dataset.scale.high)
    _require(dataset.fingerprint == description["fingerprint"])


def _file_checksum(path: Path) -> str:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return xxh3_64_hexdigest(content)


def _checksum(description: Description) -> str:
    return xxh3_64_hexdigest(json.dumps(description).encode())


def _require(holds: object) -> None:
    if not holds:
        raise IgplError(DAMAGED)


@contextmanager
def damage_named() -> Iterator[None]:
    try:
        yield
    except (IgplError, MemoryError):
        raise
    except Exception as error:  # NumPy and Arrow raise a dozen kinds for a damaged header
        if isinstance(error, OSError) and error.errno not in (None, errno.ENOENT):
            raise IgplError(f"Cannot read this table's files ({error.strerror}). Check IGPL_HOME.") from error
        raise IgplError(DAMAGED) from error

"""A data set as a folder of files that open at once, however many ratings they hold."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
import pandas as pd

from igpl_engine.core.columns import USER
from igpl_engine.core.dataset import Dataset, LoadReport, RatingArrays, Scale
from igpl_engine.errors import IgplError
from igpl_engine.writing import written_whole

VERSION = 1
_DESCRIPTION = "dataset.json"
_ARRAYS = [field.name for field in fields(RatingArrays)]


def write_dataset(dataset: Dataset, target: Path) -> None:
    with written_whole(target) as folder:
        folder.mkdir()
        arrays = {
            f"{split}-{name}": getattr(ratings, name)
            for split, ratings in (("train", dataset.arrays), ("test", dataset.test_arrays))
            for name in _ARRAYS
            if ratings is not None and getattr(ratings, name) is not None
        }
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)
        pd.DataFrame({USER: dataset.user_ids}).to_parquet(folder / "users.parquet")
        dataset.items.to_parquet(folder / "items.parquet")
        description = {
            "version": VERSION,
            "name": dataset.name,
            "sizes": [len(dataset.arrays), len(dataset.user_ids), len(dataset.items)],
            "arrays": list(arrays),
            "scale": asdict(dataset.scale),
            "catalogue": dataset.catalogue,
            "is_films": dataset.is_films,
            "fingerprint": dataset.fingerprint,
            "report": dataset.report and asdict(dataset.report),
        }
        (folder / _DESCRIPTION).write_text(json.dumps(description, indent=1))


def read_sizes(folder: Path) -> tuple[int, int, int]:
    """The numbers of ratings, users and items."""
    with _reading(folder) as description:
        ratings, users, items = description["sizes"]
        return ratings, users, items


def read_dataset(folder: Path) -> Dataset:
    with _reading(folder) as description:
        # Mapped copy-on-write: read only when used, shared between processes, and never changed on disk.
        arrays = {
            name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c")) for name in description["arrays"]
        }
        train, test = (
            {name: arrays[f"{split}-{name}"] for name in _ARRAYS if f"{split}-{name}" in arrays}
            for split in ("train", "test")
        )
        report = description["report"]
        dataset = Dataset(
            description["name"],
            pd.Index(pd.read_parquet(folder / "users.parquet")[USER]).rename(None),
            pd.read_parquet(folder / "items.parquet"),
            RatingArrays(**train),
            Scale(**description["scale"]),
            RatingArrays(**test) if test else None,
            description["catalogue"],
            description["is_films"],
            report and LoadReport(**report | {"notes": tuple(report["notes"])}),
        )
        vars(dataset)["fingerprint"] = description["fingerprint"]
        return dataset


@contextmanager
def _reading(folder: Path) -> Iterator[dict]:
    try:
        description = json.loads((folder / _DESCRIPTION).read_text())
        if description["version"] > VERSION:
            raise IgplError("This table was saved by a newer version of IGPL Explorer. Upgrade to open it.")
        yield description
    except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
        raise IgplError("The saved files of this table are damaged. Delete it and load it again.") from error

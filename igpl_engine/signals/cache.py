"""A data set's signals are worked out once, and read from IGPL_HOME/cache/signals after that."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, get_type_hints
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from xxhash import xxh3_64

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.storage import damage_named, read_array
from igpl_engine.core.watching import OnProgress
from igpl_engine.errors import IgplError
from igpl_engine.reading.tables.cache import open_entry, write_entry
from igpl_engine.runtime.devices import choose_device
from igpl_engine.runtime.paths import home
from igpl_engine.runtime.writing import written_whole
from igpl_engine.signals.index import Index, build_index
from igpl_engine.signals.reading import Signals

_FEWEST_KEPT = 50_000  # events; fewer are as quick to work out again
_FEWEST_FOR_A_GPU = 500_000

_signals: WeakKeyDictionary[Dataset, Signals] = WeakKeyDictionary()


def signals_of(
    dataset: Dataset, device: str = "auto", on_progress: OnProgress | None = None, keep: bool = False
) -> Signals:
    """With `keep`, they are read from the disk or written there. That is not for a passing split."""

    def build() -> Index:
        return build_index(
            dataset, choose_device(device, len(dataset.arrays) >= _FEWEST_FOR_A_GPU), on_progress
        )

    if dataset not in _signals:
        if keep and len(dataset.arrays) >= _FEWEST_KEPT:
            entry = home() / "cache" / "signals" / f"{dataset.fingerprint}-{_rest_hash(dataset)}"
            index = open_entry(entry, _read)
            if index is None:
                index = build()
                write_entry(entry, partial(_write, index))
        else:
            index = build()
        _signals[dataset] = Signals(index, dataset.has_ratings)
    return _signals[dataset]


def adopt_signals(dataset: Dataset, signals: Signals) -> None:
    """Take the signals that another process worked out for this data set."""
    _signals[dataset] = signals


def _rest_hash(dataset: Dataset) -> str:
    """Of all that the index depends on besides the fingerprint."""
    digest = xxh3_64(_code() + bytes([dataset.times_are_order, dataset.is_films]))
    for column in (dataset.arrays.timestamps, dataset.arrays.weights):
        digest.update(b"-" if column is None else np.ascontiguousarray(column).data)
    digest.update(pd.util.hash_pandas_object(dataset.items, index=False, categorize=False).to_numpy().data)
    return digest.hexdigest()


@cache
def _code() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def _arrays(part: Any, name: str) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(part, np.ndarray):
        yield name, part
    else:
        for field, inner in part._asdict().items():
            yield from _arrays(inner, f"{name}-{field}")


def _checksum(index: Index) -> str:
    """The kernels trust every position, so one changed byte must be noticed."""
    digest = xxh3_64()
    for _, array in _arrays(index, "index"):
        digest.update(f"{array.dtype.str}{array.shape}{array.flags.c_contiguous}".encode())
        digest.update(array.ravel().data)
    return digest.hexdigest()


def _write(index: Index, folder: Path) -> None:
    with written_whole(folder) as draft:
        draft.mkdir()
        for name, array in _arrays(index, "index"):
            np.save(draft / f"{name}.npy", array)
        (draft / "checksum").write_text(_checksum(index))


def _read(folder: Path) -> Index:
    def read(kind: Any, name: str) -> Any:
        if kind is np.ndarray:
            return read_array(folder / f"{name}.npy")
        return kind(*(read(inner, f"{name}-{field}") for field, inner in get_type_hints(kind).items()))

    with damage_named():
        index = read(Index, "index")
        if _checksum(index) != (folder / "checksum").read_text():
            raise IgplError(f"{folder} is damaged.")
        return index

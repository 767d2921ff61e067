"""The arrays that signals need are worked out once, and read from IGPL_HOME/cache/signals after that."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np
import torch
from xxhash import xxh3_64_hexdigest

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.prepared import derived
from igpl_engine.core.watching import OnProgress
from igpl_engine.reading.tables.cache import write_entry
from igpl_engine.runtime.devices import on_best_device
from igpl_engine.runtime.paths import home
from igpl_engine.runtime.writing import written_whole

_FEWEST_KEPT = 50_000  # events; fewer are as quick to work out again
_FEWEST_FOR_A_GPU = 500_000
_PARTS = 8  # about so many are stored, for a progress bar

Arrays = TypeVar("Arrays")


@dataclass(frozen=True)
class Preparation:
    """How a data set's signals are worked out, by whoever needs them first."""

    device: str = "auto"
    on_progress: OnProgress | None = None  # hears nothing if the disk has it all
    keeps: bool = False  # on the disk, which is not for a passing split

    @contextmanager
    def in_use(self) -> Iterator[None]:
        built: list[str] = []
        token = _in_use.set((self, built))
        try:
            yield
        finally:
            _in_use.reset(token)
        if built and self.on_progress:
            self.on_progress(len(built), len(built))


_in_use: ContextVar[tuple[Preparation, list[str]]] = ContextVar("preparation")


def _current() -> tuple[Preparation, list[str]]:
    return _in_use.get((Preparation(), []))


def on_device(dataset: Dataset, work: Callable[[Dataset, torch.device], Arrays]) -> Arrays:
    """Dense algebra, on a GPU where that gains."""
    gains = len(dataset.arrays) >= _FEWEST_FOR_A_GPU
    return on_best_device(_current()[0].device, gains, partial(work, dataset))


def stored(build: Callable[[Dataset], Arrays]) -> Callable[[Dataset], Arrays]:
    """Like `derived`, and on the disk too. `build` returns a NamedTuple of arrays, or of such tuples."""

    @wraps(build)
    def read_or_build(dataset: Dataset) -> Arrays:
        (preparation, built), entry = _current(), None
        if preparation.keeps and len(dataset.arrays) >= _FEWEST_KEPT:
            name = f"{dataset.owner}-{dataset.content_hash}-{_code()}-{build.__name__}"
            entry = home() / "cache" / "signals" / name
            # The kernels trust every position. A zip file's checksums notice one changed byte.
            with suppress(OSError, ValueError, KeyError, RuntimeError, EOFError, zipfile.BadZipFile):
                return _read(entry, get_type_hints(build)["return"])
        if preparation.on_progress:
            preparation.on_progress(len(built), max(_PARTS, len(built) + 1))
        arrays = build(dataset)
        built.append(build.__name__)
        if entry:
            write_entry(entry, partial(_write, arrays))
        return arrays

    return derived(read_or_build)


@cache
def _code() -> str:
    return xxh3_64_hexdigest(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py")))))


def _named(part: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(part, tuple):
        for field, inner in part._asdict().items():  # type: ignore[attr-defined]
            yield from _named(inner, f"{name}-{field}")
    else:
        yield name, part


def _write(arrays: Any, entry: Path) -> None:
    entry.mkdir(parents=True, exist_ok=True)
    with written_whole(entry / "arrays.npz") as draft, draft.open("wb") as file:
        np.savez(file, **dict(_named(arrays, "part")))


def _read(entry: Path, kind: Any) -> Any:
    def read(kind: Any, name: str) -> Any:
        if hasattr(kind, "_fields"):
            return kind(*(read(inner, f"{name}-{field}") for field, inner in get_type_hints(kind).items()))
        return file[name] if kind is np.ndarray else kind(file[name])

    with (entry / "arrays.npz").open("rb") as stream, np.load(stream) as file:
        arrays = read(kind, "part")
    with suppress(OSError):
        entry.touch()  # the entries that were used longest ago go first
    return arrays

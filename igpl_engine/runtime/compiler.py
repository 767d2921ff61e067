"""How kernels are compiled, and the small compiled helpers that they share."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from platformdirs import user_cache_path

from igpl_engine.runtime.disk_cache import keep_on_disk

_ENGINE = Path(__file__).parents[1]
_CACHE = Path(numba.config.CACHE_DIR or user_cache_path("igpl"))
_COMPILED_PARTS = rb"runtime\.(?:compiler|lanes)|(?:graph|signals|networks[\w.]*\.kernels)\.[\w.]+"
_IMPORT = re.compile(rb"^from igpl_engine\.(%b) import" % _COMPILED_PARTS, re.MULTILINE)

# No `parallel=True`: it aborts when two threads call it. Callers share work out over a thread pool.
_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _source_hash(file: Path) -> str:
    """numba notices a change to a kernel's own file only, so the cache is named after its imports too."""
    source = file.read_bytes()
    imported = (_ENGINE / f"{name.decode().replace('.', '/')}.py" for name in _IMPORT.findall(source))
    return hashlib.sha256(source + "".join(map(_source_hash, imported)).encode()).hexdigest()[:12]


def cache_folder(file: Path, name: str) -> Path:
    """Where the machine code of a file's kernel is kept."""
    return _CACHE / _source_hash(file) / name


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the machine code on disk where a folder is writable."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    keep_on_disk(dispatcher, cache_folder(Path(function.__code__.co_filename), function.__name__))
    return dispatcher


def helper(function: Callable[..., Any]) -> Any:
    """A function that only kernels call. Leaving out its Python entry point shortens compiling."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def read_only(array: np.ndarray, dtype: type) -> np.ndarray:
    """Mapped files are read-only; treating all input so spares a second compilation."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


# Indexing with an unsigned number skips numba's check for a negative index, which halves tight loops.
unsigned = np.uint64


@helper
def scramble(seed: int, value: int) -> int:
    """31 random bits that depend only on the arguments, so no result depends on the order of work."""
    bits = unsigned(seed) * unsigned(0xD1342543DE82EF95) + unsigned(value) * unsigned(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> unsigned(32))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(29))) * unsigned(0x94D049BB133111EB)
    return np.int64(bits >> unsigned(33))  # type: ignore[return-value]


@helper
def largest(keys: np.ndarray, count: int) -> np.ndarray:
    """Mark the `count` largest of non-negative int32 keys; the earlier of equal ones wins.

    Bisecting on the value needs only branch-free counting, which beats a partial sort.
    """
    cut, ceiling = 0, 1 << 31
    while len(keys) > count and ceiling - cut > 1:
        middle = np.int32((cut + ceiling) // 2)
        reached = 0
        for position in range(len(keys)):
            reached += keys[position] >= middle
        if reached >= count:
            cut = int(middle)
        else:
            ceiling = int(middle)
        if reached == count:
            break
    ties = count
    for position in range(len(keys)):
        ties -= keys[position] > cut
    marked = np.empty(len(keys), np.bool_)
    for position in range(len(keys)):
        tied = keys[position] == cut
        marked[position] = (keys[position] > cut) | (tied & (ties > 0))
        ties -= tied
    return marked


@helper
def with_room(array: np.ndarray, used: int, needed: int) -> np.ndarray:
    """`array`, or a longer copy of its first `used` values where it holds fewer than `needed`."""
    if needed <= len(array):
        return array
    longer = np.empty(2 * needed, array.dtype)
    for position in range(used):
        longer[position] = array[position]
    return longer

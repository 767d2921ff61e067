"""A kernel's machine code on disk. Damaged files are compiled again, and a full disk only costs time.

numba would unpickle and run whatever it finds, so each of its files gets a mark named after its checksum.
"""

import os
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import RLock
from typing import Any

import numba
from filelock import BaseFileLock, FileLock

_compiling = RLock()  # numba reads the folder from a global setting
_LONGEST_WAIT = 30  # seconds, for another process that is compiling the same kernel


def keep_on_disk(dispatcher: Any, folder: Path) -> None:
    """Cache what `dispatcher` compiles in a folder of its own. Nothing is touched until its first call."""
    compile_or_load, is_new = dispatcher.compile, True

    def guarded(signature: Any) -> Any:
        nonlocal is_new
        with _compiling, ExitStack() as held:
            with suppress(OSError, NotImplementedError):  # a wait that ran out, or a disk with no locks
                held.enter_context(lock_of(folder).acquire(_LONGEST_WAIT))
            if is_new:
                is_new = False
                with suppress(OSError):
                    _enable_caching(dispatcher, folder)
            try:
                return compile_or_load(signature)
            except OSError:  # it is compiled by now, and only saving it failed
                return compile_or_load(signature)
            finally:
                if dispatcher.stats.cache_path and dispatcher.stats.cache_misses:
                    _mark_files(Path(dispatcher.stats.cache_path))

    dispatcher.compile = guarded


def lock_of(folder: Path) -> BaseFileLock:
    """Held by the process that is compiling the folder's kernel."""
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / "lock", is_singleton=True)


def is_wanting(folder: Path) -> bool:
    """Whether the folder has no machine code yet, and could take some."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK) and not any(folder.rglob("*.nbc.*"))
    return False


def _enable_caching(dispatcher: Any, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=folder).close()  # or else numba would write beside the source
    for file in folder.rglob("*.nb[ic]"):
        if not _mark_of(file).exists():
            file.unlink(missing_ok=True)
    users_own, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        with suppress(RuntimeError):  # no folder that it can write to
            dispatcher.enable_caching()
    finally:
        numba.config.CACHE_DIR = users_own


def _mark_files(folder: Path) -> None:
    with suppress(OSError):
        for file in folder.glob("*.nb[ic]"):
            _mark_of(file).touch()


def _mark_of(file: Path) -> Path:
    return file.with_name(f"{file.name}.{zlib.crc32(file.read_bytes()):08x}")

"""The one way to write: a file or folder appears whole and on disk, or not at all."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryFile

from igpl_engine.errors import IgplError

UNFINISHED = ".unfinished-"
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0, 2.0)  # seconds


@contextmanager
def written_whole(target: Path) -> Iterator[Path]:
    """A path at which to make a file or a folder, which becomes `target` if the block ends well."""
    with _explained(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        # Not a TemporaryDirectory: on Windows, what is made in one stays readable by its owner alone.
        folder = target.with_name(f"{UNFINISHED}{token_hex(4)}")
        folder.mkdir()
        try:
            draft = folder / target.name
            yield draft
            for path in filter(Path.is_file, [draft, *draft.rglob("*")]):
                with path.open("r+b") as file:
                    _flush(file.fileno())
            if draft.is_dir():
                sync_folder(draft)
            move(draft, target)
            sync_folder(target.parent)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def move(source: Path, target: Path) -> None:
    """Rename, over `target` if it is a file. Windows refuses for as long as a virus scanner reads either."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def write_whole(target: Path, content: bytes) -> None:
    with written_whole(target) as draft:
        draft.write_bytes(content)


def remove(path: Path) -> None:
    """Delete a file or a folder, unless it is gone already."""
    with suppress(FileNotFoundError):
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def sync_folder(folder: Path) -> None:
    """Put a folder's list of names on disk. Windows, and some network drives, cannot be asked to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _flush(descriptor)
        finally:
            os.close(descriptor)


def check_writable(path: Path, overwrite: bool = False) -> None:
    """Find out before long work, and not after it, that its result cannot be written."""
    with _explained(path):
        if path.exists() and not path.is_file():
            raise IgplError(f"{path} is a folder or a device. Give the name of a file.")
        if path.exists() and not overwrite:
            raise IgplError(f"{path} exists. Choose another name, or allow replacing it.", "overwrite")
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()


def _flush(descriptor: int) -> None:
    if sys.platform == "darwin":  # whose fsync stops at the drive's own cache
        import fcntl

        with suppress(OSError):  # some network drives cannot
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or error
        raise IgplError(f"Cannot write {path}: {reason}. Make room, or choose another place.") from error

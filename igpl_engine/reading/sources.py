"""Files to read, wherever they lie: on disk, in an upload, or inside a zip."""

import gzip
import io
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZipFile

import pandas as pd

from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import ZIP_START, check_size, is_workbook, open_member, unpacking

MAX_BYTES = 20_000_000_000
_MAX_PACKING = 100  # real tables pack 3 to 20 times
_ALWAYS_UNPACKED = 20_000_000


@dataclass(frozen=True)
class Upload:
    """A file held in memory."""

    name: str
    data: bytes = field(repr=False)


FileLike = str | os.PathLike[str] | bytes | Upload | IO[bytes] | IO[str]
TableLike = FileLike | pd.DataFrame


@dataclass(frozen=True)
class Source:
    """A file that can be opened more than once, or a folder of such files."""

    name: str
    open: Callable[[], Any]
    size: int = 0
    limit: int = MAX_BYTES  # the most that it may unpack to
    path: Path | None = None

    def start(self, size: int) -> bytes:
        with unpacking(self.name), self.open() as stream:
            return stream.read(size)

    def members(self) -> dict[str, "Source"] | None:
        """The files of a folder or zip by their lower-case names, or None for a single file."""
        if self.path and self.path.is_dir():
            with unpacking(self.name):
                paths = sorted(path for path in self.path.iterdir() if path.is_file())
            return {path.name.lower(): as_source(path) for path in paths if not path.name.startswith(".")}
        if self.start(4) != ZIP_START:
            return None
        with unpacking(self.name), self.open() as stream, ZipFile(stream) as archive:
            if is_workbook(archive):
                return None
            infos = [info for info in archive.infolist() if not info.is_dir()]
        names = [PurePosixPath(info.filename.replace("\\", "/")).name for info in infos]
        members = [
            Source(name, partial(self._open_member, info.filename), info.file_size, _unpack_limit(self.size))
            for name, info in zip(names, infos, strict=True)
            if not name.startswith(".")
        ]
        unique = {member.name.lower(): member for member in members}
        if len(unique) < len(members):
            raise IgplError(f"{self.name} holds several files of one name. Unzip it and give one folder.")
        return unique

    def unpacked(self) -> "Source":
        """This file, or what it holds if it is a gzip."""
        check_size(f"{self.name}, once unpacked,", self.size, self.limit)
        if self.start(2) != b"\x1f\x8b":
            return self
        limit = min(self.limit, _unpack_limit(self.size))
        return Source(self.name, lambda: _closing_both(self.open(), gzip.open), self.size, limit)

    def _open_member(self, name: str) -> IO[bytes]:
        return _closing_both(self.open(), lambda stream: open_member(ZipFile(stream), name))


def as_source(file: FileLike) -> Source:
    if isinstance(file, str | os.PathLike):
        try:
            path = Path(file).expanduser()
            size = path.stat().st_size
        except (OSError, ValueError, RuntimeError) as error:
            raise IgplError(f"Cannot open {os.fspath(file)!r}. Check the path.") from error
        if path.is_dir() or path.is_file():
            return Source(path.resolve().name, partial(path.open, "rb"), size, path=path)
        file = Upload(path.name, path.read_bytes())  # a pipe can be read only once
    elif isinstance(file, bytes):
        file = Upload("table", file)
    elif not isinstance(file, Upload):
        if not hasattr(file, "read"):
            raise IgplError(f"A table is a path, an open file or a pandas frame, not {type(file).__name__}.")
        data = file.getvalue() if hasattr(file, "getvalue") else file.read()
        name = Path(str(getattr(file, "name", "table"))).name
        file = Upload(name, data.encode() if isinstance(data, str) else data)
    return Source(file.name, partial(io.BytesIO, file.data), len(file.data))


def _unpack_limit(packed_size: int) -> int:
    return min(MAX_BYTES, _ALWAYS_UNPACKED + _MAX_PACKING * packed_size)


def _closing_both(outer: IO[bytes], unpack: Callable[[IO[bytes]], Any]) -> IO[bytes]:
    """Unpack a stream, so that closing the result closes the stream too."""
    try:
        inner = unpack(outer)
    except BaseException:
        outer.close()
        raise
    close_inner = inner.close

    def close() -> None:  # `with` swallows an exception if this returns anything true
        with outer:
            close_inner()

    inner.close = close
    return inner

"""Files to read, wherever they lie: on disk, in an upload, in a folder, or inside a zip or gzip."""

import gzip
import io
import os
import posixpath
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import pandas as pd

from igpl_engine.errors import IgplError

MAX_BYTES = 20_000_000_000
ZIP_START = b"PK\x03\x04"
_MAX_FILES = 10_000
_MAX_PACKING = 100  # real tables pack 3 to 20 times
_ALWAYS_UNPACKED = 20_000_000
_BROKEN = (BadZipFile, EOFError, LookupError, OSError, OverflowError, RuntimeError, ValueError, zlib.error)


@dataclass(frozen=True)
class Upload:
    """A file held in memory."""

    name: str
    data: bytes = field(repr=False)


class Typed(Upload):
    """Rows typed into a field: user, item, rating and time, in that order unless a header says otherwise."""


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
    usual_encoding: str = "cp1252"  # of text that is not Unicode

    @property
    def is_folder(self) -> bool:
        return self.path is not None and self.path.is_dir()

    def start(self, size: int) -> bytes:
        with unpacking(self.name), self.open() as stream:
            return stream.read(size)

    def check_size(self, size: int, limit: int = MAX_BYTES) -> None:
        check_size(self.name if self.path else f"{self.name}, once unpacked,", size, min(limit, self.limit))

    def members(self) -> dict[str, "Source"] | None:
        """The files of a folder or zip by lower-case path ("likes/films.csv"), or None for a single file.

        Hidden files are left out, and so is a folder that holds everything else, as Windows unzips one.
        """
        with unpacking(self.name):
            if self.path and self.is_folder:
                paths = chain.from_iterable(self.path.glob("*/" * depth + "*") for depth in range(3))
                files = [
                    (path.relative_to(self.path).as_posix(), as_source(path, self.limit))
                    for path in sorted(islice(paths, _MAX_FILES))
                    if path.is_file()
                ]
            elif self.start(4) != ZIP_START:
                return None
            else:
                with self.open() as stream, ZipFile(stream) as archive:
                    if is_workbook(archive):
                        return None
                    _check_listing(archive)
                    files = [self._member(info) for info in archive.infolist() if not info.is_dir()]
        shown = [(key.lower().lstrip("/"), file) for key, file in files if "/." not in f"/{key}"]
        outer = posixpath.commonpath([posixpath.dirname(key) for key, _ in shown] or [""]) + "/"
        return _by_name([(key.removeprefix(outer), file) for key, file in shown])

    def unpacked(self) -> "Source":
        """This file, or what it holds if it is a gzip."""
        self.check_size(self.size)
        if self.start(2) != b"\x1f\x8b":
            return self
        return replace(
            self, open=lambda: _closing_both(self.open(), gzip.open), limit=self._unpack_limit, path=None
        )

    @property
    def _unpack_limit(self) -> int:
        return min(self.limit, _ALWAYS_UNPACKED + _MAX_PACKING * self.size)

    def _member(self, info: ZipInfo) -> tuple[str, "Source"]:
        def open_it() -> IO[bytes]:
            return _closing_both(self.open(), lambda stream: open_member(ZipFile(stream), info))

        key = info.filename.replace("\\", "/").removeprefix("./")
        return key, Source(key.rpartition("/")[2], open_it, info.file_size, self._unpack_limit)


def as_source(file: FileLike, limit: int = MAX_BYTES) -> Source:
    if isinstance(file, str | os.PathLike):
        try:
            path = Path(file).expanduser()
            if path.is_dir() or path.is_file():
                return Source(path.resolve().name, partial(path.open, "rb"), path.stat().st_size, limit, path)
            with path.open("rb") as pipe:  # which can be read only once
                return as_source(pipe, limit)
        except (OSError, ValueError, RuntimeError) as error:
            raise IgplError(f"Cannot open {os.fspath(file)!r}. Check the path.") from error
    if isinstance(file, bytes | bytearray | memoryview):
        file = Upload("table", bytes(file))
    elif not isinstance(file, Upload):
        if not hasattr(file, "read"):
            raise IgplError(f"Give a path, an open file or a pandas frame, not {type(file).__name__}.")
        name = Path(str(getattr(file, "name", "table"))).name
        with unpacking(name):
            if getattr(file, "seekable", bool)():
                file.seek(0)  # an upload is the same object on every rerun of a page
            data = file.read(limit + 1 if limit < MAX_BYTES else -1)
            file = Upload(name, data.encode() if isinstance(data, str) else data)
    check_size(file.name, len(file.data), limit)
    return Source(file.name, partial(io.BytesIO, file.data), len(file.data), limit)


def files_in(given: FileLike | Sequence[FileLike], limit: int = MAX_BYTES) -> dict[str, Source]:
    """Every file of a file, a folder, a zip or a list of them, named as `Source.members` does."""
    files: list[tuple[str, Source]] = []
    listed: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    for file in listed:
        source = as_source(file, limit)
        members = source.members()
        files += [(source.name.lower(), source)] if members is None else members.items()
    return _by_name(files)


def is_workbook(archive: ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def open_member(archive: ZipFile, info: ZipInfo) -> IO[bytes]:
    """A stream that never gives more bytes than the zip declares."""
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # Python unpacks the others without a bound
        raise IgplError(f"{info.filename} is packed in an unusual way. Unzip it first.")
    return archive.open(info)


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    """Turn the many ways in which a packed file can be broken into one message."""
    try:
        yield
    except _BROKEN as error:
        raise IgplError(f"{name} is damaged, cut short or locked ({error}). Get a new copy of it.") from error


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise IgplError(f"{what} is larger than the limit of {limit / 1e6:,.0f} MB. Use a part of it.")


def _check_listing(archive: ZipFile) -> None:
    """A zip's list of files has no checksum, and damage to it could hide a file."""
    for info in archive.infolist()[:_MAX_FILES]:
        if b"PK\x01\x02" in info.comment + info.extra:
            raise BadZipFile("its list of files is broken")
        archive.open(info).close()  # which compares the listed name with the file's own


def _by_name(files: list[tuple[str, Source]]) -> dict[str, Source]:
    named: dict[str, Source] = {}
    for key, file in files:
        if named.setdefault(key, file) is not file:
            raise IgplError(f"Two files are named {file.name}. Rename one, or leave it out.")
    return named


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

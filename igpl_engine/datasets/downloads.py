"""Installing a named data set, from the network or from a file that the user fetched."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from igpl_engine.datasets.named import NamedDataset, find_named, read_named
from igpl_engine.errors import IgplError
from igpl_engine.reading.sources import FileLike, Source, as_source, check_size, unpacking
from igpl_engine.writing import UNFINISHED, written_whole

Progress = Callable[[int, int | None], None]  # bytes so far, and in all if the server says
_MAX_BYTES = 2_000_000_000
_TIMEOUT = 30  # seconds of silence


def download(name: str, progress: Progress | None = None) -> Path:
    """Fetch a named data set, check its hash and install it. One that is installed is left alone."""
    entry = find_named(name)
    if entry.installed:
        return entry.folder
    import pooch

    pooch.get_logger().setLevel("WARNING")
    fetch = pooch.HTTPDownloader(progressbar=_ProgressBar(progress), chunk_size=1 << 18, timeout=_TIMEOUT)
    with _writing(entry), tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=entry.folder.parent) as scratch:
        try:
            files = [
                pooch.retrieve(url, sha256 or None, Path(url).name, scratch, downloader=fetch)
                for url, sha256 in entry.downloads
            ]
        except (OSError, ValueError) as error:
            reason = "it is not the expected file" if "hash of downloaded" in str(error) else _reason(error)
            raise IgplError(
                f"Could not download {entry.name}: {reason}. Nothing was installed. Try again, or get "
                f"{entry.addresses} in a browser and run `igpl datasets install {entry.name} FILE`."
            ) from error
        return install(name, files[0] if len(files) == 1 else scratch)


def install(name: str, file: FileLike) -> Path:
    """Install a named data set from its zip, its unpacked folder or its .mat file."""
    entry = find_named(name)
    if entry.installed:
        raise IgplError(
            f"{entry.name} is installed already, in {entry.folder}. Delete that to install it anew."
        )
    source = as_source(file)
    members = source.members() or {entry.files[0].lower(): source}
    if missing := [wanted for wanted in entry.files if wanted.lower() not in members]:
        raise IgplError(
            f"{source.name} is not {entry.name}: it lacks {', '.join(missing)}. Get {entry.addresses}."
        )
    with _writing(entry), written_whole(entry.folder) as folder:
        folder.mkdir()
        for wanted in (*entry.files, *(notice for notice in ("readme", "readme.txt") if notice in members)):
            member = members[wanted.lower()]
            check_size(f"{member.name}, once unpacked,", member.size, min(member.limit, _MAX_BYTES))
            target = folder / (wanted if wanted in entry.files else member.name)
            with target.open("wb") as copy:
                copy.writelines(_blocks(member))
        if not _is_original(entry, source):
            _check_content(entry, folder, source.name)
    return entry.folder


def _blocks(source: Source) -> Iterator[bytes]:
    with unpacking(source.name), source.open() as stream:
        yield from iter(lambda: stream.read(1 << 20), b"")


def _is_original(entry: NamedDataset, source: Source) -> bool:
    if source.path and source.path.is_dir():
        return False
    with source.open() as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == entry.sha256


def _check_content(entry: NamedDataset, folder: Path, name: str) -> None:
    """A browser may unpack a zip and a user pack it again, so another hash is no reason to refuse it."""
    try:
        dataset = read_named(entry, folder, cached=False)
    except (OSError, ValueError, KeyError, IgplError) as error:
        raise IgplError(f"{name} cannot be read as {entry.name}. Get {entry.addresses}.") from error
    found = len(dataset.arrays) + len(dataset.test_arrays or ())
    if found != entry.ratings:
        raise IgplError(
            f"{name} holds {found:,} ratings, but {entry.name} has {entry.ratings:,}. "
            f"Get {entry.addresses}, or use this file as a table of your own."
        )


@contextmanager
def _writing(entry: NamedDataset) -> Iterator[None]:
    if entry.folder.is_dir() and any(entry.folder.iterdir()):
        raise IgplError(f"{entry.folder} is in the way, and is not all of {entry.name}. Move or delete it.")
    try:
        entry.folder.parent.mkdir(parents=True, exist_ok=True)
        yield
    except IgplError:
        if not entry.installed:  # else another process was first
            raise
    except OSError as error:
        if not entry.installed:
            raise IgplError(
                f"Cannot write to {entry.folder.parent} ({error.strerror}). Make room, or set IGPL_DATA_DIR."
            ) from error


def _reason(error: Exception) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code}"
    if "SSL" in type(error).__name__:
        return "the server's certificate is not valid"
    return getattr(error, "strerror", None) or "the connection failed or was cut"


class _ProgressBar:
    """The part of tqdm that pooch calls."""

    def __init__(self, progress: Progress | None) -> None:
        self.progress, self.done, self.total = progress, 0, 0

    def update(self, size: int) -> None:
        self.done += size
        check_size("The download", self.done, _MAX_BYTES)
        if self.progress:
            self.progress(min(self.done, self.total or self.done), self.total or None)

    def reset(self) -> None:
        """pooch counts from zero again at the end, which a progress bar should not show."""

    close = reset

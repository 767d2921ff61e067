"""Checking the files of a named data set or of IMDb, and putting them in place whole or not at all."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from igpl_engine.core.columns import YEAR
from igpl_engine.datasets.downloads.fetching import MAX_BYTES, Progress
from igpl_engine.datasets.named import find_named
from igpl_engine.datasets.named_files import NamedDataset, read_named
from igpl_engine.errors import IgplError
from igpl_engine.films.imdb import copies
from igpl_engine.films.imdb.files import ADDRESS, BASICS, FILES, find_files, read_titles
from igpl_engine.films.imdb.joining import worth_listing
from igpl_engine.reading.sources import FileLike, Source, as_source, check_size, files_in, unpacking
from igpl_engine.runtime.writing import written_whole


def install(name: str, *files: FileLike, progress: Progress | None = None) -> Path:
    """Install a named data set or IMDb's films, from a zip, a folder or loose files. Gives the folder."""
    if name.casefold() == copies.IMDB:
        return _install_imdb(files, progress)
    entry = find_named(name)
    if entry.installed:
        where = f", in {entry.folder}. Delete that to install it anew" if entry.files else ""
        raise IgplError(f"{entry.name} is installed already{where}.")
    check_place(entry)
    source = as_source(files[0])
    members = files_in(files) if len(files) > 1 else source.members() or {entry.files[0].lower(): source}
    if missing := [wanted for wanted in entry.files if wanted.lower() not in members]:
        raise IgplError(
            f"{source.name} is not {entry.name}: it lacks {', '.join(missing)}. Get {entry.addresses}."
        )
    with written_whole(entry.folder) as folder:
        folder.mkdir()
        for wanted in (*entry.files, *(notice for notice in ("readme", "readme.txt") if notice in members)):
            member = members[wanted.lower()]
            check_size(f"{member.name}, once unpacked,", member.size, min(member.limit, MAX_BYTES))
            target = folder / (wanted if wanted in entry.files else member.name)
            with target.open("wb") as copy:
                copy.writelines(_blocks(member))
        if source.is_folder or sha256_of(source) != entry.sha256:
            _check_content(entry, folder, source.name)
    return entry.folder


def check_place(entry: NamedDataset) -> None:
    if entry.folder.is_dir() and any(entry.folder.iterdir()):
        raise IgplError(f"{entry.folder} is in the way, and is not all of {entry.name}. Move or delete it.")


def sha256_of(source: Source) -> str:
    with source.open() as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _install_imdb(files: Sequence[FileLike], progress: Progress | None) -> Path:
    found = find_files(files_in(files))
    titles = read_titles(found, progress)
    years = titles[YEAR][worth_listing(titles)]
    if years.empty:
        raise IgplError(
            f"{found[BASICS].name} holds no film with enough votes. Get the files from {ADDRESS}."
        )
    return copies.keep(titles, int(years.max()), len(found) == len(FILES)).path.parent


def _blocks(source: Source) -> Iterator[bytes]:
    with unpacking(source.name), source.open() as stream:
        yield from iter(lambda: stream.read(1 << 20), b"")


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

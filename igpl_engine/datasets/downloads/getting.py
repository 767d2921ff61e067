"""What can be downloaded, and fetching its files. Nothing here runs unless a person asked for it."""

import os
from dataclasses import dataclass
from pathlib import Path

from igpl_engine.datasets.downloads.fetching import NotFetched, Progress, fetch
from igpl_engine.datasets.downloads.installing import check_place, sha256_of
from igpl_engine.datasets.named import NAMED, find_named
from igpl_engine.errors import IgplError
from igpl_engine.films.imdb import copies
from igpl_engine.films.imdb.files import ADDRESS, FILES
from igpl_engine.films.sources import downloads_dir
from igpl_engine.reading.sources import as_source

MIRROR = "IGPL_MIRROR"
_IMDB_MEGABYTES = 1300


@dataclass(frozen=True)
class Download:
    name: str
    files: tuple[tuple[str, str], ...]  # each address and its SHA-256, which is empty where it is not known
    terms: str
    megabytes: int  # 0 where it is small or not known

    @property
    def addresses(self) -> list[str]:
        return [url for url, _ in self.files]

    @property
    def folder(self) -> Path:
        """Where its files wait to be installed."""
        return downloads_dir() / self.name

    @property
    def is_needed(self) -> bool:
        """IMDb's files always are, as they change every day."""
        return self.name not in NAMED or not NAMED[self.name].installed


def find_download(name: str) -> Download:
    """A mirror's files have no hash to meet. They are checked like files that were fetched by hand."""
    if name.casefold() == copies.IMDB:
        name, terms, megabytes = copies.IMDB, copies.TERMS, _IMDB_MEGABYTES
        files = [(f"{ADDRESS}/{file}", "") for file in FILES]
    elif name.casefold() in NAMED:
        entry = find_named(name)
        name, terms, megabytes, files = entry.name, entry.terms, entry.megabytes, entry.downloads
    else:
        raise IgplError(
            f"There is no data set named {name!r}. Choose from: {', '.join([*NAMED, copies.IMDB])}."
        )
    if mirror := os.environ.get(MIRROR):
        files = [(f"{mirror.rstrip('/')}/{name}/{_file_name(url)}", "") for url, _ in files]
    return Download(name, tuple(files), terms, megabytes)


def fetch_files(download: Download, progress: Progress) -> list[Path]:
    """Its files, each checked against its hash. After a failure, the next call goes on from there."""
    if download.name in NAMED:
        if origin := NAMED[download.name].origin:
            raise IgplError(
                f"{download.name} has no address to download it from. Get {origin} and run "
                f"`igpl datasets install {download.name} FILE`."
            )
        check_place(NAMED[download.name])
    paths = [download.folder / _file_name(url) for url in download.addresses]
    before = 0

    def report(done: int, total: int | None) -> None:
        known = before + total if total else None
        guess = max(download.megabytes * 10**6, known or 0, before + done)
        progress(before + done, known if path == paths[-1] else guess)

    try:
        download.folder.mkdir(parents=True, exist_ok=True)
        for path, (url, sha256) in zip(paths, download.files, strict=True):
            fetch(url, path, report)
            if sha256 and sha256_of(as_source(path)) != sha256:
                path.unlink()
                raise NotFetched("it is not the expected file")
            before += path.stat().st_size
    except NotFetched as error:
        raise IgplError(f"Could not download {download.name}: {error.message}.") from error
    except OSError as error:
        raise IgplError(
            f"Cannot write to {download.folder} ({error.strerror}). Make room, or set IGPL_DATA_DIR."
        ) from error
    return paths


def _file_name(url: str) -> str:
    return url.rpartition("/")[2]

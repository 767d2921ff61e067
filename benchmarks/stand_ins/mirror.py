"""The stand-ins as a mirror on loopback, so that the product downloads them as it would the real files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from unittest.mock import patch

from benchmarks.stand_ins.imdb import write_imdb_files
from benchmarks.stand_ins.movielens import write_movielens_zip
from igpl_engine.datasets.downloads.getting import MIRROR
from igpl_engine.datasets.named import BEST_EDITION, NAMED
from igpl_engine.films.imdb.copies import IMDB
from igpl_engine.films.imdb.files import FILES
from igpl_engine.runtime.writing import remove, written_whole

IMDB_ROWS = 12_000_000


def write_mirror(real: Path, folder: Path) -> None:
    """Generate whichever of the two the folder lacks."""
    if not (archive := folder / BEST_EDITION / f"{BEST_EDITION}.zip").exists():
        with written_whole(archive) as draft:
            write_movielens_zip(real, draft, NAMED[BEST_EDITION].ratings)
    write_imdb(real, folder)


def write_imdb(real: Path, folder: Path) -> None:
    if not all((folder / IMDB / file).exists() for file in FILES):
        remove(folder / IMDB)
        with written_whole(folder / IMDB) as draft:
            draft.mkdir()
            write_imdb_files(real, draft, IMDB_ROWS)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object, **__: object) -> None:
        """The table is the benchmark's only output."""


@contextmanager
def mirrored(folder: Path) -> Iterator[None]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        with patch.dict(os.environ, {MIRROR: address, "no_proxy": "127.0.0.1"}):
            yield
        server.shutdown()

"""Reading IMDb's five files at full size. IGPL_STAND_INS names a folder in which they are kept."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks.scale import apart, peak_memory
from benchmarks.stand_ins.mirror import IMDB_ROWS, write_imdb
from benchmarks.timing import duration, seconds, show
from igpl_engine.films.imdb.copies import IMDB
from igpl_engine.films.imdb.files import find_files, read_titles
from igpl_engine.reading.sources import files_in
from igpl_engine.runtime.paths import data_dir


def main() -> None:
    with TemporaryDirectory() as scratch:
        mirror = Path(os.environ.get("IGPL_STAND_INS") or scratch).resolve() / "mirror"
        apart(write_imdb, data_dir() / "films", mirror)
        show(
            f"IMDb's files, on stand-ins of {IMDB_ROWS:,} titles",
            ["", "Measured"],
            apart(read, mirror / IMDB),
        )


def read(folder: Path) -> list[tuple[str, str]]:
    began, files = process_time(), find_files(files_in(folder))
    taken = seconds(read_titles, files)
    return [
        ("The five files", f"{sum(file.size for file in files.values()) / 1e6:,.0f} MB"),
        ("Reading them", duration(taken)),
        ("Its processor time", duration(process_time() - began)),
        ("Its peak memory", peak_memory()),
    ]

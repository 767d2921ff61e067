"""Opening a saved table and adding to it, each beside the least that the disk allows."""

import os
from collections.abc import Iterator
from typing import IO

import pandas as pd

from benchmarks.generated import generate
from benchmarks.timing import duration, median_seconds, seconds, show
from igpl_engine.data.library import Library

_SIZES = 100_000, 3_000_000
_APPENDS = 1000


def main() -> None:
    header = "Ratings", "Open", "Append", "A bare fsync", "Has it changed?", "Open, with a journal", "Fold"
    show(f"Saved tables, with {_APPENDS:,} appends of one event", (*header, "Add a file", "Undo"), _rows())


def _rows() -> Iterator[list[str]]:
    library = Library()
    for size in _SIZES:
        dataset = library.save("timed", generate(size), overwrite=True)
        events = dataset.ratings.sample(_APPENDS, random_state=0).drop(columns="timestamp")
        yield [f"{size:,}", *map(duration, _times(library, events))]


def _flush_a_line(file: IO[bytes]) -> None:
    file.write(b"x" * 100)
    os.fsync(file.fileno())


def _times(library: Library, events: pd.DataFrame) -> Iterator[float]:
    yield median_seconds(library.open, ["timed"] * 3)
    with library.feed("timed") as feed, (library.root / "probe").open("wb", buffering=0) as probe:
        yield median_seconds(feed.append, ([event] for event in events.to_dict("records")))
        yield median_seconds(_flush_a_line, [probe] * _APPENDS)
        yield median_seconds(library.revision, ["timed"] * 100)
        yield median_seconds(library.open, ["timed"] * 3)
        yield seconds(library.fold, "timed")
    yield seconds(library.add_ratings, "timed", events)
    yield seconds(library.undo, "timed")

"""How well titles and years are matched, on the CSV of title, year and movieId in IGPL_TITLE_MATCHES."""

import os
from collections import Counter
from collections.abc import Iterator

import pandas as pd

import igpl_engine as igpl
from benchmarks.stand_ins.titles import large_catalogue
from benchmarks.timing import show
from igpl_engine.core.dataset import Dataset
from igpl_engine.runtime.paths import data_dir
from igpl_engine.titles.matching import Reference, Status, matcher_for

_OUTCOMES = ("Right film", "Wrong film", "Check this", "Unmatched")


def main() -> None:
    if not (path := os.environ.get("IGPL_TITLE_MATCHES")):
        print("\nMatching is left out, as IGPL_TITLE_MATCHES names no CSV of title, year and movieId.")
        return
    known = pd.read_csv(path, dtype={"title": "str", "movieId": "str"}).astype({"year": "Int64"})
    held_out = known[known["movieId"].astype(int) % 2 == 1]  # the even ids are for developing the rules
    catalogues = {
        "`ml-latest-small`": igpl.load_dataset("ml-latest-small"),
        "100,000 titles": large_catalogue(data_dir() / "films"),
    }
    rows = (row for name, dataset in catalogues.items() for row in _measure(name, dataset, held_out))
    show("Matching titles", ["Catalogue", "The film is", *_OUTCOMES], rows)


def _measure(name: str, dataset: Dataset, known: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    matcher = matcher_for(dataset)
    for place in "there", "taken out":
        counts: Counter[int] = Counter()
        for title, year, item in known[known["movieId"].isin(dataset.item_ids)].itertuples(index=False):
            gone = f"{dataset.catalogue}:{item}" if place == "taken out" else ""
            match = matcher.match(Reference(title, None if pd.isna(year) else int(year), turned_down=gone))
            counts[int(match.item != item) if match.item else 2 + (match.status is not Status.CHECK)] += 1
        yield name, place, *(counts[outcome] for outcome in range(len(_OUTCOMES)))

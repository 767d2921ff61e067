"""Today's films at full size, on stand-ins that the product downloads from loopback.

IGPL_STAND_INS names a folder in which they, and the caches, are kept from one run to the next.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import numpy as np
import pandas as pd

import igpl_engine as igpl
from benchmarks.app import browser_page, launched, star_to_list
from benchmarks.scale import apart, peak_memory
from benchmarks.stand_ins.mirror import mirrored, write_mirror
from benchmarks.timing import duration, random_profiles, rng, seconds, show
from igpl_engine.core.columns import POPULARITY, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.datasets.named import BEST_EDITION, FILMS, installed_sources
from igpl_engine.films.imdb.copies import IMDB
from igpl_engine.recommend.updating import update
from igpl_engine.runtime.paths import data_dir, home
from igpl_engine.titles.search import search
from igpl_engine.titles.spelling import names

Rows = list[tuple[str, str]]
_IMPORTED, _RATED = 3000, 50


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(os.environ.get("IGPL_STAND_INS") or scratch).resolve()
        apart(write_mirror, data_dir() / "films", folder / "mirror")
        places = {"IGPL_DATA_DIR": str(folder / "data"), "IGPL_HOME": str(folder / "home")}
        with patch.dict(os.environ, places):
            show("Today's films, on stand-ins", ["", "Measured"], _measure(folder / "mirror"))


def _measure(mirror: Path) -> Iterator[tuple[str, str]]:
    edition, copy = installed_sources()
    if edition != BEST_EDITION or not (copy and copy.has_people):
        with mirrored(mirror):
            yield from apart(_download)
    dataset = igpl.load_dataset(FILMS)
    igpl.Recommender(dataset).ready()  # a kept folder may have another version's caches
    is_new = np.bincount(dataset.arrays.items, minlength=len(dataset.items)) == 0
    yield "Films, and those with no ratings", f"{len(is_new):,} and {is_new.sum():,}"
    yield from apart(_search)
    yield from apart(_import)
    yield from _in_the_app(dataset)


def _download() -> Rows:
    began = perf_counter()
    wanted = [IMDB] if installed_sources().movielens == BEST_EDITION else [BEST_EDITION, IMDB]
    if failures := update(dict.fromkeys(wanted, ()), lambda _: None):
        raise igpl.IgplError(" ".join(failures.values()))
    taken = duration(perf_counter() - began)
    return [
        ("Downloading from loopback, installing and preparing", taken),
        ("Its peak memory", peak_memory()),
    ]


def _search() -> Rows:
    dataset = igpl.load_dataset(FILMS)
    titles = _known_films(dataset, 60)[TITLE].tolist()
    queries = [*titles[:20], *(one[:4] for one in titles[20:40]), *(one[:3] + one[4:] for one in titles[40:])]
    first, *later = (seconds(search, dataset, query) for query in ["the", *queries])
    return [
        ("The first search, which builds the index", duration(first)),
        ("A search, median and slowest", f"{duration(median(later))} and {duration(max(later))}"),
    ]


def _import() -> Rows:
    """Rows as Letterboxd writes them, with no ids. A tenth are in no catalogue, which is the slow case."""
    dataset, rows = igpl.load_dataset(FILMS), []
    with TemporaryDirectory() as folder:
        store = ProfileStore(Path(folder, "profiles.sqlite"))
        for name in ("The first import, which builds the index", "A later import"):
            films = _known_films(dataset, _IMPORTED)
            titles = [title[::-1] if row % 10 == 0 else title for row, title in enumerate(films[TITLE])]
            ratings = rng.integers(1, 11, _IMPORTED) / 2
            export = pd.DataFrame({"Name": titles, "Year": films[YEAR].array, "Rating": ratings})
            content, began = export.to_csv(index=False).encode(), perf_counter()
            store.add_import(store.create(name), dataset, content)
            store.load(name, dataset)
            rows.append((f"{name}, {_IMPORTED:,} rows", duration(perf_counter() - began)))
    return rows


def _known_films(dataset: Dataset, count: int) -> pd.DataFrame:
    fame = np.sqrt(dataset.items[POPULARITY].to_numpy(float, na_value=0))
    films = dataset.items.iloc[rng.choice(len(fame), count, replace=False, p=fame / fame.sum())]
    return films.assign(**{TITLE: [names(title)[0] for title in films[TITLE]]})


def _in_the_app(dataset: Dataset) -> Iterator[tuple[str, str]]:
    with TemporaryDirectory() as name, browser_page() as page:
        folder = Path(name)
        (folder / "cache").symlink_to(home() / "cache")
        with launched(page, folder) as launch:
            yield "Launch to a list, with no ratings yet", duration(launch)
        store = ProfileStore(folder / "profiles.sqlite")
        store.create("Me", exist_ok=True)
        for item, rating in random_profiles(dataset, _RATED, 1)[0].items():
            store.rate("Me", dataset, item, rating)
        with launched(page, folder) as launch:
            yield f"Launch to the personal list, {_RATED} ratings", duration(launch)
            yield "A star to the new list", duration(star_to_list(page))

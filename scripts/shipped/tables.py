"""The public tables that the shipped IGPL+ learns from, less every part that an experiment tests on."""

import gzip
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import igpl_engine as igpl
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.held_out import HeldOut, usually_held_out
from igpl_engine.core.learned import Source
from igpl_engine.films.imdb.cache import joined
from igpl_engine.films.imdb.copies import latest_copy
from scripts.shipped.tastes import before

RESERVED = 0.1  # of the bundled ratings, so that `igpl evaluate` has some that the model never saw
_SHOP_TESTED_AFTER = 1_320_019_199  # the end of 30 October 2011
TESTED_FROM = 2016  # the films of the new-items experiment
BUNDLED, TASTES, GROCERY, SESSIONS = "bundled", "ml-2023-sample", "complete-journey", "nowplaying"
_CSV = {  # the file of each, without .csv.gz, and that of its items
    "ml-32m-sample": None,
    "movietweetings-100k": "movietweetings-100k-items.dat.gz",
    "anime": "anime-items.tsv.gz",
    "amazon-games": None,
    "book-crossing": None,
    "lastfm-2k": None,
    "steam-200k": None,
    "online-retail": "online-retail-items.csv.gz",
}
FILMS, TWEETS, ANIME, GAMES, BOOKS, MUSIC, STEAM, SHOP = _CSV
TABLES = (BUNDLED, *_CSV, TASTES, GROCERY, SESSIONS)


def load(folder: Path, name: str) -> tuple[Dataset, Source]:
    """The events to learn from, and the checkpoint's account of what was held out."""
    whole, rule = _whole(folder, name), HeldOut(pairs=RESERVED if name == BUNDLED else 0)
    if name in (TWEETS, SHOP, GROCERY):
        rule = usually_held_out(whole)
    if name == TASTES:
        rule = HeldOut(from_year=TESTED_FROM)
    if name == SHOP:
        rule = rule.model_copy(update={"after": _SHOP_TESTED_AFTER})
    rows = whole.arrays.take(~rule.rows(whole))
    if name == GROCERY:  # the experiments test on the other households
        rows = rows.take((whole.user_ids.astype(int) % 2 == 0)[rows.users])
    return whole.with_split(rows), Source.of(whole, rule, rows)


def _whole(folder: Path, name: str) -> Dataset:
    if name in (BUNDLED, GROCERY):
        return igpl.load_dataset(name)
    if name == TASTES:
        return before(with_imdb(folder, folder / "tables" / f"{name}.csv.gz"), TESTED_FROM)
    if name == SESSIONS:
        return _sessions(folder / "sessions" / f"{name}-train.txt.gz")
    items = _CSV[name] and folder / "tables" / str(_CSV[name])
    return igpl.load_dataset(folder / "tables" / f"{name}.csv.gz", item_names=items)


def with_imdb(folder: Path, ratings: Path) -> Dataset:
    if not (imdb := latest_copy()):
        raise SystemExit("Run `igpl datasets download imdb` first.")
    films, links = (pd.read_csv(folder / "films" / f"ml-32m-{name}.csv.gz") for name in ("movies", "links"))
    films = films.merge(links[["movieId", "imdbId"]])
    films = films.assign(imdb_id=films.pop("imdbId").map("tt{:07d}".format))
    dataset = igpl.load_dataset(ratings, item_names=films)
    rated = films[films["movieId"].astype("str").isin(dataset.events["item"].unique())]
    return joined(igpl.load_dataset(ratings, item_names=rated), imdb)


def _sessions(path: Path) -> Dataset:
    lines = [line.split()[1:] for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    lengths = [len(line) for line in lines]
    columns = {
        "user": np.repeat(range(len(lines)), lengths),
        "item": np.concatenate(lines),
        "order": np.concatenate([np.arange(length) for length in lengths]),
    }
    return replace(igpl.load_dataset(pd.DataFrame(columns)), name=path.name.partition("-")[0])

"""Generated data in the shape of ml-32m, at two sizes. Each step has a process of its own."""

import os
import resource
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np

import igpl_engine as igpl
from benchmarks.generated import TASTES, draw_history, generate, write_movielens
from benchmarks.timing import duration, median_seconds, rng, seconds, show

SIZES = (3_200_000, 32_000_000)
_LENGTHS = (5, 50, 300, 2000)
Profiles = dict[int, list[tuple[str, dict[str, float]]]]  # by length, with each one's planted taste


def main() -> None:
    columns = []
    for size in SIZES:
        with TemporaryDirectory() as name:
            folder = Path(name)
            profiles = apart(_write, size, folder)
            columns.append(apart(_first_load, folder) | apart(_use, folder, profiles))
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    show("Generated data", ["", *(f"{size / 1e6:g} million ratings" for size in SIZES)], rows)


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    # A fork server's children start small, so their peak memory is their own.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_in_environment, dict(os.environ), work, *arguments).result()


def _in_environment(environment: dict[str, str], work: Callable[..., Any], *arguments: object) -> Any:
    os.environ.update(environment)  # the fork server keeps the one that it began with
    return work(*arguments)


def _write(size: int, folder: Path) -> Profiles:
    dataset = generate(size, int(rng.integers(2**31)))
    write_movielens(dataset, folder)
    return {
        length: [
            (taste, draw_history(dataset, taste, length, int(rng.integers(2**31)))) for taste in TASTES[:8]
        ]
        for length in _LENGTHS
    }


def _first_load(folder: Path) -> dict[str, str]:
    return {"First load, with the signals": duration(_load(folder)[1]), "Its peak memory": peak_memory()}


def _load(folder: Path) -> tuple[igpl.Recommender, float]:
    model = igpl.Recommender(igpl.load_dataset()).ready().model  # so that torch and the kernels are loaded
    began = perf_counter()
    return igpl.Recommender(igpl.load_dataset(folder), model).ready(), perf_counter() - began


def _use(folder: Path, profiles: Profiles) -> dict[str, str]:
    recommender, loading = _load(folder)
    recommender.recommend({recommender.dataset.item_ids[0]: 5})
    figures = {"Later load, with the signals": duration(loading), **dict(_lists(recommender, profiles))}
    dataset, mine = recommender.dataset, profiles[50][0][1]
    listed = recommender.recommend(mine).item
    figures["Ten lists of reasons, 50 ratings"] = duration(seconds(recommender.explain_many, mine, listed))
    pairs = dataset.with_split(dataset.arrays.take(rng.integers(len(dataset.arrays), size=2000))).ratings
    figures["`predict`, 2,000 pairs"] = duration(seconds(recommender.predict, pairs))
    return figures | {"Peak memory of the later process": peak_memory()}


def _lists(recommender: igpl.Recommender, profiles: Profiles) -> Iterator[tuple[str, str]]:
    for length, people in profiles.items():
        yield (
            f"Top 10, {length:,} ratings",
            duration(median_seconds(recommender.recommend, [mine for _, mine in people])),
        )
    tastes = recommender.dataset.items.set_index("item").genres
    for name, who in (("IGPL+", dict), ("most liked", lambda mine: igpl.Profile(dismissed=set(mine)))):
        shares = [
            (tastes[recommender.recommend(who(mine)).item] == taste).mean() for taste, mine in profiles[50]
        ]
        yield f"Top 10 in the planted taste, {name}", f"{np.mean(shares):.0%}"


def peak_memory() -> str:
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.1f} GB"

"""What every section needs: a clock, fresh profiles and a table."""

import time
from collections.abc import Callable, Iterable, Sequence
from statistics import median

import numpy as np

from igpl_engine.core.dataset import Dataset

# Unseeded, so that every run times new profiles and no cache of results could help.
rng = np.random.default_rng()


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def median_seconds(work: Callable[..., object], inputs: Iterable[object]) -> float:
    return median(seconds(work, one) for one in inputs)


def random_profiles(dataset: Dataset, length: int, count: int) -> list[dict[str, float]]:
    """Items drawn by popularity, as people's are, with ratings drawn from the data set's."""
    popularity = np.bincount(dataset.arrays.items, minlength=len(dataset.items)) / len(dataset.arrays)
    profiles = []
    for _ in range(count):
        items = dataset.item_ids[rng.choice(len(popularity), length, replace=False, p=popularity)]
        profiles.append(dict(zip(items, rng.choice(dataset.arrays.values, length).tolist(), strict=True)))
    return profiles


def duration(value: float) -> str:
    return f"{1000 * value:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, a row as soon as it is measured."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)

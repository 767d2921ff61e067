"""A recommender for one moment of a table, with everything worked out that a request would wait for."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.watching import OnProgress
from igpl_engine.data.library import Library
from igpl_engine.data.saved_tables.revisions import Snapshot
from igpl_engine.errors import IgplError
from igpl_engine.networks.model import Model
from igpl_engine.recommend.activity import Activity
from igpl_engine.recommend.recommender import Recommender

_FOLD_AT_BATCHES, _FOLD_AT_ROWS = 1000, 50_000


@dataclass(frozen=True)
class Order:
    """All that another process needs to build a generation."""

    root: Path
    table: str
    model: Model
    device: str


@dataclass(frozen=True)
class Generation:
    recommender: Recommender
    revision: str | None = None
    batch: int = 0  # it holds every posted batch up to this number
    seconds: float = 0  # that it took to build

    @property
    def dataset(self) -> Dataset:
        return self.recommender.dataset

    def warm_up(self) -> None:
        """Take each kind of request's path once, as the first fills caches that later ones share."""
        dataset, recommender = self.dataset, self.recommender
        item = dataset.item_ids[0]
        recommender.recommend(Activity())
        recommender.recommend(Activity(next(iter(dataset.user_ids), None), [item]), 1)
        recommender.explain([dataset.item_ids[-1]], item)
        recommender.similar(item)


def generation_of(
    now: Snapshot | Dataset,
    model: Model,
    device: str,
    on_progress: OnProgress | None = None,
    cache: bool = False,
) -> Generation:
    dataset, revision, batch = (
        (now, None, 0) if isinstance(now, Dataset) else (now.dataset, now.revision, now.batch)
    )
    if not len(dataset.arrays):
        raise IgplError(f"{dataset.name} has no rows left to make lists from. Add some.")
    generation = Generation(
        Recommender(dataset, model, device, on_progress=on_progress, cache=cache), revision, batch
    )
    generation.warm_up()
    return generation


def build(order: Order) -> Generation:
    """The table as it is now. Its signals are not cached, as the next event will outdate them."""
    began, library = (time.monotonic(), time.process_time()), Library(order.root)
    now = library.snapshot(order.table)
    new_rows = len(now.dataset.arrays) - now.head.description["sizes"][0]
    if now.pending >= _FOLD_AT_BATCHES or new_rows >= _FOLD_AT_ROWS:
        now = library.fold(order.table)
    generation = generation_of(now, order.model, order.device)
    # Time spent waiting for a core is no cost, and neither is work that several cores shared.
    return replace(generation, seconds=min(time.monotonic() - began[0], time.process_time() - began[1]))

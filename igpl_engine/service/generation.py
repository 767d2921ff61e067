"""A recommender for one moment of a table, with everything worked out that a request would wait for."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.watching import OnProgress
from igpl_engine.data.library import Library
from igpl_engine.data.saved_tables.journal import Receipt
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
    table: str | Dataset  # a saved table's name, or what is served until it has to be saved
    model: Model
    device: str


@dataclass(frozen=True)
class Generation:
    recommender: Recommender
    revision: str | None = None
    batch: int = 0  # it holds every posted batch up to this number
    seconds: float = 0  # that it took to build
    round: int = 0  # of the service's builds

    @property
    def dataset(self) -> Dataset:
        return self.recommender.dataset

    def holds(self, receipt: Receipt) -> bool:
        return receipt.table_id == self.dataset.table_id and receipt.batch <= self.batch

    def warm_up(self) -> None:
        """Take each kind of request's path once, as the first fills caches that later ones share."""
        dataset, recommender = self.dataset, self.recommender
        recommender.recommend(Activity())
        if not len(dataset.items):
            return
        item = dataset.item_ids[0]
        recommender.recommend(Activity(next(iter(dataset.user_ids), None), [item]), 1)
        recommender.explain([dataset.item_ids[-1]], item)
        recommender.similar(item)
        recommender.bought_together([item], 1)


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
    generation = Generation(
        Recommender(dataset, model, device, on_progress=on_progress, cache=cache), revision, batch
    )
    generation.warm_up()
    return generation


def build(order: Order) -> Generation:
    """The table as it is now. Its signals are not cached, as the next event will outdate them."""
    began = time.monotonic(), time.process_time()
    now = _snapshot(Library(order.root), order.table) if isinstance(order.table, str) else order.table
    generation = generation_of(now, order.model, order.device)
    # Time spent waiting for a core is no cost, and neither is work that several cores shared.
    return replace(generation, seconds=min(time.monotonic() - began[0], time.process_time() - began[1]))


def _snapshot(library: Library, name: str) -> Snapshot:
    now = library.snapshot(name)
    new_rows = len(now.dataset.arrays) - now.head.description["sizes"][0]
    if now.pending >= _FOLD_AT_BATCHES or new_rows >= _FOLD_AT_ROWS:
        with suppress(IgplError):  # on a full disk, lists can still be made
            return library.fold(name)
    return now

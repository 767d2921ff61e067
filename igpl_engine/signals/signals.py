"""Some families of signals on one data set: from a history to its candidates, and to any item's features."""

import pkgutil
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.selection import mask_of
from igpl_engine.errors import IgplError
from igpl_engine.graph.history import History
from igpl_engine.signals import families as folder
from igpl_engine.signals.families.first_guess import FirstGuess
from igpl_engine.signals.index import index_of
from igpl_engine.signals.query import Query
from igpl_engine.signals.signal import Signal, defined
from igpl_engine.signals.spectrum import Spectrum
from igpl_engine.signals.store import Preparation
from igpl_engine.signals.views import TIMELY_ENDINGS

Family = type[Signal]


@cache
def built_in() -> tuple[Family, ...]:
    for file in pkgutil.iter_modules(folder.__path__):
        import_module(f"{folder.__name__}.{file.name}")
    found = (one for one in Signal.__subclasses__() if one.__module__.startswith(folder.__name__))
    return tuple(sorted(found, key=lambda one: one.name))


def reserved_families() -> dict[str, Family]:
    """The engine's families by name, with the one that only older checkpoints read."""
    return {one.name: one for one in built_in()} | {Spectrum.name: Spectrum}


def columns_of(families: Iterable[Family]) -> list[str]:
    return [f"{family.name}.{column}" for family in families for column in family.columns]


def families_of(columns: Iterable[str]) -> tuple[Family, ...]:
    """The families that give these columns."""
    known, wanted = defined | reserved_families(), set(columns)
    names = sorted({column.partition(".")[0] for column in wanted})
    families = tuple(known[name] for name in names if name in known)
    if missing := sorted(wanted.difference(columns_of(families))):
        raise IgplError(
            f"This model reads the signal {missing[0]!r}, which is not defined here. If it is a signal of "
            "your own, define its class before you load the model. Otherwise upgrade IGPL Explorer."
        )
    return families


class Signals:
    """It never changes, so threads can share it."""

    def __init__(self, dataset: Dataset, families: Sequence[Family], preparation: Preparation) -> None:
        with preparation.in_use():
            self.index, self.first_guess = index_of(dataset), FirstGuess.of(dataset)
            self.families = [family.of(dataset) for family in families]
        self.columns = columns_of(families)
        self.uses_torch = any(family.uses_torch for family in self.families)
        timely = {f"{family.name}.{column}" for family in families for column in family.timely}
        self._is_timely = np.array([one in timely or one.endswith(TIMELY_ENDINGS) for one in self.columns])

    def query(self, history: History) -> Query:
        query = Query(self.index, history)
        query.references = self.first_guess.references(query)
        return query

    def candidates(
        self, query: Query, allowed: np.ndarray, count: int, penalty: np.ndarray | None = None
    ) -> np.ndarray:
        """The `count` best first guesses among the `allowed` items (a mask), and what the families add."""
        found = [family.candidates(query, allowed, count, penalty) for family in self.families]
        return np.flatnonzero(mask_of(np.concatenate(found), len(allowed))).astype(np.int32)

    def features(self, query: Query, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows of features that start with those of the references, and the row of each of the items."""
        references, rows_of = query.references, np.full(len(self.index.degrees), -1, np.int32)
        rows_of[references] = np.arange(len(references))
        others = items[rows_of[items] < 0]
        others = np.unique(others) if len(others) > 1 else others
        rows_of[others] = len(references) + np.arange(len(others))
        asked = np.concatenate([references, others]).astype(np.int32)
        features, start = np.zeros((len(asked), len(self.columns)), np.float32), 0
        for family in self.families:
            _fill(features[:, start : start + len(family.columns)], family, query, asked)
            start += len(family.columns)
        if query.recency < 1:
            features *= np.where(self._is_timely, np.float32(query.recency), np.float32(1))
        return features, rows_of[items]


def _fill(out: np.ndarray, family: Signal, query: Query, items: np.ndarray) -> None:
    """A family that gives an empty list has nothing to say here, and its columns stay 0."""
    given, start = family.features(query, items), 0
    try:
        for block in given if isinstance(given, list | tuple) else [np.asarray(given)]:
            if getattr(block, "ndim", 0) == 2:
                out[:, start : start + block.shape[1]] = block
                start += block.shape[1]
            else:
                out[:, start] = block
                start += 1
    except (ValueError, IndexError, TypeError):
        start = -1
    if start not in (0, out.shape[1]):
        raise IgplError(
            f"The signal {family.name!r} must give numbers: a row for each of the items, and a column for "
            f"each of its {out.shape[1]} names."
        )
    if not family.is_scaled:
        out[:] = query.relative(np.nan_to_num(out, posinf=0, neginf=0))

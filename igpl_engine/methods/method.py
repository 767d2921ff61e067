"""What every method can be asked, whether it is a count or a network."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.metrics import TOP
from igpl_engine.core.watching import OnStep, unwatched
from igpl_engine.errors import IgplError
from igpl_engine.graph.history import History

RATINGS, LISTS = "ratings", "lists"  # the outputs that a method may have
NEW = "new"  # the task that every table can be asked
_SCORES_AT_ONCE = 4_000_000


class Query(NamedTuple):
    history: History
    barred: np.ndarray  # items not to offer, those of the history among them unless `again`
    again: bool = False


class Listed(NamedTuple):
    """The best item first."""

    items: np.ndarray
    scores: np.ndarray


@dataclass(eq=False)
class Method:
    """Subclass it as a dataclass whose fields are the settings. Write `fit`, and `scores`, `predict` or both.

    Users and items are positions in the data set's `user_ids` and `items`.
    """

    name = label = ""
    about = ""  # how it orders a list, as a caption
    outputs = frozenset({LISTS})
    tasks = frozenset({NEW})  # those in which `evaluate` sets it beside a model unasked

    def fit(self, dataset: Dataset) -> None:
        """Learn from `dataset.arrays`. Long work calls `self.on_step` with the share that is done."""

    def scores(self, histories: Sequence[History]) -> np.ndarray:
        """[histories, items], or one row for all: the higher, the better. A history may be empty or new."""
        raise IgplError(f"{self.label} makes no lists.")

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """A rating for each pair. Either side may have no events."""
        raise IgplError(f"{self.label} predicts no ratings.")

    def obstacle(self, dataset: Dataset) -> str:
        """Why it cannot be fitted on this data, as a sentence without its subject: "needs dates"."""
        return ""

    def choices(self, dataset: Dataset) -> dict[str, Sequence[Any]]:
        """The values of each setting that are worth trying on a validation part, in their natural order."""
        return {}

    def within_seconds(self, dataset: Dataset) -> Self | None:
        """This method, or a lighter form of it, if that can be tuned on the data while someone waits."""
        return None if self.obstacle(dataset) else self

    def is_redundant(self, dataset: Dataset) -> bool:
        """Whether the other baselines make it needless in a check on this data."""
        return False

    def check(self, dataset: Dataset, output: str | None = None) -> None:
        if output and output not in self.outputs:
            raise IgplError(f"{self.label} gives no {output}. Choose another method.", "method")
        if obstacle := self.obstacle(dataset):
            raise IgplError(f"{self.label} {obstacle}, so it cannot run on {dataset.name}.", "method")

    def fitted(self, dataset: Dataset, on_step: OnStep = unwatched) -> Self:
        """A copy that has learned from the data set. It never sees a test split."""
        self.check(dataset)
        method = copy(self)
        method.dataset = dataset.with_split(dataset.arrays) if dataset.test_arrays else dataset
        method.on_step = on_step
        method.fit(method.dataset)
        return method

    def top(
        self, queries: Sequence[Query], allowed: np.ndarray, n: int = TOP, on_step: OnStep = unwatched
    ) -> list[Listed]:
        """For each query, the best `n` of the `allowed` items (a mask)."""
        lists, size = list[Listed](), max(_SCORES_AT_ONCE // len(allowed), 1)
        for start in range(0, len(queries), size):
            histories, barred, _ = zip(*queries[start : start + size], strict=True)
            scores = np.broadcast_to(self.scores(histories), (len(histories), len(allowed)))
            lists += map(_best, np.where(allowed, scores, -np.inf), barred, [n] * len(barred))
            on_step(len(lists) / len(queries))
        return lists

    def __post_init__(self) -> None:
        self.dataset: Dataset
        self.on_step: OnStep = unwatched


def _best(scores: np.ndarray, barred: np.ndarray, n: int) -> Listed:
    """Of equal scores, the earlier item."""
    scores[barred] = -np.inf
    lowest = np.partition(scores, -n)[-n] if len(scores) > n else -np.inf
    items = np.flatnonzero((scores >= lowest) & (scores > -np.inf))
    items = items[np.argsort(-scores[items], kind="stable")[:n]]
    return Listed(items, scores[items])

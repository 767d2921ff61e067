"""The networks as methods: a checkpoint as it is, one tuned on the data, or a network trained anew."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.learned import Learned
from igpl_engine.core.metrics import TOP
from igpl_engine.core.watching import OnStep, unwatched
from igpl_engine.methods.method import LISTS, RATINGS, Listed, Method, Query
from igpl_engine.methods.registry import register
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.networks.learned import Memory, learned_by
from igpl_engine.training.progress import Progress
from igpl_engine.training.recipe import Recipe, make_recipe

if TYPE_CHECKING:
    from igpl_engine.networks.model import Model

_LISTS_AT_ONCE = 64


@dataclass(eq=False)
class NetworkMethod(Method):
    """A model that reads the data set as its graph, just as `Recommender` has it do."""

    outputs = frozenset({RATINGS, LISTS})

    _: KW_ONLY
    exact: bool = False  # score every item instead of a shortlist
    device: str = "auto"
    ruled: bool = True  # the lists that users get; otherwise those of the papers, with no rule applied
    has_test: bool = (
        False  # the data is a benchmark's training split, so training holds out no test of its own
    )
    keeper: Callable[["NetworkMethod", Callable[..., "Model"]], "Model"] | None = None  # may spare a training

    def within_seconds(self, dataset: Dataset) -> None:
        return None

    def learned(self, dataset: Dataset) -> Memory:
        """What the model it starts from, if any, has learned from already."""
        start = getattr(self, "start", None)
        return learned_by(start, dataset) if start else Learned()

    def reading(self, dataset: Dataset) -> Self:
        """The same weights with another data set as their graph."""
        other = copy(self)
        other._serve(self.model, dataset)
        return other

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        if not self.dataset.has_ratings:
            return super().predict(users, items)
        return self.ranker.scorer(self.ranker.graph.known_pairs(users, items)).ratings

    def top(
        self, queries: Sequence[Query], allowed: np.ndarray, n: int = TOP, on_step: OnStep = unwatched
    ) -> list[Listed]:
        from igpl_engine.recommend.filters import Filters
        from igpl_engine.recommend.lists import ListMaker

        again = any(query.again for query in queries) or None  # the others bar their own items
        maker = ListMaker(self.ranker, Filters(again=again, recency=None if self.ruled else 1), self.ruled)
        if not self.ruled:  # by predicted rating, one enthusiast would put an unknown item on top
            allowed = allowed & (self.ranker.events.item_counts >= self.ranker.enough_ratings())
        lists = list[Listed]()
        for start in range(0, len(queries), _LISTS_AT_ONCE):
            some = [(query.history, query.barred) for query in queries[start : start + _LISTS_AT_ONCE]]
            found = maker.tops(some, allowed, n, self.exact)
            lists += (Listed(picks.items, picks.scores) for picks in found)
            on_step(len(lists) / len(queries))
        return lists

    def _serve(self, model: "Model", dataset: Dataset) -> None:
        from igpl_engine.recommend.recommender import Recommender

        self.model, self.dataset = model, dataset
        self.ranker = Recommender(dataset, model, self.device, cache=False).ranker

    def _train(self, **how: Any) -> None:
        from igpl_engine.training.loop import train

        def follow(progress: Progress) -> None:
            self.on_step(progress.fraction)

        def run(resume: Path | None = None, keep: Callable[["Model"], object] | None = None) -> "Model":
            events = self.dataset.arrays
            return train(
                self.dataset.with_split(events, events.take(slice(0))) if self.has_test else self.dataset,
                device=self.device,
                on_progress=follow,
                resume=resume,
                keep=keep,
                **how,
            )

        self._serve(self.keeper(self, run) if self.keeper else run(), self.dataset)


@register
@dataclass(eq=False)
class Checkpoint(NetworkMethod):
    """A model with no further training. By default the shipped one."""

    name, label = "shipped", "IGPL+ as shipped"

    checkpoint: "Model | None" = None

    @cached_property
    def start(self) -> "Model":
        from igpl_engine.networks.checkpoint import load_model

        return self.checkpoint or load_model()

    def obstacle(self, dataset: Dataset) -> str:
        is_able = self.checkpoint is None or not self.checkpoint.card.design.kind.needs_ratings
        return "" if dataset.has_ratings or is_able else "needs ratings"

    def fit(self, dataset: Dataset) -> None:
        self._serve(self.start, dataset)


@register
@dataclass(eq=False)
class Tuned(Checkpoint):
    """`igpl.train(dataset, start=checkpoint, minutes=1)`."""

    name, label = "tuned", "IGPL+ tuned for a minute"

    minutes: float = 1
    seed: int = 0

    def fit(self, dataset: Dataset) -> None:
        self._train(start=self.start, minutes=self.minutes, seed=self.seed)


@register
@dataclass(eq=False)
class Scratch(NetworkMethod):
    """`igpl.train(dataset, minutes=5)`."""

    name, label = "scratch", "IGPL+ from scratch in five minutes"

    minutes: float = 5
    seed: int = 0

    def fit(self, dataset: Dataset) -> None:
        self._train(minutes=self.minutes, seed=self.seed)


@dataclass(eq=False)
class Trained(NetworkMethod):
    """Any architecture, trained on the data by a recipe."""

    training: Recipe
    start: "Model | None" = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.name, self.label = self.training.architecture, self.training.kind.label

    def obstacle(self, dataset: Dataset) -> str:
        return "" if dataset.has_ratings or not self.training.kind.needs_ratings else "needs ratings"

    def fit(self, dataset: Dataset) -> None:
        self._train(recipe=self.training, start=self.start)


def _by_default(architecture: str) -> Trained:
    return Trained(make_recipe(architecture))


for _architecture in ARCHITECTURES:
    register(partial(_by_default, _architecture))

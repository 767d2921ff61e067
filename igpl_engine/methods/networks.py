"""The networks as methods: a checkpoint as it is, one tuned on the data, or a network trained anew."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.learned import Learned
from igpl_engine.core.metrics import TOP
from igpl_engine.core.watching import OnStep, unwatched
from igpl_engine.methods.kept import kept_model
from igpl_engine.methods.method import LISTS, RATINGS, Listed, Method, Query
from igpl_engine.methods.registry import register
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.networks.learned import Memory, learned_by
from igpl_engine.training.progress import Progress
from igpl_engine.training.recipe import IgplPlusRecipe, PapersRecipe, Recipe, make_recipe

if TYPE_CHECKING:
    from igpl_engine.networks.model import Model

_PROBE_EPOCHS = 0.05  # a dozen steps of one rating, which no number of cores can share out differently
_LISTS_AT_ONCE = 64
_BRIEF_MINUTES = 0.1


@dataclass(eq=False)
class NetworkMethod(Method):
    """A model that reads the data set as its graph, just as `Recommender` has it do."""

    outputs = frozenset({RATINGS, LISTS})

    _: KW_ONLY
    exact: bool = False  # score every item instead of a shortlist
    device: str = "auto"
    keep: bool = False  # keep a trained model in IGPL_HOME, and use one that is there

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
        lists = list[Listed]()
        for start in range(0, len(queries), _LISTS_AT_ONCE):
            found = self.lists.tops(queries[start : start + _LISTS_AT_ONCE], allowed, n, self.exact)
            lists += (Listed(picks.items, picks.scores) for picks in found)
            on_step(len(lists) / len(queries))
        return lists

    def _serve(self, model: "Model", dataset: Dataset) -> None:
        from igpl_engine.recommend.recommender import Recommender

        self.model, self.dataset = model, dataset
        self.lists = Recommender(dataset, model, self.device, cache=False).lists()
        self.ranker = self.lists.ranker

    def _train(self, **how: Any) -> None:
        from igpl_engine.training.loop import train

        def follow(progress: Progress) -> None:
            self.on_step(progress.fraction)

        def run(resume: Path | None = None, keep: Callable[["Model"], object] | None = None) -> "Model":
            return train(
                self.dataset,
                device=self.device,
                on_progress=follow,
                resume=resume,
                keep=keep,
                **how,
            )

        self._serve(kept_model(self, run) if self.keep else run(), self.dataset)


@register
@dataclass(eq=False)
class Checkpoint(NetworkMethod):
    """A model with no further training. By default the shipped one."""

    name, label = "shipped", "IGPL+ as shipped"
    reads_context, cost = True, 2.0

    checkpoint: "Model | None" = None

    @cached_property
    def start(self) -> "Model":
        from igpl_engine.networks.checkpoint import load_model

        return self.checkpoint or load_model()

    @property
    def recipe(self) -> dict[str, Any]:
        return {"weights_hash": self.start.card.weights_hash, "trained_on": self.start.card.data.name}

    def obstacle(self, dataset: Dataset) -> str:
        is_able = self.checkpoint is None or not self.checkpoint.card.design.kind.needs_ratings
        return "" if dataset.has_ratings or is_able else "needs ratings"

    def miniature(self) -> Self:
        return replace(self, device="cpu", exact=False, keep=False)

    def fit(self, dataset: Dataset) -> None:
        self._serve(self.start, dataset)


@register
@dataclass(eq=False)
class Tuned(Checkpoint):
    """`igpl.train(dataset, start=checkpoint, minutes=1)`."""

    name, label = "tuned", "IGPL+ tuned for a minute"
    is_seeded, cost = True, 1.5

    minutes: float = 1
    seed: int = 0

    @property
    def recipe(self) -> dict[str, Any]:
        return super().recipe | {"minutes": self.minutes, "seed": self.seed}

    @property
    def report(self) -> dict[str, float]:
        return _training_report(self.model)

    def brief(self) -> Self:
        return replace(self, minutes=_BRIEF_MINUTES)

    def miniature(self) -> Any:
        design = self.start.card.design
        return Trained(make_recipe(design.architecture, {}, design), self.start).miniature()

    def fit(self, dataset: Dataset) -> None:
        self._train(start=self.start, minutes=self.minutes, seed=self.seed)


@dataclass(eq=False)
class Trained(NetworkMethod):
    """Any architecture, trained on the data by a recipe."""

    is_seeded = True

    training: Recipe
    start: "Model | None" = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.name, self.label = self.training.architecture, self.training.kind.label
        self.reads_context, self.cost = self.training.mixes, self.training.epochs

    @property
    def recipe(self) -> dict[str, Any]:
        origin = {"started_from": self.start.card.weights_hash} if self.start else {}
        return self.training.model_dump(mode="json") | origin

    @property
    def report(self) -> dict[str, float]:
        return _training_report(self.model)

    def obstacle(self, dataset: Dataset) -> str:
        return "" if dataset.has_ratings or not self.training.kind.needs_ratings else "needs ratings"

    def miniature(self) -> Self:
        few_steps: dict[str, Any] = {
            "epochs": _PROBE_EPOCHS,
            "minutes": None,
            "min_steps": 0,
            "batch_size": 1,
            "averaged_epochs": (),
            "slow_after": None,
            "slow_every": None,
            "validation": 0,
            "seed": 0,
        }
        if isinstance(self.training, IgplPlusRecipe):
            few_steps["ranking_rows"] = min(self.training.ranking_rows, 1)
        if isinstance(self.training, PapersRecipe):
            few_steps["rating_penalty"] = 1000 * self.training.rating_penalty  # or it would not show so soon
        if self.training.features:  # the probe's table has no other column
            few_steps |= {"features": (), "genres": True}
        training = self.training.model_copy(update=few_steps)
        return replace(self, training=training, device="cpu", exact=False, keep=False)

    def fit(self, dataset: Dataset) -> None:
        self._train(recipe=self.training, start=self.start)


def _by_default(architecture: str) -> Trained:
    return Trained(make_recipe(architecture))


def _training_report(model: "Model") -> dict[str, float]:
    return {"seconds": model.card.seconds, **model.card.validation}


for _architecture in ARCHITECTURES:
    register(partial(_by_default, _architecture))

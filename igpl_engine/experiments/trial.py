"""A run together with its data: what decides its result, its predictions, and their figures."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from igpl_engine import __version__
from igpl_engine.core.columns import ITEM, PREDICTED_RATING
from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.metrics import TOP, rmse
from igpl_engine.errors import IgplError
from igpl_engine.experiments import gcmc, lists
from igpl_engine.experiments.checkpoints import data_hash, digest, trained
from igpl_engine.experiments.plans import REVEALED
from igpl_engine.experiments.recipes import describe, recipe_for
from igpl_engine.experiments.runs import METHODS, SHIPPED, Record, Run
from igpl_engine.experiments.splits import Newcomer, newcomers
from igpl_engine.graph.rating_graph import DAMPING, graph_of
from igpl_engine.networks.checkpoint import load_model
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.networks.model import Model
from igpl_engine.networks.workers import on_worker
from igpl_engine.recommend.evaluation import damped_biases
from igpl_engine.recommend.recommender import Recommender

_QUICK_GCMC_EPOCHS = 100
_BASELINE_EFFORT = {"gc-mc": 2, "ease": 0.5, SHIPPED: 1}  # in epochs of IGPL+


@dataclass(eq=False)
class Trial:
    run: Run
    training: Dataset  # what the method learns from
    testing: Dataset  # the graph that it then reads, and the test split
    shortlist: bool = False
    device: str = "auto"
    on_step: Callable[[float], None] = lambda fraction: None  # it may raise, to stop the run
    chosen: dict[str, Any] = field(default_factory=dict)

    def check_size(self) -> None:
        users, items = len(self.training.user_ids), len(self.training.items)
        limits = {
            "ease": [(min(users, items), lists.EASE_MOST_ROWS, "users or that many items")],
            "gc-mc": [
                (users + items, gcmc.MOST_NODES, "users and items"),
                (len(self.training.arrays), gcmc.MOST_RATINGS, "ratings"),
            ],
        }
        for size, most, things in limits.get(self.run.method, []):
            if size > most:
                raise IgplError(
                    f"{METHODS[self.run.method]} takes at most {most:,} {things}, and {self.run.dataset} "
                    "has more. Choose the other methods."
                )

    @property
    def effort(self) -> float:
        """A rough cost, which is only for ordering runs."""
        epochs = self.recipe.get("epochs", 0) * (1 if self.run.method == "igpl-plus" else 2)
        return len(self.training.arrays) * _BASELINE_EFFORT.get(self.run.method, epochs)

    @cached_property
    def recipe(self) -> dict[str, Any]:
        method = self.run.method
        listing = {"shortlist": self.shortlist} if self.run.experiment == "new-users" else {}
        if method in ARCHITECTURES:
            return describe(recipe_for(self.run, len(self.training.arrays))) | listing
        if method == SHIPPED:
            card = self.model.card
            return {"weights_hash": card.weights_hash, "trained_on": card.data.name} | listing
        if method == "gc-mc":
            shorter = {"epochs": _QUICK_GCMC_EPOCHS} if self.run.quick else {}
            return gcmc.GcmcRecipe(seed=self.run.seed, **shorter).model_dump()
        if method == "ease":
            return {"inputs": list(lists.EASE_INPUTS), "penalties": list(lists.EASE_PENALTIES)}
        return {"damping": DAMPING} if method == "damped-biases" else {}

    @cached_property
    def data_hash(self) -> str:
        parts = (self.training, self.testing, self.testing.with_split(self._test))
        return digest(*(data_hash(part, self.recipe.get("genres", False)) for part in parts))

    def matches(self, record: Record) -> bool:
        return (record.recipe, record.data_hash) == (self.recipe, self.data_hash)

    @cached_property
    def model(self) -> Model:
        if self.run.method == SHIPPED:
            return load_model()
        recipe = recipe_for(self.run, len(self.training.arrays))
        return trained(self.training, recipe, self.device, self.on_step)

    def ratings(self) -> np.ndarray:
        """A prediction for each test pair."""
        if self.run.method == "damped-biases":
            return damped_biases(graph_of(self.testing), self._test)
        if self.run.method == "gc-mc":
            recipe = gcmc.GcmcRecipe(**self.recipe)
            return on_worker(lambda: gcmc.predict_gcmc(self.training, self._test, recipe, self.on_step))
        assert self.testing.test is not None
        return self._recommender().predict(self.testing.test)[PREDICTED_RATING].to_numpy()

    @cached_property
    def people(self) -> dict[str, list[Newcomer]]:
        return {revealed: newcomers(self._test, revealed) for revealed in REVEALED}

    def lists(self) -> dict[str, list[np.ndarray]]:
        """For each amount revealed, a top 10 for each of the `people`."""
        listers, total = self._listers(), sum(map(len, self.people.values()))
        made: dict[str, list[np.ndarray]] = {revealed: [] for revealed in REVEALED}
        for revealed, people in self.people.items():
            for person in people:
                made[revealed].append(listers[revealed](person.revealed))
                self.on_step(sum(map(len, made.values())) / total)
        return made

    def measure(self) -> Record:
        seconds = 0.0
        if self.run.method in ARCHITECTURES:
            seconds, self.chosen = self.model.card.seconds, dict(self.model.card.validation)
        began = time.perf_counter()
        if self.run.experiment == "new-users":
            metrics = {
                f"{metric} {revealed}": value
                for revealed, made in self.lists().items()
                for metric, value in lists.judge(made, self.people[revealed], self.testing).items()
            }
        else:
            metrics = {"rmse": rmse(self.ratings(), self._test.values), "ratings": len(self._test)}
        return Record(
            product_version=__version__,
            run=self.run,
            recipe=self.recipe,
            data_hash=self.data_hash,
            metrics={name: round(value, 6) for name, value in metrics.items()},
            chosen=self.chosen,
            seconds=round(seconds + time.perf_counter() - began, 1),
        )

    @property
    def _test(self) -> RatingArrays:
        assert self.testing.test_arrays is not None
        return self.testing.test_arrays

    def _recommender(self) -> Recommender:
        return Recommender(self.testing.with_split(self.testing.arrays), self.model, self.device)

    def _listers(self) -> dict[str, Callable[[RatingArrays], np.ndarray]]:
        if self.run.method == "most-liked":
            return dict.fromkeys(REVEALED, lists.most_liked(self.training))
        if self.run.method == "ease":
            self.chosen = lists.tune_ease(self.training)
            fitted = {setting: lists.Ease(self.training, *setting) for setting in set(self.chosen.values())}
            return {revealed: fitted[setting] for revealed, setting in self.chosen.items()}
        recommender, ids = self._recommender(), self.testing.item_ids

        def own_list(revealed: RatingArrays) -> np.ndarray:
            mine = dict(zip(ids.take(revealed.items), revealed.values.tolist(), strict=True))
            return ids.get_indexer(recommender.recommend(mine, TOP, exact=not self.shortlist)[ITEM])

        return dict.fromkeys(REVEALED, own_list)

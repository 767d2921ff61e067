"""A run together with its method and data: what decides its result, and its figures."""

import json
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from igpl_engine import __version__
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.repeats import shares_a_pair
from igpl_engine.core.watching import OnStep, unwatched
from igpl_engine.errors import IgplError
from igpl_engine.evaluation.cases import Judged, ListCases, list_cases, rating_cases, rating_errors
from igpl_engine.evaluation.hiding import MOST_LEFT_OUT, has_learned_the_test
from igpl_engine.evaluation.intervals import Sample
from igpl_engine.evaluation.splits import Split, given_test
from igpl_engine.evaluation.tasks import TASKS
from igpl_engine.evaluation.tuning import best_settings, validation_cases, with_settings
from igpl_engine.experiments import hooks
from igpl_engine.experiments.kept import data_hash, digest
from igpl_engine.experiments.plans import EXPERIMENTS
from igpl_engine.experiments.probe import agree, probe
from igpl_engine.experiments.protocols import cases_of
from igpl_engine.experiments.runs import Record, Run
from igpl_engine.methods.method import LISTS, NEW, Method
from igpl_engine.methods.networks import NetworkMethod

_VALIDATION_USERS = 3000


@dataclass(eq=False)
class Trial:
    run: Run
    method: Method
    training: Dataset  # what the method learns from; in a transfer, not the graph that it then reads
    testing: Dataset  # that graph, with all test events as its test split
    splits: dict[str, Split]  # one, or one for each amount that a new user reveals
    on_step: OnStep = unwatched
    chosen: dict[str, Any] = field(default_factory=dict)

    @property
    def output(self) -> str:
        return EXPERIMENTS[self.run.experiment].output

    @property
    def effort(self) -> float:
        """A rough cost, which is only for ordering runs."""
        return len(self.training.arrays) * hooks.cost(self.method)

    def is_tainted(self, table: Dataset) -> bool:
        """Whether the method starts from a checkpoint that may have learned the test events of this table."""
        if not isinstance(self.method, NetworkMethod):
            return False
        memory, split = self.method.learned(table), given_test(self.testing)
        if not memory.complete or has_learned_the_test(memory, split):
            return True
        fresh = split.hidden.take(~shares_a_pair(split.hidden, split.known.arrays))
        learned = shares_a_pair(fresh, table.arrays.take(memory.may_know(table)))
        return int(learned.sum()) > MOST_LEFT_OUT * len(fresh)

    @cached_property
    def recipe(self) -> dict[str, Any]:
        recipe = hooks.recipe(self.method, self.output) | self.method.choices(self.training)
        if self.output == LISTS and isinstance(self.method, NetworkMethod):
            recipe["shortlist"] = not self.method.exact
        return json.loads(json.dumps(recipe))

    @cached_property
    def data_hash(self) -> str:
        assert self.testing.test_arrays is not None
        parts = (self.training, self.testing, self.testing.with_split(self.testing.test_arrays))
        task = EXPERIMENTS[self.run.experiment].task
        question = [] if task == NEW else [task, self.run.variant]
        return digest(*(data_hash(part, self.method, self.output) for part in parts), *question)

    def matches(self, record: Record) -> bool:
        is_same_run = record.follows(self.recipe) and record.data_hash == self.data_hash
        return is_same_run and agree(record.probe, probe(self.method, self.output))

    @cached_property
    def fitted(self) -> dict[str, Method]:
        """The method for each split, with the settings that were best on that split's validation part."""
        settings: list[dict[str, Any]] = [{}] * len(self.splits)
        if self.method.choices(self.training):
            task = EXPERIMENTS[self.run.experiment].task
            make = list_cases if task == NEW else TASKS[task].cases
            validations = [validation_cases(split, _VALIDATION_USERS, make) for split in self.splits.values()]
            settings = best_settings(self.method, validations, len(self.splits) > 1, self.on_step)
        made: dict[str, Method] = {}
        for column, chosen in zip(self.splits, settings, strict=True):
            self.chosen |= {f"{name} {column}".strip(): value for name, value in chosen.items()}
            if str(chosen) not in made:
                made[str(chosen)] = self._fit(with_settings(self.method, chosen))
        return {column: made[str(chosen)] for column, chosen in zip(self.splits, settings, strict=True)}

    @cached_property
    def cases(self) -> dict[str, ListCases]:
        cases = {column: cases_of(self.run, split) for column, split in self.splits.items()}
        if not all(any(map(len, one.relevant)) for one in cases.values()):
            raise IgplError(
                f"Too few users of {self.run.dataset} have a history and a hidden item that they liked, "
                "so lists cannot be judged. Choose a larger data set."
            )
        return cases

    def judged(self) -> dict[str, Judged]:
        judged: dict[str, Judged] = {}
        for column, cases in self.cases.items():
            judged[column] = cases.judge(
                self.fitted[column], lambda share: self.on_step((len(judged) + share) / len(self.cases))
            )
        return judged

    def measure(self) -> Record:
        began = time.perf_counter()
        if self.output == LISTS:
            _ = self.cases  # too little data shows before any training
        report = hooks.report(next(iter(self.fitted.values())))
        if "seconds" in report:
            began = time.perf_counter() - report.pop("seconds")
        metrics = self._list_metrics() if self.output == LISTS else self._rating_metrics()
        return Record(
            product_version=__version__,
            run=self.run,
            recipe=self.recipe,
            probe=tuple(probe(self.method, self.output)),
            data_hash=self.data_hash,
            metrics={name: round(value, 6) for name, value in metrics.items() if np.isfinite(value)},
            chosen=self.chosen | report,
            seconds=round(time.perf_counter() - began, 1),
        )

    def _fit(self, method: Method) -> Method:
        known = next(iter(self.splits.values())).known
        if self.training is self.testing:
            return method.fitted(known, self.on_step)
        assert isinstance(method, NetworkMethod)
        return method.fitted(self.training, self.on_step).reading(known)

    def _rating_metrics(self) -> dict[str, float]:
        errors = rating_errors(self.fitted[""], rating_cases(self.splits[""]))
        return {**_with_margin("rmse", errors), "ratings": len(errors.values)}

    def _list_metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for column, judged in self.judged().items():
            samples = {"ndcg": judged.ndcg, "recall": judged.recall, "hr": judged.recall, "mrr": judged.mrr}
            wanted = (name for name in EXPERIMENTS[self.run.experiment].metrics if name in samples)
            figures = {
                **dict(pair for name in wanted for pair in _with_margin(name, samples[name]).items()),
                "coverage": len(np.unique(np.concatenate(judged.lists))) / len(self.testing.items),
                "users": len(judged.ndcg.values),
                "top": self.splits[column].top,
            }
            metrics |= {f"{name} {column}".strip(): value for name, value in figures.items()}
        return metrics


def _with_margin(name: str, sample: Sample) -> dict[str, float]:
    value, _, high = sample.interval()
    return {name: value, f"margin of {name}": high - value}

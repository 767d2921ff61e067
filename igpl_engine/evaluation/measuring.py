"""One task's figures for a method and its rivals, all on the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.watching import OnStep, unwatched
from igpl_engine.evaluation.cases import ListCases, rating_errors
from igpl_engine.evaluation.intervals import Sample
from igpl_engine.evaluation.tasks import Task
from igpl_engine.evaluation.tuning import best_settings, validation_cases, with_settings
from igpl_engine.evaluation.verdict import NDCG, RMSE
from igpl_engine.methods.method import LISTS, RATINGS, Method

FEWEST_CASES, MOST_CASES = 200, 3000
_VALIDATION_CASES = 500
_WANTED_ERROR = 0.07  # the standard error of the best rival's NDCG, as a share of it

Samples = dict[str, dict[str, Sample]]  # by metric, and then by the method's label


@dataclass(eq=False)
class Measurer:
    """It fits a method once for all the tasks that share a graph."""

    _fitted: dict[tuple[Method, str, Dataset], Method] = field(default_factory=dict)

    def measure(
        self,
        task: Task,
        methods: Sequence[Method],
        people: ListCases,
        pairs: RatingArrays | None,
        cut_short: bool,
        on_step: OnStep,
    ) -> tuple[Samples, dict[str, dict[str, Any]]]:
        """Each method's samples, and the settings that validation chose for it.

        The first method is measured last. With `cut_short`, on only as many cases as it takes.
        """
        split, (subject, *rivals) = people.split, methods
        is_tuned = (people or pairs) and any(method.choices(split.known) for method in methods)
        validation = validation_cases(split, _VALIDATION_CASES, task.cases) if is_tuned else None
        samples: Samples = {NDCG: {}, RMSE: {}}
        settings = {}
        for done, method in enumerate([*rivals, subject]):
            on_step(done / len(rivals or [0]) / 2)
            if method is subject and cut_short:
                people = people.first(_cases_needed(list(samples[NDCG].values())))
            lists, rates = people and LISTS in method.outputs, pairs and RATINGS in method.outputs
            if not (lists or rates):
                continue
            (settings[method.label],) = best_settings(method, [validation])
            fitted = self._fit(method, settings[method.label], split.known)
            if pairs and rates:
                samples[RMSE][method.label] = rating_errors(fitted, pairs)
            if lists:
                follow = (lambda share: on_step((1 + share) / 2)) if method is subject else unwatched
                samples[NDCG][method.label] = people.judge(fitted, follow).ndcg
        samples[NDCG] = {label: sample.first(len(people)) for label, sample in samples[NDCG].items()}
        return samples, {label: chosen for label, chosen in settings.items() if chosen}

    def _fit(self, method: Method, settings: dict[str, Any], known: Dataset) -> Method:
        key = method, str(settings), known
        if key not in self._fitted:
            self._fitted = {other: kept for other, kept in self._fitted.items() if other[2] is known}
            self._fitted[key] = with_settings(method, settings).fitted(known)
        return self._fitted[key]


def _cases_needed(rivals: list[Sample]) -> int:
    """Where hits are rare, it takes many more cases to tell two methods apart."""
    best = max(rivals, key=lambda sample: sample.value, default=None)
    if not best or not best.value:
        return MOST_CASES
    return max(int((np.std(best.values) / best.value / _WANTED_ERROR) ** 2), FEWEST_CASES)

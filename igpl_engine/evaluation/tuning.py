"""Choose a method's settings on a validation part, which holds nothing of the test part."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, partial
from itertools import product
from typing import Any

from igpl_engine.core.held_out import MOST_HIDDEN
from igpl_engine.core.watching import OnStep, unwatched
from igpl_engine.errors import IgplError
from igpl_engine.evaluation.cases import ListCases, list_cases, rating_cases, rating_errors
from igpl_engine.evaluation.splits import Split
from igpl_engine.methods.method import LISTS, Method

Setting = tuple[Any, ...]  # a value for each name of `Method.choices`


def validation_cases(
    split: Split, users: int, cases: Callable[[Split, int, int], ListCases] = list_cases
) -> ListCases | None:
    """None where the known part is too small to be split again."""
    with suppress(IgplError):
        validation = split.validation()
        return cases(validation, users, 0) if validation.known.arrays else None
    return None


def best_settings(
    method: Method,
    validations: Sequence[ListCases | None],
    thorough: bool = False,
    on_step: OnStep = unwatched,
) -> list[dict[str, Any]]:
    """For each validation, the settings with the best NDCG, or RMSE if the method makes no lists.

    The validations share their known part. `thorough` tries every combination. Otherwise one setting after
    the other moves away from its default for as long as that helps.
    """
    usable = [cases for cases in validations if cases]
    choices = method.choices(usable[0].split.known) if usable else {}
    if not choices:
        return [{} for _ in validations]

    @cache
    def qualities(setting: Setting) -> dict[ListCases, float]:
        on_step(0.0)
        fitted = with_settings(method, dict(zip(choices, setting, strict=True))).fitted(usable[0].split.known)
        if LISTS in method.outputs:
            return {cases: cases.judge(fitted).ndcg.value for cases in usable}
        return {one: -rating_errors(fitted, rating_cases(one.split, MOST_HIDDEN)).value for one in usable}

    def quality(cases: ListCases, setting: Setting) -> float:
        return qualities(setting)[cases]

    def best(cases: ListCases) -> Setting:
        if thorough:  # the first setting changes fastest, as it should be the cheapest to change
            grid = (setting[::-1] for setting in product(*reversed(choices.values())))
            return max(grid, key=partial(quality, cases))
        defaults = tuple(getattr(method, name) for name in choices)
        return _climb(defaults, list(choices.values()), partial(quality, cases))

    return [dict(zip(choices, best(cases), strict=True)) if cases else {} for cases in validations]


def with_settings(method: Method, settings: dict[str, Any]) -> Method:
    changed = copy(method)
    vars(changed).update(settings)
    return changed


def _climb(best: Setting, choices: Sequence[Sequence[Any]], quality: Callable[[Setting], float]) -> Setting:
    for place, values in enumerate(choices):
        line = [(*best[:place], value, *best[place + 1 :]) for value in values]
        at = line.index(best) if best in line else len(line) // 2
        for step in (1, -1):
            while 0 <= at + step < len(line) and quality(line[at]) < quality(line[at + step]):
                at += step
        best = line[at]
    return best

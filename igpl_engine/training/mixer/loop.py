"""Fitting the mixer to one data set within a budget, and judging its lists on episodes that it never saw."""

import math
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import groupby

import numpy as np
import torch

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.metrics import TOP, list_gains
from igpl_engine.core.watching import OnStep
from igpl_engine.errors import IgplError
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.network import Network
from igpl_engine.networks.scorer import Scorer
from igpl_engine.recommend.filters import Filters
from igpl_engine.recommend.lists import ListMaker
from igpl_engine.recommend.rankers.base import Ranker
from igpl_engine.recommend.rankers.mixed import MixedRanker
from igpl_engine.runtime.devices import CPU
from igpl_engine.signals.signals import Family, built_in, columns_of, families_of, reserved_families
from igpl_engine.signals.store import Preparation
from igpl_engine.training.mixer.episodes import Episode
from igpl_engine.training.mixer.examples import Examples, make_examples
from igpl_engine.training.mixer.folds import MOST_JUDGED, Fold, folds_of, mixes_for
from igpl_engine.training.mixer.objective import BATCH, fit_mixer
from igpl_engine.training.recipe import IgplPlusRecipe

_CHUNK, _FIRST_EXAMPLES = 256, 1000
_COLLECTING, _FITTING = 0.52, 0.34  # shares of the budget; the rest is for judging
_PASSES, _LEARNING_RATE = {True: 10.0, False: 8.0}, {True: 0.0015, False: 0.004}  # by whether it is tuning
_WITHOUT_SUBGRAPHS = {True: 2, False: 4}  # times the recipe's examples, as each costs so much less


class Budget:
    """How far the collecting of examples has come, by their number or by the clock."""

    def __init__(self, episodes: int, seconds: float) -> None:
        self.episodes, self.seconds, self.began, self.seen = episodes, seconds, time.perf_counter(), 0

    def used(self, ahead: float = 0) -> float:
        by_clock = (time.perf_counter() - self.began + ahead) / self.seconds
        return min(max(self.seen / self.episodes, by_clock), 1)


def train_mixer(
    dataset: Dataset,
    networks: Sequence[Network],
    start: Mixer | None,
    own_signals: Sequence[Family],
    recipe: IgplPlusRecipe,
    seconds: float,
    device: str,
    on_step: OnStep,
) -> tuple[Mixer, list[Fold]]:
    """The mixer, and folds to judge it on. Each fold has its signals worked out without its hidden events."""
    is_tuning, kinds = start is not None, len(mixes_for(dataset))
    episodes = recipe.list_examples * min(recipe.epochs, 1)
    episodes *= 1 if dataset.has_ratings else _WITHOUT_SUBGRAPHS[is_tuning]
    budget = Budget(max(int(episodes), 1), _COLLECTING * seconds)
    if taken := reserved_families().keys() & {one.name for one in own_signals}:
        raise IgplError(
            f"A built-in family of signals is called {taken.pop()!r}. Choose another name.", "signals"
        )
    known = [*columns_of([*built_in(), *own_signals]), *(start.columns if start else ())]
    columns = columns_of(families_of(known))
    mixer = start.reading(columns) if start else new_mixer(recipe.seed, columns)
    groups, checks, opened = list[Examples](), list[Fold](), time.perf_counter()

    def report(*_: object) -> None:
        on_step(_COLLECTING * budget.used())

    def ranker_on(graph: Dataset) -> MixedRanker:
        return MixedRanker(Scorer(graph, networks, True, CPU), mixer, Preparation(device, report))

    folds = folds_of(dataset, math.ceil(budget.episodes / kinds), recipe.seed, recipe.validation > 0)
    number = 0  # of the folds that were learned from
    for fold in folds:
        (ranker := ranker_on(fold.graph)).ready()
        opening = time.perf_counter() - opened
        if fold.judged and (number < kinds or sum(len(one.judged) for one in checks) < MOST_JUDGED / 2):
            checks.append(fold._replace(learned=[], judged=fold.judged[: MOST_JUDGED // kinds]))
        if not fold.learned:
            opened = time.perf_counter()
            continue
        number += 1
        if not (is_tuning or groups):  # a rough mixer chooses the rows that the real one learns from
            rough = make_examples(ranker, fold.learned[:_FIRST_EXAMPLES], read=False)
            mixer = _fit(mixer, [rough] if rough else [], recipe, False, 0.03 * seconds, report)
            ranker = ranker_on(fold.graph)
        for first in range(0, len(fold.learned), _CHUNK):
            chunk = fold.learned[first : first + _CHUNK]
            groups += filter(None, [make_examples(ranker, chunk)])
            budget.seen += len(chunk)
            report()
            if budget.used() >= min(number / kinds, 1):
                break
        # The first two mixes ask every question, so no question goes unjudged for lack of time.
        if budget.used(ahead=1.5 * opening) >= 1 and number >= min(kinds, 2):
            break
        opened = time.perf_counter()

    def report_fitting(done: float) -> None:
        on_step(_COLLECTING + _FITTING * done)

    fitted = _fit(mixer, groups, recipe, is_tuning, _FITTING * seconds, report_fitting)
    # Some of what fits the past is a fashion. The midpoint keeps most of the gain and does better later on
    # (Wortsman et al., "Robust fine-tuning of zero-shot models", 2022).
    return _halfway(mixer, fitted) if is_tuning and dataset.has_dates else fitted, checks


def judge_lists(
    checks: Sequence[Fold], rankers: Sequence[Callable[[Dataset], Ranker]], seconds: float, on_step: OnStep
) -> dict[str, np.ndarray]:
    """For each task, [rankers, episodes]: NDCG@10 of the lists that users get, while there is time."""
    began, gains = time.perf_counter(), dict[str, list[np.ndarray]]()
    for number, (graph, _, episodes) in enumerate(checks, 1):
        ready = [make(graph) for make in rankers]
        for first in range(0, len(episodes), _CHUNK // 2):
            chunk = sorted(episodes[first : first + _CHUNK // 2], key=lambda one: one.task)
            for task, group in groupby(chunk, lambda one: one.task):
                some = list(group)
                gains.setdefault(task, []).append(np.array([_ndcg(ranker, some) for ranker in ready]))
            on_step(_COLLECTING + _FITTING)
            if time.perf_counter() - began > seconds * number / len(checks):
                break
    return {task: np.concatenate(parts, 1) for task, parts in gains.items()}


def new_mixer(seed: int, columns: Sequence[str] = ()) -> Mixer:
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return Mixer(columns or columns_of(built_in()))


def _halfway(start: Mixer, end: Mixer) -> Mixer:
    middle, ends = deepcopy(end), end.state_dict()
    middle.load_state_dict({name: (one + ends[name]) / 2 for name, one in start.state_dict().items()})
    return middle


def _ndcg(ranker: Ranker, episodes: Sequence[Episode]) -> np.ndarray:
    """The episodes are of one task and one fold."""
    first = episodes[0]
    among = np.ones(len(ranker.dataset.items), bool) if first.among is None else first.among
    queries = [(one.history, one.wanted[:0]) for one in episodes]
    lists = ListMaker(ranker, Filters(again=first.offers_own)).tops(queries, among, TOP)
    return list_gains([picks.items for picks in lists], [one.wanted for one in episodes]).ndcg


def _fit(
    mixer: Mixer,
    groups: Sequence[Examples],
    recipe: IgplPlusRecipe,
    is_tuning: bool,
    seconds: float,
    on_step: OnStep,
) -> Mixer:
    examples = sum(len(group.weights) for group in groups)
    if not examples:
        return mixer
    steps, rate = math.ceil(_PASSES[is_tuning] * examples / BATCH), _LEARNING_RATE[is_tuning]
    return fit_mixer(mixer, groups, steps, rate, recipe.seed, seconds, on_step)

"""Fitting the mixer to one data set within a budget, and judging its lists on users that it never met."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import torch

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.hashing import id_hashes, lowest
from igpl_engine.core.metrics import TOP, list_gains
from igpl_engine.core.watching import OnStep
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.network import Network
from igpl_engine.networks.scorer import Scorer
from igpl_engine.recommend.lists import ListMaker
from igpl_engine.recommend.rankers.base import Ranker
from igpl_engine.recommend.rankers.mixed import MixedRanker
from igpl_engine.runtime.devices import CPU
from igpl_engine.signals.signals import Signals, built_in, columns_of
from igpl_engine.signals.store import Preparation
from igpl_engine.training.lists.episodes import AGAIN, Episode, Mix, draw_episodes
from igpl_engine.training.lists.examples import Examples, make_examples
from igpl_engine.training.lists.objective import BATCH, fit_mixer
from igpl_engine.training.lists.variants import earliest, thinned
from igpl_engine.training.recipe import IgplPlusRecipe

_MOST_EVENTS = 1_500_000  # of a larger data set, a sample of the users teaches the mixer
_ENOUGH_USERS, _EPISODES_OF_FEW = 10_000, 5000  # with fewer users, some of them give several episodes
_JUDGES_SHARE, _MOST_CHECKS = 0.2, 3000  # of the users; their episodes
_CHUNK, _FIRST_EXAMPLES, _MOST_FOLDS = 256, 1000, 12
_STEP_BACK = 0.92
_COLLECTING, _FITTING = 0.52, 0.34  # shares of the budget; the rest is for judging
_PASSES, _LEARNING_RATE = {True: 10.0, False: 5.0}, {True: 0.0015, False: 0.004}  # by whether it is tuning
_READ_ONE_IN = 6  # of the chunks of a table with no ratings, where a subgraph costs much and adds little


class Check(NamedTuple):
    """Episodes that nothing was learned from, and the data set without their hidden events."""

    dataset: Dataset
    episodes: list[Episode]


class Budget:
    """How far the collecting of examples has come, by their number or by the clock."""

    def __init__(self, episodes: int, seconds: float) -> None:
        self.episodes, self.seconds, self.began, self.seen = episodes, seconds, time.perf_counter(), 0

    def used(self, ahead: float = 0) -> float:
        by_clock = (time.perf_counter() - self.began + ahead) / self.seconds
        return min(max(self.seen / self.episodes, by_clock), 1)


def teach_mixer(
    dataset: Dataset,
    networks: Sequence[Network],
    start: Mixer | None,
    recipe: IgplPlusRecipe,
    seconds: float,
    device: str,
    on_step: OnStep,
) -> tuple[Mixer, list[Check]]:
    """Each fold hides other events, works out the signals without them, and gives examples."""
    budget = Budget(max(int(recipe.list_examples * min(recipe.epochs, 1)), 1), _COLLECTING * seconds)
    mixer, groups, checks = (
        (start or new_mixer(recipe.seed)).reading(columns_of(built_in())),
        list[Examples](),
        list[Check](),
    )
    kinds = len(mixes_for(dataset))
    # An item with no events can never be a hidden one, so it would only teach that new items are unwanted.
    offered = np.bincount(dataset.arrays.items, minlength=len(dataset.items)) > 0

    def report(*_: object) -> None:
        on_step(_COLLECTING * budget.used())

    opened = time.perf_counter()
    for fold, (graph, lessons, judged) in enumerate(
        _folds(dataset, recipe, math.ceil(budget.episodes / kinds))
    ):
        Signals(graph, built_in(), Preparation(device, report))
        opening, scorer = time.perf_counter() - opened, Scorer(graph, networks, True, CPU)
        if fold < kinds or sum(len(check.episodes) for check in checks) < _MOST_CHECKS / 2:
            checks.append(Check(graph, judged[: _MOST_CHECKS // kinds]))
        if start is None and not groups:  # a rough mixer chooses the subgraphs that the real one learns from
            rough = make_examples(MixedRanker(scorer, mixer), lessons[:_FIRST_EXAMPLES], False, offered)
            mixer = _fit(mixer, [rough] if rough else [], recipe, False, 0.03 * seconds, report)
        ranker = MixedRanker(scorer, mixer)
        for first in range(0, len(lessons), _CHUNK):
            chunk = lessons[first : first + _CHUNK]
            reads = dataset.has_ratings or len(groups) % _READ_ONE_IN == 0
            groups += filter(None, [make_examples(ranker, chunk, reads, offered)])
            budget.seen += len(chunk)
            report()
            if budget.used() >= min((fold + 1) / kinds, 1):
                break
        if budget.used(ahead=1.5 * opening) >= 1:
            break
        opened = time.perf_counter()

    def report_fitting(done: float) -> None:
        on_step(_COLLECTING + _FITTING * done)

    return _fit(mixer, groups, recipe, start is not None, _FITTING * seconds, report_fitting), checks


def _folds(
    dataset: Dataset, recipe: IgplPlusRecipe, most: int
) -> Iterator[tuple[Dataset, list[Episode], list[Episode]]]:
    """A graph, at most `most` episodes to learn from, and those of the users who are kept for judging."""
    rng, mixes = np.random.default_rng([recipe.seed, 3]), mixes_for(dataset)
    if len(dataset.arrays) > _MOST_EVENTS:
        dataset = thinned(dataset, rng, users=_MOST_EVENTS / len(dataset.arrays))
    n_users = int(np.count_nonzero(np.bincount(dataset.arrays.users)))
    share = min(_JUDGES_SHARE, _MOST_CHECKS / max(n_users, 1)) if recipe.validation else 0
    is_judge = lowest(id_hashes(dataset)[0], share)
    for fold, mix in enumerate(islice(cycle(mixes), _MOST_FOLDS)):
        # One moment shows one set of fashions, which the mixer would learn by heart. So each turn goes back.
        source = earliest(dataset, _STEP_BACK ** (fold // len(mixes))) if mix.later else dataset
        count = min(int(1.25 * most), 2 * n_users + _EPISODES_OF_FEW)
        graph, episodes = draw_episodes(source, mix, count, rng)
        if mix.last > 0.5 and len(mixes) == 1:  # the next fold then hides each user's last event but one
            dataset = graph
        if lessons := [one for one in episodes if not is_judge[one.user]]:
            judged = [one for one in episodes if is_judge[one.user] and one.kind != AGAIN]
            yield graph, lessons[:most], judged[:most]


def judge_lists(
    checks: Sequence[Check], rankers: Sequence[Callable[[Dataset], Ranker]], seconds: float, on_step: OnStep
) -> np.ndarray:
    """[rankers, episodes]: NDCG@10 on as many of the checks' episodes as there is time for."""
    began, gains = time.perf_counter(), [np.empty((len(rankers), 0))]
    for number, (dataset, episodes) in enumerate(checks, 1):
        ready, everything = [ListMaker(make(dataset)) for make in rankers], np.ones(len(dataset.items), bool)
        for first in range(0, len(episodes), _CHUNK // 2):
            chunk = episodes[first : first + _CHUNK // 2]
            queries = [(episode.history, episode.history.items) for episode in chunk]
            relevant = [episode.wanted for episode in chunk]
            lists = ([picks.items for picks in maker.tops(queries, everything, TOP)] for maker in ready)
            gains.append(np.array([list_gains(some, relevant).ndcg for some in lists]))
            on_step(_COLLECTING + _FITTING)
            if time.perf_counter() - began > seconds * number / len(checks):
                break
    return np.concatenate(gains, 1)


def mixes_for(dataset: Dataset) -> list[Mix]:
    """The episodes that suit how this data will be asked. People who rate mostly bring no order."""
    timeless = Mix(split=0.6, newcomer=0.25) if dataset.has_ratings else Mix(split=0.92, newcomer=0.04)
    if dataset.arrays.timestamps is None:
        return [timeless]
    is_few = len(dataset.user_ids) < _ENOUGH_USERS
    ordered = Mix(split=0.06, newcomer=0.01, last=0.85, walker=0.08 * is_few)
    if dataset.has_ratings:
        ordered = Mix(split=0.45, newcomer=0.2, last=0.3, walker=0.05)
    return [ordered, Mix(later=0.07), Mix(later=0.2)] if dataset.has_dates else [ordered]


def new_mixer(seed: int) -> Mixer:
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return Mixer(columns_of(built_in()))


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

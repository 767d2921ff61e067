"""Fitting the mixer to one data set within a budget, and judging its lists on users that it never met."""

import math
import time
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import torch

from igpl_engine.compiling.devices import CPU
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.hashing import id_hashes, lowest
from igpl_engine.core.metrics import TOP, list_gains
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.network import Network
from igpl_engine.networks.scorer import Scorer
from igpl_engine.recommend.mixed_ranker import MixedRanker
from igpl_engine.recommend.ranker import Ranker
from igpl_engine.signals.cache import signals_of
from igpl_engine.training.lists.episodes import AGAIN, Episode, Mix, draw_episodes
from igpl_engine.training.lists.examples import Examples, make_examples
from igpl_engine.training.lists.objective import BATCH, fit_mixer
from igpl_engine.training.lists.variants import thinned
from igpl_engine.training.recipe import Recipe

_MOST_EVENTS = 1_500_000  # of a larger data set, a sample of the users teaches the mixer
_ENOUGH_USERS = 10_000  # for one episode of each
_JUDGES_SHARE, _MOST_CHECKS = 0.2, 3000  # of the users; their episodes
_CHUNK, _FIRST_EXAMPLES, _MOST_FOLDS = 256, 1000, 8
_COLLECTING, _FITTING = 0.68, 0.14  # shares of the budget; the rest is for judging
_PASSES, _LEARNING_RATE = {True: 3.0, False: 8.0}, {True: 0.001, False: 0.004}  # by whether it is tuning

OnStep = Callable[[float], None]  # the share that is done; it may raise, to stop the work


class Check(NamedTuple):
    """Episodes that nothing was learned from, and the data set without their hidden events."""

    dataset: Dataset
    episodes: list[Episode]


def teach_mixer(
    dataset: Dataset,
    networks: Sequence[Network],
    start: Mixer | None,
    recipe: Recipe,
    seconds: float,
    device: str,
    on_step: OnStep,
) -> tuple[Mixer, list[Check]]:
    """Each fold hides other events, works out the signals without them, and gives examples."""
    began, rng = time.perf_counter(), np.random.default_rng([recipe.seed, 3])
    wanted = max(int(recipe.list_examples * min(recipe.epochs, 1)), 1)
    dataset = _sample(dataset, rng)
    mixes, is_judge = (
        mixes_for(dataset),
        lowest(id_hashes(dataset)[0], _JUDGES_SHARE * bool(recipe.validation)),
    )
    mixer, groups, checks = start or new_mixer(recipe.seed), list[Examples](), list[Check]()
    seen, longest = 0, 0.0

    def collected(ahead: float = 0) -> float:
        return min(max(seen / wanted, (time.perf_counter() - began + ahead) / (_COLLECTING * seconds)), 1)

    for fold in count():
        if fold and (fold == _MOST_FOLDS or collected(1.5 * longest) >= 1):
            break
        opened, portion = time.perf_counter(), math.ceil(wanted / len(mixes))
        graph, episodes = draw_episodes(dataset, mixes[fold % len(mixes)], int(1.25 * portion), rng)
        lessons = [episode for episode in episodes if not is_judge[episode.user]][:portion]
        if not lessons:
            continue
        signals_of(graph, device, lambda *_: on_step(_COLLECTING * collected()))
        longest, scorer = time.perf_counter() - opened, Scorer(graph, networks, True, CPU)
        if sum(len(check.episodes) for check in checks) < _MOST_CHECKS or fold < len(mixes):
            judged = [
                one for one in episodes if is_judge[one.user] and one.kind != AGAIN and one.gains.max() == 1
            ]
            checks.append(Check(graph, judged[: min(_MOST_CHECKS // len(mixes), portion)]))
        if start is None and not groups:  # a rough mixer chooses the subgraphs that the real one learns from
            rough = make_examples(MixedRanker(scorer, mixer), lessons[:_FIRST_EXAMPLES], False)
            mixer = _fit(mixer, [rough] if rough else [], recipe, False, 0.03 * seconds, lambda _: None)
        ranker = MixedRanker(scorer, mixer)
        for first in range(0, len(lessons), _CHUNK):
            chunk = lessons[first : first + _CHUNK]
            groups += filter(None, [make_examples(ranker, chunk)])
            seen += len(chunk)
            on_step(_COLLECTING * collected())
            if collected() >= min((fold + 1) / len(mixes), 1):
                break
    report = lambda done: on_step(_COLLECTING + _FITTING * done)  # noqa: E731
    return _fit(mixer, groups, recipe, start is not None, _FITTING * seconds, report), checks


def judge_lists(
    checks: Sequence[Check], rankers: Sequence[Callable[[Dataset], Ranker]], seconds: float, on_step: OnStep
) -> np.ndarray:
    """[rankers, episodes]: NDCG@10 on as many of the checks' episodes as there is time for."""
    began, gains = time.perf_counter(), [np.empty((len(rankers), 0))]
    for number, (dataset, episodes) in enumerate(checks, 1):
        ready, everything = [make(dataset) for make in rankers], np.ones(len(dataset.items), bool)
        for first in range(0, len(episodes), _CHUNK // 2):
            chunk = episodes[first : first + _CHUNK // 2]
            queries = [(episode.history, episode.history.items) for episode in chunk]
            relevant = [episode.wanted[episode.gains == 1] for episode in chunk]
            lists = ([picks.items for picks in ranker.tops(queries, everything, TOP)] for ranker in ready)
            gains.append(np.array([list_gains(some, relevant).ndcg for some in lists]))
            on_step(_COLLECTING + _FITTING)
            if time.perf_counter() - began > seconds * number / len(checks):
                break
    return np.concatenate(gains, 1)


def mixes_for(dataset: Dataset) -> list[Mix]:
    """The episodes that suit how this data will be asked. People who rate mostly bring no order."""
    timeless = Mix(split=0.6, newcomer=0.25) if dataset.has_ratings else Mix(split=0.85, newcomer=0.08)
    if dataset.arrays.timestamps is None:
        return [timeless]
    is_few = len(dataset.user_ids) < _ENOUGH_USERS
    ordered = Mix(split=0.06, newcomer=0.01, last=0.85, walker=0.08 * is_few)
    if dataset.has_ratings:
        ordered = Mix(split=0.45, newcomer=0.2, last=0.3, walker=0.05)
    return [ordered, Mix(later=0.07), Mix(later=0.2)] if dataset.has_dates else [ordered]


def _sample(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    share = _MOST_EVENTS / len(dataset.arrays)
    return dataset if share >= 1 else thinned(dataset, rng, users=share)


def new_mixer(seed: int) -> Mixer:
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        return Mixer()


def _fit(
    mixer: Mixer, groups: Sequence[Examples], recipe: Recipe, is_tuning: bool, seconds: float, on_step: OnStep
) -> Mixer:
    examples = sum(len(group.weights) for group in groups)
    if not examples:
        return mixer
    steps, rate = math.ceil(_PASSES[is_tuning] * examples / BATCH), _LEARNING_RATE[is_tuning]
    return fit_mixer(mixer, groups, steps, rate, recipe.seed, seconds, on_step)

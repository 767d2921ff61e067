"""From a data set and a recipe to a trained model."""

import logging
import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from igpl_engine import __version__
from igpl_engine.arguments import public
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import DEFAULT_MODEL, Card, TrainingData
from igpl_engine.networks.learned import inherited
from igpl_engine.networks.model import Model, weights_hash
from igpl_engine.networks.network import Network
from igpl_engine.runtime.cores import core_meter
from igpl_engine.runtime.devices import choose_device
from igpl_engine.signals.signal import Signal
from igpl_engine.training.mixer.loop import train_mixer
from igpl_engine.training.objectives import RatingObjective
from igpl_engine.training.progress import Progress
from igpl_engine.training.ranking import RankingObjective
from igpl_engine.training.recipe import IgplPlusRecipe, Recipe, check_architecture, make_recipe, recipe_from
from igpl_engine.training.rescue import Rescue
from igpl_engine.training.start import starting_network
from igpl_engine.training.state import RunState
from igpl_engine.training.steps import run_steps
from igpl_engine.training.validation import (
    Result,
    ValidationGate,
    has_held_out_ratings,
    held_out_rmse,
    hold_out,
)


@public
def train(
    dataset: Dataset,
    architecture: str | type | None = None,
    *,
    epochs: float | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    recipe: Recipe | None = None,
    start: Model | None = None,
    signals: Sequence[type[Signal]] = (),
    device: str = "auto",
    on_progress: Callable[[Progress], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
    resume: str | os.PathLike[str] | None = None,
    keep: Callable[[Model], object] | None = None,
) -> Model:
    """Train a model on a data set's events, from scratch or on from `start`.

    A run from `start` keeps what it learned only if that is better on held-out events. Otherwise the result
    has the weights of `start`, and its `card.is_unchanged`.

    It leaves out the events that `evaluate` hides, unless the data set has a test split or the recipe's
    `validation` is 0. They are still in the graph when the model serves.

    `signals` are classes of your own, which the mixer of IGPL+ then reads beside the others.

    `architecture`, `epochs`, `minutes` and `seed` change the `recipe`, or else the default one. The
    architecture is a name, or the class of a network of your own. When `should_stop` returns true,
    Cancelled is raised. With `resume`, the run saves itself to that file as it goes, and continues from it
    if it exists. The file is removed only once `keep`, a function that saves the model, has returned.
    """
    given = {"epochs": epochs, "minutes": minutes, "seed": seed}
    recipe = _settle(
        architecture, {key: value for key, value in given.items() if value is not None}, recipe, start
    )
    if signals and not recipe.mixes:
        raise IgplError("Only IGPL+ with its mixer reads signals.", "signals")
    split, source = hold_out(dataset, recipe, is_tuning=start is not None)
    if len(split.arrays) < 2:
        raise IgplError(f"{dataset.name} has too few rows to train on. Add more, or use a shipped model.")
    where = choose_device(device)
    network = starting_network(split, recipe, start, architecture if isinstance(architecture, type) else None)
    share = _network_share(split, recipe, start)
    stage = (
        recipe.model_copy(update={"minutes": share * recipe.minutes}) if share and recipe.minutes else recipe
    )
    state = RunState(network.to(where), stage, dataset.fingerprint, Path(resume) if resume else None)
    rescue = Rescue(state, keep)
    if (waiting := rescue.waiting(network.own_class)) and _is_result_of(waiting.card, dataset, recipe, start):
        return rescue.keep(waiting)
    cores = core_meter()
    if share:
        _train_network(split, state, stage, where, share, on_progress, should_stop)
    result, later = _finish(split, state, recipe, start, signals, share, device, on_progress, should_stop)
    card = Card(
        product_version=__version__,
        design=recipe.design if result.is_new or not start else start.card.design,
        shape=result.networks[0].shape,
        ranks=recipe.ranks if result.is_new or not start else start.card.ranks,
        mixes=result.mixer is not None,
        signals=result.mixer.columns if result.mixer else (),
        members=len(result.networks),
        weights_hash=weights_hash(result.networks, result.mixer),
        recipe=recipe.model_dump(mode="json"),
        started_from=start.card.weights_hash if start else None,
        data=TrainingData.of(dataset),
        validation=result.figures,
        steps=state.step,
        seconds=state.seconds + later,
        cores=cores(),
    )
    if card.caution:
        logging.getLogger(__name__).warning(card.caution)
    learned = inherited(start, dataset)
    learned = learned.adding(source, dataset) if result.is_new else learned
    model = Model(card, result.networks, learned, result.mixer)
    state.stop_if_asked(should_stop)
    return rescue.keep(model)


def _is_result_of(card: Card, dataset: Dataset, recipe: Recipe, start: Model | None) -> bool:
    wanted = recipe.model_dump(mode="json"), dataset.fingerprint, start.card.weights_hash if start else None
    return (card.recipe, card.data.fingerprint, card.started_from) == wanted


def _network_share(split: Dataset, recipe: Recipe, start: Model | None) -> float:
    """Of the time. With no ratings, lists do not use the network."""
    if not recipe.mixes:
        return 1.0
    return (0.35 if split.has_ratings else 0.0) if start else (0.65 if split.has_ratings else 0.1)


def _train_network(
    split: Dataset,
    state: RunState[Network],
    recipe: Recipe,
    device: torch.device,
    share: float,
    on_progress: Callable[[Progress], None] | None,
    should_stop: Callable[[], bool] | None,
) -> None:
    network = state.network
    objective = (RankingObjective if recipe.ranks else RatingObjective)(split, network, recipe, device)
    validate = partial(held_out_rmse, split, [network], device) if has_held_out_ratings(split) else None

    def report(now: Progress) -> None:
        if on_progress:
            error = now.training_rmse if split.has_ratings else None
            on_progress(replace(now, fraction=share * now.fraction, training_rmse=error))

    run_steps(state, objective, validate, on_progress and report, should_stop)


def _finish(
    split: Dataset,
    state: RunState[Network],
    recipe: Recipe,
    start: Model | None,
    signals: Sequence[type[Signal]],
    share: float,
    device: str,
    on_progress: Callable[[Progress], None] | None,
    should_stop: Callable[[], bool] | None,
) -> tuple[Result, float]:
    """Train the mixer in the time that the network left, and judge the run. Also gives the seconds taken."""
    gate = ValidationGate(split, start, recipe, choose_device(device))
    networks = gate.better_networks(state.finished_networks())
    began, seconds = time.perf_counter(), 60 * (1 - share) * (recipe.minutes or math.inf)

    def on_step(done: float) -> None:
        state.stop_if_asked(should_stop)
        if on_progress:
            spent = state.seconds + time.perf_counter() - began
            on_progress(Progress(state.step, 0, share + (1 - share) * done, spent, None))

    if not (isinstance(recipe, IgplPlusRecipe) and recipe.mixes):
        return gate.decide(networks, None, [], 0, on_step), 0
    mixer, checks = train_mixer(
        split, networks, start.mixer if start else None, signals, recipe, seconds, device, on_step
    )
    result = gate.decide(networks, mixer, checks, seconds - (time.perf_counter() - began), on_step)
    on_step(1)
    return result, time.perf_counter() - began


def _settle(
    architecture: str | type | None, given: dict[str, Any], recipe: Recipe | None, start: Model | None
) -> Recipe:
    design = recipe or (start.card.design if start else None)
    if design:
        check_architecture(architecture, design, "recipe" if recipe else "starting model")
    if recipe:
        return recipe_from(recipe.model_dump() | given)
    return make_recipe(design.architecture if design else architecture or DEFAULT_MODEL, given, design)

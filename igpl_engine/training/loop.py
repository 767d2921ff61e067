"""The one training loop."""

import math
import os
import time
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from igpl_engine import __version__
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import Cancelled, IgplError
from igpl_engine.networks.design import DEFAULT_MODEL, Card, TrainingData
from igpl_engine.networks.model import Model, weights_hash
from igpl_engine.networks.scorer import Scorer
from igpl_engine.networks.workers import choose_device, on_worker, share_out, thread_count
from igpl_engine.recommend.evaluation import held_out_ndcg, held_out_rmse
from igpl_engine.recommend.ranker import Ranker
from igpl_engine.training.objectives import Objective, Share
from igpl_engine.training.progress import Progress
from igpl_engine.training.recipe import Recipe, make_recipe
from igpl_engine.training.start import starting_network
from igpl_engine.training.state import RunState

_MOST_VALIDATION = 5000
_VALIDATION_USERS = 100
_VALIDATIONS = 8  # in a run, when someone is watching
_REPORT_SECONDS, _SAVE_SECONDS = 0.5, 20.0
_MOST_PARTS = 4  # beyond this, a share of a batch is too small to be worth a thread


def train(
    dataset: Dataset,
    architecture: str | None = None,
    *,
    epochs: float | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    recipe: Recipe | None = None,
    start: Model | None = None,
    device: str = "auto",
    on_progress: Callable[[Progress], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
    resume: str | os.PathLike[str] | None = None,
) -> Model:
    """Train a model on a data set's ratings, from scratch or on from `start`.

    `architecture`, `epochs`, `minutes` and `seed` change the `recipe`, or else the default one.
    When `should_stop` returns true, Cancelled is raised. With `resume`, the run saves itself
    to that file as it goes, continues from it if it exists, and removes it at the end.
    """
    given = {"epochs": epochs, "minutes": minutes, "seed": seed}
    recipe = _settle(
        architecture, {key: value for key, value in given.items() if value is not None}, recipe, start
    )
    split = dataset.hold_out(recipe.validation, recipe.seed, _MOST_VALIDATION)
    if len(split.arrays) < 2:
        raise IgplError(f"{dataset.name} has too few ratings to train on. Add more, or use a shipped model.")
    where = choose_device(device)
    state = RunState(starting_network(split, recipe, start).to(where), recipe, dataset.fingerprint)
    saved = Path(resume) if resume else None
    if saved and saved.exists():
        state.restore(saved)

    _run(split, state, where, on_progress, should_stop, saved)

    networks = state.finished_networks()
    scorer, validation = Scorer(split, networks, recipe.ranks, where), {}
    if split.test_arrays:
        validation["rmse"] = held_out_rmse(split, scorer)
        ndcg = held_out_ndcg(split, Ranker(scorer), _VALIDATION_USERS) if recipe.ranks else None
        validation |= {} if ndcg is None else {"ndcg": ndcg}
    if saved:
        saved.unlink(missing_ok=True)
    card = Card(
        product_version=__version__,
        design=recipe.design,
        shape=networks[0].shape,
        ranks=recipe.ranks,
        members=len(networks),
        weights_hash=weights_hash(networks),
        recipe=recipe.model_dump(mode="json"),
        started_from=start.card.weights_hash if start else None,
        data=TrainingData(
            name=dataset.name,
            ratings=len(dataset.arrays),
            users=len(dataset.user_ids),
            items=len(dataset.items),
            fingerprint=dataset.fingerprint,
        ),
        validation=validation,
        steps=state.step,
        seconds=state.seconds,
    )
    return Model(card, networks)


def _settle(
    architecture: str | None, given: dict[str, Any], recipe: Recipe | None, start: Model | None
) -> Recipe:
    design = recipe or (start.card.design if start else None)
    if design and architecture not in (None, design.architecture):
        source = "recipe" if recipe else "starting model"
        raise IgplError(
            f"The {source} is {design.architecture}, not {architecture}. Leave the architecture out."
        )
    if recipe:
        return Recipe(**recipe.model_dump() | given)
    return make_recipe(design.architecture if design else architecture or DEFAULT_MODEL, given, design)


def _run(
    split: Dataset,
    state: RunState,
    device: torch.device,
    on_progress: Callable[[Progress], None] | None,
    should_stop: Callable[[], bool] | None,
    saved: Path | None,
) -> None:
    recipe, network = state.recipe, state.network
    objective = Objective(
        split, network, recipe, min(thread_count(), _MOST_PARTS) if device.type == "cpu" else 1
    )
    scorer = Scorer(split, [network], recipe.ranks, device)
    steps = max(math.ceil(recipe.epochs * objective.steps_per_epoch), recipe.min_steps)
    snapshot_steps = {epoch * objective.steps_per_epoch for epoch in recipe.averaged_epochs} - {steps}

    def fraction() -> float:
        return min(max(state.step / steps, state.seconds / (60 * (recipe.minutes or math.inf))), 1.0)

    def gradient_of(share: Share) -> tuple[float, Tensor]:
        loss = share()
        parts = torch.autograd.grad(loss, state.parameters, materialize_grads=True)
        return loss.item(), torch.cat([part.flatten() for part in parts])

    share_out(gradient_of, [*chain(*objective.shares(state.step))])  # compiles kernels, outside the budget
    began = time.perf_counter() - state.seconds
    reported = kept = state.seconds
    errors: list[float] = []
    validated = int(fraction() * _VALIDATIONS)
    while fraction() < 1:
        if should_stop and should_stop():
            if saved:
                state.save(saved)
            raise Cancelled("Training was cancelled.")
        epoch = state.step / objective.steps_per_epoch
        rating_shares, other_shares = objective.shares(state.step)
        losses, gradients = zip(*share_out(gradient_of, rating_shares + other_shares), strict=True)
        rate = _learning_rate(recipe, fraction(), epoch)
        on_worker(partial(_descend, state, gradients, sum(losses), rate))
        if state.step in snapshot_steps:
            state.snapshots.append(state.weights.clone())

        errors.append(sum(losses[: len(rating_shares)]))
        state.seconds = time.perf_counter() - began
        due = int(fraction() * _VALIDATIONS) > validated
        if on_progress and (due or state.seconds - reported > _REPORT_SECONDS):
            training_rmse = math.sqrt(sum(errors) / len(errors)) * network.rating_units(scorer.graph)[1]
            validation_rmse = held_out_rmse(split, scorer) if due and split.test_arrays else None
            epoch = state.step / objective.steps_per_epoch
            on_progress(
                Progress(state.step, epoch, fraction(), state.seconds, training_rmse, validation_rmse)
            )
            errors, reported, validated = [], state.seconds, int(fraction() * _VALIDATIONS)
        if saved and state.seconds - kept > _SAVE_SECONDS:
            state.save(saved)
            kept = state.seconds


def _descend(state: RunState, gradients: tuple[Tensor, ...], loss: float, learning_rate: float) -> None:
    gradient = sum(gradients[1:], gradients[0])
    norm = gradient.norm().item()
    if not math.isfinite(loss + norm):
        raise IgplError(
            f"Training stopped at step {state.step + 1}: the loss is no longer a number (NaN or infinite). "
            f"Try a learning rate below {state.recipe.learning_rate:g}."
        )
    limit = state.recipe.gradient_limit
    state.update(gradient * (limit / norm) if limit and norm > limit else gradient, learning_rate)


def _learning_rate(recipe: Recipe, fraction: float, epoch: float) -> float:
    rate = recipe.learning_rate * (0.1 if recipe.slow_after and epoch >= recipe.slow_after else 1.0)
    if recipe.schedule == "constant":
        return rate
    warming = min(0.1 + fraction / 0.05, 1.0)
    return rate * warming * (1 + math.cos(math.pi * fraction)) / 2

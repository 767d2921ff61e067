"""From a data set and a recipe to a trained model."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from igpl_engine import __version__
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.hashing import reserve
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import DEFAULT_MODEL, Card, TrainingData
from igpl_engine.networks.learned import LearnedPairs, learned_by
from igpl_engine.networks.model import Model, weights_hash
from igpl_engine.networks.network import readable_part
from igpl_engine.networks.scorer import Scorer
from igpl_engine.networks.workers import choose_device
from igpl_engine.training.objectives import RatingObjective
from igpl_engine.training.progress import Progress
from igpl_engine.training.ranking import RankingObjective
from igpl_engine.training.recipe import Recipe, check_architecture, make_recipe
from igpl_engine.training.start import starting_network
from igpl_engine.training.state import RunState
from igpl_engine.training.steps import run_steps
from igpl_engine.training.validation import held_out_rmse, validation_figures

_MOST_VALIDATION = 5000


def train(
    dataset: Dataset,
    architecture: str | type | None = None,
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
    keep: Callable[[Model], object] | None = None,
) -> Model:
    """Train a model on a data set's ratings, from scratch or on from `start`.

    `architecture`, `epochs`, `minutes` and `seed` change the `recipe`, or else the default one. The
    architecture is a name, or the class of a network of your own. When `should_stop` returns true,
    Cancelled is raised. With `resume`, the run saves itself to that file as it goes, and continues from it
    if it exists. The file is removed only once `keep`, a function that saves the model, has returned.
    """
    given = {"epochs": epochs, "minutes": minutes, "seed": seed}
    recipe = _settle(
        architecture, {key: value for key, value in given.items() if value is not None}, recipe, start
    )
    split = _hold_out(readable_part(dataset, recipe), recipe)
    if len(split.arrays) < 2:
        raise IgplError(f"{dataset.name} has too few ratings to train on. Add more, or use a shipped model.")
    where = choose_device(device)
    network = starting_network(split, recipe, start, architecture if isinstance(architecture, type) else None)
    state = RunState(network.to(where), recipe, dataset.fingerprint, Path(resume) if resume else None)
    objective = (RankingObjective if recipe.ranks else RatingObjective)(split, network, recipe, where)
    held_out, scorer = split.test_arrays, Scorer(split, [network], recipe.ranks, where)
    validate = partial(held_out_rmse, scorer, held_out) if held_out else None
    run_steps(state, objective, validate, on_progress, should_stop)

    networks = state.finished_networks()
    validation = validation_figures(Scorer(split, networks, recipe.ranks, where), held_out)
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
    learned = learned_by(start.card, start.learned, dataset) if start else LearnedPairs()
    model = Model(card, networks, learned.with_events(split))
    state.stop_if_asked(should_stop)
    if keep:
        keep(model)
    state.forget()
    return model


def _hold_out(dataset: Dataset, recipe: Recipe) -> Dataset:
    if recipe.kind.holds_out_by_seed:
        return dataset.hold_out(recipe.validation, recipe.seed, _MOST_VALIDATION)
    return reserve(dataset, recipe.validation, _MOST_VALIDATION)


def _settle(
    architecture: str | type | None, given: dict[str, Any], recipe: Recipe | None, start: Model | None
) -> Recipe:
    design = recipe or (start.card.design if start else None)
    if design:
        check_architecture(architecture, design, "recipe" if recipe else "starting model")
    if recipe:
        return Recipe(**recipe.model_dump() | given)
    return make_recipe(design.architecture if design else architecture or DEFAULT_MODEL, given, design)

"""The method of each run, with its settings."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from igpl_engine.evaluation.tuning import with_settings
from igpl_engine.experiments import hooks
from igpl_engine.experiments.kept import kept_model
from igpl_engine.experiments.plans import ABLATIONS, BENCHMARKS, EXPERIMENTS, HAVE_TESTS, ROUNDED_FLIXSTER
from igpl_engine.experiments.probe import agree, probe
from igpl_engine.experiments.runs import Record, Run
from igpl_engine.methods.method import LISTS, Method
from igpl_engine.methods.networks import Checkpoint, NetworkMethod, Trained
from igpl_engine.methods.registry import make_method
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.networks.igpl_plus import IGPL_PLUS
from igpl_engine.training.recipe import Recipe, make_recipe, paper_recipe

if TYPE_CHECKING:
    from igpl_engine.networks.model import Model

QUICK_STEPS = 2000  # at most; a network that is stopped before its recipe's `min_steps` has hardly begun
_MOST_EPOCHS = 100
FOLD_EPOCHS = 3  # of the papers' networks on lists, for which the papers give no recipe


def method_for(
    run: Run, ratings: int, checkpoint: "Model | None" = None, exact: bool = False, device: str = "auto"
) -> Method:
    """`ratings` is the size of the training data, which matters only to a quick run."""
    method = Trained(recipe_for(run, ratings)) if run.method in ARCHITECTURES else make_method(run.method)
    if isinstance(method, Checkpoint):
        method = replace(method, checkpoint=checkpoint)
    if isinstance(method, NetworkMethod):
        output = EXPERIMENTS[run.experiment].output
        has_test = output != LISTS or run.dataset in HAVE_TESTS
        keeper = partial(kept_model, output)
        method = replace(method, exact=exact, device=device, ruled=False, has_test=has_test, keeper=keeper)
    if hooks.is_seeded(method) and run.method not in ARCHITECTURES:
        method = with_settings(method, {"seed": run.seed})
    return hooks.brief(method) if run.quick else method


def is_stale(record: Record) -> bool:
    """Whether a full run's method has changed since. One from a checkpoint that is not at hand has not."""
    if record.run.model:
        return False
    method, output = method_for(record.run, ratings=1), EXPERIMENTS[record.run.experiment].output
    tuned = {name.split()[0] for name in record.chosen}  # their recipe is the values that were tried
    recipe = hooks.recipe(method, output)
    is_same = record.follows({name: value for name, value in recipe.items() if name not in tuned})
    return not (is_same and agree(record.probe, probe(method, output)))


def trained_on(run: Run) -> str:
    source = run.variant if run.experiment == "transfer" and run.variant else run.dataset
    return "flixster" if source == ROUNDED_FLIXSTER else source


def recipe_for(run: Run, ratings: int) -> Recipe:
    """None has a time budget, so a result never depends on the machine's load."""
    settings: dict[str, Any] = {"seed": run.seed, "minutes": None}
    if EXPERIMENTS[run.experiment].output != LISTS and run.method == IGPL_PLUS.name:
        settings["signals"] = False  # the mixer changes no predicted rating
    if ablation := run.experiment == "ablations" and ABLATIONS.get(run.method, {}).get(run.variant):
        settings |= ablation.settings
    default = make_recipe(run.method, settings)
    if run.quick:
        epochs = min(min(QUICK_STEPS, default.min_steps) * default.batch_size / ratings, _MOST_EPOCHS)
        return make_recipe(run.method, settings | {"epochs": epochs, "validation": 0})
    # A fixed default recipe needs nothing held out. The papers' own would take hours at five levels.
    if default.kind.paper is None or run.experiment == "sparsity":
        return make_recipe(run.method, settings | {"validation": 0})
    if EXPERIMENTS[run.experiment].output == LISTS:
        return make_recipe(run.method, settings | {"epochs": FOLD_EPOCHS, "min_steps": default.min_steps})
    return paper_recipe(run.method, trained_on(run), settings) if trained_on(run) in BENCHMARKS else default

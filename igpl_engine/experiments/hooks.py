"""What the experiments need to know of a method, beyond its contract. Nothing here imports torch.

A method of a user's own may have a `miniature()` and a `reads_context`, which are then used.
"""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

from igpl_engine.evaluation.tuning import with_settings
from igpl_engine.graph.rating_graph import DAMPING
from igpl_engine.methods.damped_biases import DampedBiases
from igpl_engine.methods.method import RATINGS, Method
from igpl_engine.methods.networks import Checkpoint, NetworkMethod, Scratch, Trained, Tuned
from igpl_engine.training.recipe import IgplPlusRecipe, PapersRecipe, make_recipe

_PROBE_EPOCHS = 0.05  # a dozen steps of one rating, which no number of cores can share out differently
_OF_THE_MIXER = ("signals", "list_examples")  # settings that change no predicted rating


class Traits(NamedTuple):
    cost: float = 0.0  # about how many passes of a network over the data its fitting is worth
    brief: dict[str, Any] = {}  # noqa: RUF012 (the settings of a quick run)
    miniature: dict[str, Any] = {}  # noqa: RUF012 (those of a probe)
    reads_context: bool = True  # whether times, weights or the items' columns can change its results


TRAITS = {
    "als": Traits(
        0.4, {"factors": 32, "iterations": 6}, {"factors": 4, "iterations": 3, "penalty": 1}, False
    ),
    "damped-biases": Traits(reads_context=False),
    "ease": Traits(0.5, reads_context=False),
    "gc-mc": Traits(0.9, {"epochs": 100}, {"epochs": 25, "seed": 0}, False),
    "most-liked": Traits(reads_context=False),
    "shipped": Traits(1.2),
    "tuned": Traits(1.5, {"minutes": 0.1}),
    "scratch": Traits(3.0, {"minutes": 0.5}),
}


def cost(method: Method) -> float:
    return method.training.epochs if isinstance(method, Trained) else _traits(method).cost


def is_seeded(method: Method) -> bool:
    return isinstance(method, Trained) or hasattr(method, "seed")


def reads_context(method: Method, output: str) -> bool:
    if isinstance(method, Trained):
        return method.training.mixes or bool(method.training.features)
    if isinstance(method, NetworkMethod):
        return output != RATINGS
    return getattr(method, "reads_context", _traits(method).reads_context)


def brief(method: Method) -> Method:
    """A rough and much faster form, for a quick run."""
    return with_settings(method, _traits(method).brief)


def miniature(method: Method, output: str) -> Method:
    """A form that takes only a few steps of the same arithmetic, whatever the number of cores."""
    if not isinstance(method, NetworkMethod):
        own = getattr(method, "miniature", None)
        return own() if own else with_settings(method, _traits(method).miniature)
    if isinstance(method, Tuned):
        design = method.start.card.design
        method = Trained(make_recipe(design.architecture, {}, design), method.start, ruled=method.ruled)
    elif isinstance(method, Scratch):
        method = Trained(make_recipe(), ruled=method.ruled)
    if isinstance(method, Trained):
        method = replace(method, training=method.training.model_copy(update=_few_steps(method, output)))
    return replace(method, device="cpu", exact=False, keeper=None)


def recipe(method: Method, output: str) -> dict[str, Any]:
    """All that decides these results, besides the data and the code. Ratings owe nothing to a mixer."""
    if isinstance(method, DampedBiases):
        return {"damping": DAMPING}
    if not isinstance(method, NetworkMethod):
        return asdict(method)
    settings: dict[str, Any] = {}
    if isinstance(method, Trained):
        settings = method.training.model_dump(mode="json", exclude={*_OF_THE_MIXER * (output == RATINGS)})
    elif isinstance(method, Tuned | Scratch):
        settings = {"minutes": method.minutes, "seed": method.seed}
    if not (isinstance(method, Checkpoint | Trained) and method.start):
        return settings
    if output != RATINGS:
        return settings | {"weights_hash": method.start.card.weights_hash}
    from igpl_engine.networks.model import weights_hash

    return settings | {"network_hash": weights_hash(method.start.networks)}


def report(fitted: Method) -> dict[str, float]:
    """What training measured, and the "seconds" that it took even where a kept checkpoint spared them."""
    if isinstance(fitted, Tuned | Scratch | Trained):
        return {"seconds": fitted.model.card.seconds, **fitted.model.card.validation}
    return {}


def _traits(method: Method) -> Traits:
    return TRAITS.get(method.name, Traits())


def _few_steps(method: Trained, output: str) -> dict[str, Any]:
    training = method.training
    settings: dict[str, Any] = {
        "epochs": _PROBE_EPOCHS,
        "minutes": None,
        "min_steps": 0,
        "batch_size": 1,
        "averaged_epochs": (),
        "slow_after": None,
        "slow_every": None,
        "validation": 0,
        "seed": 0,
    }
    if isinstance(training, IgplPlusRecipe):
        settings["ranking_rows"] = min(training.ranking_rows, 1)
        settings["signals"] = training.signals and output != RATINGS
    if isinstance(training, PapersRecipe):
        settings["rating_penalty"] = 1000 * training.rating_penalty  # or it would not show so soon
    if training.features:  # the probe's table has no other column
        settings |= {"features": (), "genres": True}
    return settings

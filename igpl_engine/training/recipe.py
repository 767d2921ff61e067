"""Everything that decides a training run. Nothing here imports torch."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from igpl_engine.arguments import public
from igpl_engine.errors import IgplError
from igpl_engine.networks.architecture import Design
from igpl_engine.networks.design import DEFAULT_MODEL
from igpl_engine.networks.igpl_plus import IgplPlusDesign
from igpl_engine.networks.own import OwnDesign
from igpl_engine.networks.papers import PapersDesign
from igpl_engine.networks.registry import BUILT_IN, find_architecture
from igpl_engine.settings import Settings

DEFAULT_MINUTES, TUNING_MINUTES = 5.0, 1.0
_MORE_EXAMPLES = 2  # in tuning, whose minute should be what limits them


class Schedule(Settings):
    """How long the step loop runs, and how far each step goes."""

    epochs: float = Field(gt=0, le=10_000, description="Passes over the training ratings")
    minutes: float | None = Field(
        default=None, gt=0, description="Time budget; the schedule shortens to fit it"
    )
    min_steps: int = Field(
        default=0, ge=0, description="Small data is passed over more often, to reach this many"
    )
    learning_rate: float = Field(default=0.001, gt=0, le=1e6, description="Adam's largest step size")
    schedule: Literal["cosine", "constant"] = Field(
        default="cosine", description="How the learning rate moves"
    )
    slow_after: float | None = Field(default=None, gt=0, description="The epoch after which the rate falls")
    slow_every: float | None = Field(default=None, gt=0, description="The rate falls every so many epochs")
    slow_by: float = Field(default=0.1, gt=0, le=1, description="What each fall multiplies the rate by")
    weight_decay: float = Field(default=0.0, ge=0, le=1, description="AdamW's weight decay")
    gradient_limit: float | None = Field(default=None, gt=0, description="Largest norm of a step's gradient")
    averaged_epochs: tuple[int, ...] = Field(
        default=(), max_length=31, description="Epochs whose outputs are averaged"
    )

    def rate_at(self, fraction: float, epoch: float) -> float:
        """The learning rate when this `fraction` of the run is done."""
        falls = bool(self.slow_after and epoch >= self.slow_after) + epoch // (self.slow_every or math.inf)
        rate = self.learning_rate * self.slow_by**falls
        if self.schedule == "constant":
            return rate
        warming = min(0.1 + fraction / 0.05, 1.0)
        return rate * warming * (1 + math.cos(math.pi * fraction)) / 2


class Recipe(Schedule, Design):
    """A network's design and how to train it. `make_recipe` builds the one of an architecture."""

    batch_size: int = Field(default=50, ge=1, le=100_000, description="Ratings in a step")
    validation: float = Field(
        default=0.05, ge=0, le=0.5, description="Share of ratings held out, at most 5,000"
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="Fixes the random draws")

    @property
    def design(self) -> Design:
        return self.kind.design(**self.model_dump(include=set(self.kind.design.model_fields)))

    @property
    def ranks(self) -> bool:
        return False

    @property
    def mixes(self) -> bool:
        return False


class IgplPlusRecipe(Recipe, IgplPlusDesign):
    ranking_rows: int = Field(default=0, ge=0, le=1000, description="Histories in a step that teach ranking")
    list_examples: int = Field(
        default=0, ge=0, le=200_000, description="Histories that teach the mixer; fewer under 1 epoch"
    )

    @property
    def ranks(self) -> bool:
        return self.ranking_rows > 0

    @property
    def mixes(self) -> bool:
        return self.ranks and self.signals


class LabelledRecipe(Recipe):
    edge_dropout: float = Field(default=0.0, ge=0, lt=1, description="Share of edges dropped")


class OwnRecipe(LabelledRecipe, OwnDesign):
    pass


class PapersRecipe(LabelledRecipe, PapersDesign):
    rating_penalty: float = Field(
        default=0.0, ge=0, description="Weight of R-GCN's penalty on the gap between adjacent ratings"
    )


def recipe_from(fields: Mapping[str, Any]) -> Recipe:
    """The recipe of the architecture that the fields name. It takes no setting of another."""
    kind = find_architecture(fields["architecture"])
    own = next(one for one in (IgplPlusRecipe, PapersRecipe, OwnRecipe) if issubclass(one, kind.design))
    for name in fields:
        if name not in own.model_fields:
            raise IgplError(
                f"{name}: {kind.label} has no such setting. Choose from {', '.join(own.model_fields)}."
            )
    return own(**fields)


@public
def make_recipe(
    architecture: str | type = DEFAULT_MODEL,
    settings: Mapping[str, Any] | None = None,
    start: Design | None = None,
) -> Recipe:
    """An architecture's default recipe with some settings changed.

    Unless the settings give `epochs`, it stops within five minutes at any size of data, or within one
    where `start` is the design of a model that training will go on from.
    """
    kind = find_architecture(architecture)
    settings, fields = settings or {}, {"architecture": kind.name, **kind.recipe}
    if start:
        check_architecture(architecture, start, "starting model")
        fields |= start.model_dump() | {"learning_rate": fields["learning_rate"] / 4, "min_steps": 0}
        if "list_examples" in fields:
            fields["list_examples"] *= _MORE_EXAMPLES
    fields |= (
        {"min_steps": 0}
        if "epochs" in settings
        else {"minutes": TUNING_MINUTES if start else DEFAULT_MINUTES}
    )
    return recipe_from(fields | dict(settings))


def paper_recipe(architecture: str, dataset: str, settings: Mapping[str, Any] | None = None) -> Recipe:
    """The published recipe: ML-100K's for MovieLens sets, and otherwise that of the other benchmarks."""
    paper = find_architecture(architecture).paper
    if paper is None:
        published = " and ".join(sorted(name for name, kind in BUILT_IN.items() if kind.paper))
        raise IgplError(f"Only {published} have a paper's recipe. Choose one of them as the architecture.")
    return make_recipe(architecture, {**paper(dataset), **(settings or {})})


def check_architecture(wanted: str | type | None, given: Design, source: str) -> None:
    """A recipe or a starting model has an architecture already, and no other may be asked for."""
    name = find_architecture(wanted or given.architecture).name
    if name != given.architecture:
        raise IgplError(f"The {source} is {given.architecture}, not {name}. Leave the architecture out.")

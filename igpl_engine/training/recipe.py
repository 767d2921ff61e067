"""Everything that decides a training run. Nothing here imports torch."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from igpl_engine.arguments import public
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import DEFAULT_MODEL, Design
from igpl_engine.networks.registry import BUILT_IN, find_architecture

DEFAULT_MINUTES, TUNING_MINUTES = 5.0, 1.0
_MORE_EXAMPLES = 2  # in tuning, whose minute should be what limits them


class Recipe(Design):
    """A network's design and how to train it. Build one with `make_recipe`."""

    epochs: float = Field(gt=0, le=10_000, description="Passes over the training ratings")
    minutes: float | None = Field(
        default=None, gt=0, description="Time budget; the schedule shortens to fit it"
    )
    min_steps: int = Field(
        default=0, ge=0, description="Small data is passed over more often, to reach this many"
    )
    batch_size: int = Field(default=50, ge=1, le=100_000, description="Ratings in a step")
    ranking_rows: int = Field(
        default=0, ge=0, le=1000, description="Histories in a step that teach IGPL+ to rank"
    )
    list_examples: int = Field(
        default=0, ge=0, le=200_000, description="Histories that teach IGPL+'s mixer; fewer under 1 epoch"
    )
    learning_rate: float = Field(default=0.001, gt=0, le=1e6, description="Adam's largest step size")
    schedule: Literal["cosine", "constant"] = Field(
        default="cosine", description="How the learning rate moves"
    )
    slow_after: float | None = Field(
        default=None, gt=0, description="The epoch after which the rate is a tenth"
    )
    weight_decay: float = Field(default=0.0, ge=0, le=1, description="AdamW's weight decay")
    gradient_limit: float | None = Field(default=None, gt=0, description="Largest norm of a step's gradient")
    edge_dropout: float = Field(default=0.0, ge=0, lt=1, description="Share of edges dropped (not in IGPL+)")
    rating_penalty: float = Field(default=0.0, ge=0, description="Weight of the adjacent-rating penalty")
    averaged_epochs: tuple[int, ...] = Field(
        default=(), max_length=31, description="Epochs whose outputs are averaged"
    )
    validation: float = Field(
        default=0.05, ge=0, le=0.5, description="Share of ratings held out, at most 5,000"
    )
    seed: int = Field(
        default=0,
        ge=0,
        lt=2**31,
        description="Fixes the random draws",
    )

    @property
    def design(self) -> Design:
        return Design(**self.model_dump(include=set(Design.model_fields)))

    @property
    def ranks(self) -> bool:
        return "ranking_rows" in self.kind.settings and self.ranking_rows > 0

    @property
    def mixes(self) -> bool:
        return self.ranks and self.signals

    def as_read(self) -> dict[str, Any]:
        """The settings that this architecture reads, as JSON, without those that only others read."""
        optional = {name for architecture in BUILT_IN.values() for name in architecture.settings}
        return self.model_dump(mode="json", exclude=optional - self.kind.settings)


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
        fields |= start.model_dump() | {"learning_rate": fields["learning_rate"] / 4, "min_steps": 0}
        fields["list_examples"] = _MORE_EXAMPLES * fields.get("list_examples", 0)
    fields |= (
        {"min_steps": 0}
        if "epochs" in settings
        else {"minutes": TUNING_MINUTES if start else DEFAULT_MINUTES}
    )
    return Recipe(**fields | dict(settings))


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

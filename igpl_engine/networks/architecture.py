"""What a network's folder says about it. Nothing here imports torch."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field, field_validator

from igpl_engine.core.columns import GENRES
from igpl_engine.settings import Settings

MOST_HOPS = 8


class Design(Settings):
    """The choices that shape any network. Each architecture adds its own, and takes no others."""

    architecture: str
    cap: int | None = Field(default=100, ge=1, le=10**9, description="Most users, and items, that a hop adds")
    features: tuple[str, ...] = Field(
        default=(), max_length=10, description="Columns of the items that become node features"
    )
    genres: bool = Field(default=False, description="Add the column genres to the features")

    @field_validator("features", mode="before")
    @classmethod
    def _one_or_many(cls, columns: object) -> object:
        return (columns,) if isinstance(columns, str) else columns

    @property
    @abstractmethod
    def kind(self) -> "Architecture":
        """The architecture of that name."""

    @property
    def feature_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((GENRES,) * self.genres + self.features))


class LabelledDesign(Design):
    """For the papers' subgraphs: nodes labelled by hop, and a relation for each rating."""

    hops: int = Field(default=1, ge=1, le=MOST_HOPS, description="How far a subgraph reaches")


@dataclass(frozen=True)
class Architecture:
    name: str
    label: str
    design: type[Design]
    network: str  # "module:Class" of its Network, imported on first use as torch takes seconds
    recipe: Mapping[str, Any]  # where its default recipe differs from Recipe's own defaults
    needs_ratings: bool = True  # it then reads a table's rated rows only
    holds_out_by_seed: bool = False  # and not by a hash of the ids, so that its stored results repeat
    paper: Callable[[str], Mapping[str, Any]] | None = None  # the published recipe, by data set's name

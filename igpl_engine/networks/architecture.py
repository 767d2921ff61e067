"""What a network's folder says about it. Nothing here imports torch."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from igpl_engine.settings import Settings

MOST_HOPS = 8


@dataclass(frozen=True)
class Architecture:
    name: str
    label: str
    network: str  # "module:Class" of its Network, imported on first use as torch takes seconds
    recipe: Mapping[str, Any]  # where its default recipe differs from Recipe's own defaults
    settings: frozenset[str]  # those that it reads, of the settings that not every network reads
    most_hops: int = MOST_HOPS
    needs_ratings: bool = True  # it then reads a table's rated rows only
    holds_out_by_seed: bool = False  # and not by a hash of the ids, so that its stored results repeat
    paper: Callable[[str], Mapping[str, Any]] | None = None  # the published recipe, by data set's name


class CommonDesign(Settings):
    """The choices that every network has. A network's folder adds its own, and `Design` joins them all."""

    architecture: str
    cap: int | None = Field(default=100, ge=1, le=10**9, description="Most users, and items, that a hop adds")
    genres: bool = Field(default=False, description="Give items their genres as node features")
    hops: int = Field(default=1, ge=1, le=MOST_HOPS, description="How far a subgraph reaches")

    @property
    @abstractmethod
    def kind(self) -> Architecture:
        """The architecture of that name."""

"""What a checkpoint says about itself. Nothing here imports torch."""

import math
from typing import Any, Self

from pydantic import Field, SerializeAsAny, field_validator

from igpl_engine.core.dataset import Dataset
from igpl_engine.networks.architecture import Design
from igpl_engine.networks.igpl_plus import IGPL_PLUS
from igpl_engine.networks.registry import BUILT_IN, find_architecture
from igpl_engine.networks.shape import Shape
from igpl_engine.settings import Settings

ARCHITECTURES = {name: architecture.label for name, architecture in BUILT_IN.items()}
DEFAULT_MODEL = IGPL_PLUS.name
FORMAT_VERSION = 3
_FEW_CORES = 0.75  # on a machine of its own, a run keeps at least one busy


class TrainingData(Settings):
    name: str
    ratings: int
    users: int
    items: int
    fingerprint: str

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        sizes = {"ratings": len(dataset.arrays), "users": len(dataset.user_ids), "items": len(dataset.items)}
        return cls(name=dataset.name, fingerprint=dataset.fingerprint, **sizes)


class Card(Settings):
    """A checkpoint's account of itself."""

    format_version: int = FORMAT_VERSION
    product_version: str
    design: SerializeAsAny[Design]
    shape: Shape
    ranks: bool  # whether it learned "will watch and like"; otherwise lists go by predicted rating
    mixes: bool = False  # whether it has a mixer, which then orders its lists
    signals: tuple[str, ...] = ()  # the columns that the mixer reads, each as "family.column"
    members: int = Field(default=1, ge=1, le=32)  # networks whose outputs are averaged
    weights_hash: str
    recipe: dict[str, Any]
    started_from: str | None = None
    data: TrainingData
    validation: dict[str, float]  # empty where nothing was held out
    steps: int
    seconds: float
    cores: float | None = None  # that the run kept busy, on average

    @field_validator("design", mode="before")
    @classmethod
    def _of_its_architecture(cls, design: Any) -> Any:
        return (
            find_architecture(design["architecture"]).design(**design) if isinstance(design, dict) else design
        )

    @property
    def caution(self) -> str:
        """What to tell the user if other programs took the time that the run was given, or else nothing."""
        budget = 60 * (self.recipe.get("minutes") or math.inf)
        if self.cores is None or self.cores >= _FEW_CORES or self.seconds < budget / 2:
            return ""
        return (
            f"The machine was busy: training got only {self.cores:.0%} of one core, so it learned less than "
            "it could in its time. Train again when the machine is idle, or allow more time."
        )

    @property
    def is_unchanged(self) -> bool:
        """Whether training did no better on held-out events, and so kept the weights that it began with."""
        return self.started_from == self.weights_hash

"""What a network takes from its data. Nothing here imports torch."""

from typing import Self

from pydantic import Field, model_validator

from igpl_engine.settings import Settings

MOST_LEVELS = 101


class NodeFeature(Settings):
    """A flag on an item's node: its `column` holds the text `value`, or a number from `low` to `high`."""

    column: str
    value: str | None = None
    low: float | None = None  # None leaves that end open
    high: float | None = None


class Shape(Settings):
    """What a network takes from the data that it was first trained on."""

    low: float = 1.0  # IGPL and IGMC predict on this scale, with a relation for each of `levels`
    high: float = 5.0
    levels: tuple[float, ...] = Field(default=(1.0, 2.0, 3.0, 4.0, 5.0), min_length=1, max_length=MOST_LEVELS)
    sorted_nodes: int = Field(default=10, ge=10, le=5000)  # SortPooling's k
    features: tuple[NodeFeature, ...] = Field(default=(), max_length=1000)

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if self.low >= self.high:
            raise ValueError("the scale's low must be below its high")
        return self

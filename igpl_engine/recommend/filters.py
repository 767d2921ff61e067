"""How a person or a shop steers a list. Nothing here imports torch."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from igpl_engine.errors import IgplError
from igpl_engine.settings import Settings

_CONDITION = 'Give a value, a list of values, or a dict with "min", "max", "any" or "not"'


class Filters(Settings):
    """Every filter applies before the list is cut to its length."""

    only: tuple[str, ...] | None = Field(default=None, description="Keep only the items with these ids")
    without: tuple[str, ...] = Field(default=(), description="Drop the items with these ids")
    where: dict[str, Any] = Field(
        default_factory=dict,
        description='Conditions on columns of the items: {"brand": ["Acme", "Zed"], "price": {"max": 20}}',
    )
    at_most: dict[str, Annotated[int, Field(ge=1, lt=2**31)]] = Field(
        default_factory=dict, description='The most places for any one value of a column: {"brand": 2}'
    )
    boost: dict[str, dict[str, Annotated[float, Field(gt=0)]]] = Field(
        default_factory=dict, description='Factors for the odds of some items: {"brand": {"Acme": 1.5}}'
    )
    genres: tuple[str, ...] = Field(default=(), description="Keep items with any of these genres")
    without_genres: tuple[str, ...] = Field(default=(), description="Drop items with any of these genres")
    from_year: int | None = Field(default=None, ge=-9999, le=9999, description="The first year to keep")
    to_year: int | None = Field(default=None, ge=-9999, le=9999, description="The last year to keep")
    new_releases: bool = Field(default=False, description="Keep items of the catalogue's last two years")
    min_runtime: int | None = Field(default=None, ge=0, le=10**6, description="In minutes")
    max_runtime: int | None = Field(default=None, ge=1, le=10**6, description="In minutes")
    min_ratings: int | None = Field(
        default=None,
        ge=1,
        lt=2**31,
        description="The fewest users that an item needs. None lets the model decide",
    )
    discovery: float = Field(default=0.0, ge=0, le=1, description="From well known (0) to hidden gems (1)")
    watchlist: Literal["include", "only", "exclude"] = Field(
        default="include", description='Whether to "include" or "exclude" the watchlist, or list "only" that'
    )
    again: bool | Literal["only"] | None = Field(
        default=None, description='Offer the items of the history too, or "only" those'
    )
    whole_series: bool = Field(default=False, description="Give each film of a series a place of its own")
    recency: float | None = Field(
        default=None, ge=0, le=1, description="From all-time (0) to recent taste (1)"
    )
    order_by: Literal["liking", "rating", "score"] | None = Field(
        default=None,
        description='What orders the items of `only` or of a watchlist: "liking", "rating" or "score"',
    )

    def __hash__(self) -> int:
        return hash((self.only, self.without, self.genres, frozenset(self.where), self.discovery))

    @property
    def narrows(self) -> bool:
        """Whether any setting rules items out."""
        harmless = {"boost", "whole_series", "recency", "order_by", *(["again"] * (self.again != "only"))}
        return bool(self.model_dump(exclude=harmless, exclude_defaults=True))

    @property
    def names_items(self) -> bool:
        """Whether the items were chosen by name, and are only to be put in order."""
        return self.only is not None or self.watchlist == "only"

    def ranking(self, items: Iterable[str], has_ratings: bool) -> Self:
        """These filters for a list that someone has chosen, all of which is to be put in order."""
        order = self.order_by or ("liking" if has_ratings else "score")
        again = "only" if self.again == "only" else True
        return self.model_copy(
            update={"only": tuple(items), "again": again, "discovery": 0, "order_by": order}
        )

    @field_validator("again", mode="before")
    @classmethod
    def _yes_no_or_only(cls, again: object) -> object:
        if isinstance(again, str) and again != "only":
            raise ValueError('Give True, False or "only"')
        return again

    @field_validator("where")
    @classmethod
    def _plain_conditions(cls, where: dict[str, Any]) -> dict[str, Any]:
        return {column: _condition(given) for column, given in where.items()}

    @field_validator("boost", mode="before")
    @classmethod
    def _values_as_text(cls, boost: Any) -> Any:
        if not isinstance(boost, Mapping) or not all(isinstance(one, Mapping) for one in boost.values()):
            raise ValueError('Give a factor for each value of a column, as in {"brand": {"Acme": 1.5}}')
        return {
            column: {str(_value(value)): factor for value, factor in factors.items()}
            for column, factors in boost.items()
        }

    @field_validator("genres", "without_genres", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @field_validator("only", "without", mode="before")
    @classmethod
    def _ids_as_text(cls, value: object) -> object:
        if isinstance(value, str):
            return (value,)
        if isinstance(value, pd.DataFrame | bytes) or not isinstance(value, Iterable):
            return value
        if set(map(type, ids := tuple(value))) <= {str}:
            return ids
        return tuple(str(one) if isinstance(one, int | float | np.number) else one for one in ids)

    @model_validator(mode="after")
    def _ranges_in_order(self) -> Self:
        if self.from_year is not None and self.to_year is not None and self.from_year > self.to_year:
            raise ValueError(f"The first year, {self.from_year}, is after the last, {self.to_year}")
        if self.min_runtime and self.max_runtime and self.min_runtime > self.max_runtime:
            raise ValueError(f"The shortest running time, {self.min_runtime}, is over the longest")
        return self


NO_FILTERS = Filters()


def checked_filters(filters: object) -> Filters:
    if not isinstance(filters, Filters | None):
        raise IgplError(
            'Give the filters as a Filters, such as Filters(genres="Horror") or Filters(**a_dict).', "filters"
        )
    return filters or NO_FILTERS


def _condition(given: object) -> list[Any] | dict[str, Any]:
    if not isinstance(given, Mapping):
        return _values(given)
    if given.keys() - {"min", "max", "any", "not"}:
        raise ValueError(_CONDITION)
    bounds = {name: _value(given[name]) for name in ("min", "max") if given.get(name) is not None}
    if any(isinstance(bound, str) for bound in bounds.values()):
        raise ValueError('"min" and "max" are numbers')
    if len(bounds) == 2 and bounds["min"] > bounds["max"]:
        raise ValueError(f"The minimum, {bounds['min']}, is over the maximum, {bounds['max']}")
    return bounds | {name: _values(given[name]) for name in ("any", "not") if name in given}


def _values(given: object) -> list[Any]:
    if isinstance(given, str | bytes | Mapping | pd.DataFrame) or not isinstance(given, Iterable):
        return [_value(given)]
    return list(map(_value, given))


def _value(given: object) -> Any:
    value = given.item() if isinstance(given, np.generic) else given
    if isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e300):
        return int(value) if isinstance(value, float) and value.is_integer() else value
    raise ValueError(_CONDITION)

"""How a person steers their list. Nothing here imports torch."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from igpl_engine.core.columns import GENRES, RUNTIME, YEAR
from igpl_engine.core.items import numbers_of
from igpl_engine.errors import IgplError
from igpl_engine.settings import Settings

_NEW_YEARS = 2
_FULL_YEAR = 0.25  # of the items of the fullest among the five years before it


class Filters(Settings):
    """Every filter applies before the list is cut to its length."""

    only: tuple[str, ...] | None = Field(default=None, description="Keep only the items with these ids")
    without: tuple[str, ...] = Field(default=(), description="Drop the items with these ids")
    genres: tuple[str, ...] = Field(default=(), description="Keep items with any of these genres")
    without_genres: tuple[str, ...] = Field(default=(), description="Drop items with any of these genres")
    from_year: int | None = Field(default=None, ge=-9999, le=9999)
    to_year: int | None = Field(default=None, ge=-9999, le=9999)
    new_releases: bool = Field(default=False, description="Keep items of the catalogue's last two years")
    min_runtime: int | None = Field(default=None, ge=0, le=10**6, description="In minutes")
    max_runtime: int | None = Field(default=None, ge=1, le=10**6, description="In minutes")
    min_ratings: int | None = Field(default=None, ge=1, lt=2**31, description="None lets the model decide")
    discovery: float = Field(default=0.0, ge=0, le=1, description="From well known (0) to hidden gems (1)")
    watchlist: Literal["include", "only", "exclude"] = "include"
    again: bool = Field(default=False, description="Offer items that the person has met already, too")
    whole_series: bool = Field(default=False, description="Give each film of a series a place of its own")
    recency: float | None = Field(
        default=None, ge=0, le=1, description="From all-time (0) to recent taste (1)"
    )

    @property
    def narrows(self) -> bool:
        """Whether any setting rules items out."""
        return self.model_copy(update={"again": False, "whole_series": False, "recency": None}) != NO_FILTERS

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


class Catalogue:
    """A data set's genres, years and running times, ready to be filtered on every click."""

    def __init__(self, items: pd.DataFrame) -> None:
        self._combination, combinations = pd.factorize(items[GENRES])
        self._genre_sets = [set(text.casefold().split("|")) for text in combinations]
        self.genres = sorted({genre for text in combinations for genre in text.split("|") if genre})
        self.years, self.runtimes = numbers_of(items, YEAR), numbers_of(items, RUNTIME)

    @cached_property
    def first_new_year(self) -> int | None:
        """New releases begin here. A year that has hardly begun, or a mistyped one, is not counted."""
        years, counts = np.unique(self.years[~np.isnan(self.years)], return_counts=True)
        for last in reversed(range(len(years))):
            if counts[last] >= _FULL_YEAR * counts[max(last - 5, 0) : last].max(initial=0):
                return int(years[last]) - _NEW_YEARS + 1
        return None

    def passing(self, filters: Filters) -> np.ndarray:
        """A mask of the items whose genres, year and running time pass. An unknown value does not."""
        mask = np.ones(len(self.years), bool)
        if filters.genres:
            mask &= self._having(filters.genres)
        if filters.without_genres:
            mask &= ~self._having(filters.without_genres)
        new_from = (self.first_new_year or 0) if filters.new_releases else None
        for noun, values, low, high in (
            ("year", self.years, filters.from_year, filters.to_year),
            ("year", self.years, new_from, None),
            ("running time", self.runtimes, filters.min_runtime, filters.max_runtime),
        ):
            if (low is not None or high is not None) and np.isnan(values).all():
                raise IgplError(f"This data set's items have no {noun}s. Leave the {noun} filter out.")
            if low is not None:
                mask &= values >= low
            if high is not None:
                mask &= values <= high
        return mask

    def _having(self, genres: tuple[str, ...]) -> np.ndarray:
        known = {genre.casefold() for genre in self.genres}
        for genre in genres:
            if genre.casefold() not in known:
                advice = f"Choose from {', '.join(self.genres[:50])}." if known else "Its items have none."
                raise IgplError(f"This data set has no genre {genre!r}. {advice}")
        wanted = {genre.casefold() for genre in genres}
        return np.array([bool(wanted & own) for own in self._genre_sets])[self._combination]

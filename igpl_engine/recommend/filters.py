"""How a person steers their list. Nothing here imports torch."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator, model_validator

from igpl_engine.core.columns import GENRES, YEAR
from igpl_engine.errors import IgplError
from igpl_engine.settings import Settings


class Filters(Settings):
    """Every filter applies before the list is cut to its length."""

    genres: tuple[str, ...] = Field(default=(), description="Keep items with any of these genres")
    without_genres: tuple[str, ...] = Field(default=(), description="Drop items with any of these genres")
    from_year: int | None = Field(default=None, ge=-9999, le=9999)
    to_year: int | None = Field(default=None, ge=-9999, le=9999)
    min_ratings: int | None = Field(default=None, ge=1, description="None lets the model's kind decide")
    discovery: float = Field(default=0.0, ge=0, le=1, description="From well known (0) to hidden gems (1)")
    watchlist: Literal["include", "only", "exclude"] = "include"
    again: bool = Field(default=False, description="Offer items that the person has met already, too")
    recency: float | None = Field(
        default=None, ge=0, le=1, description="From all-time (0) to recent taste (1)"
    )

    @field_validator("genres", "without_genres", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _years_in_order(self) -> Self:
        if self.from_year is not None and self.to_year is not None and self.from_year > self.to_year:
            raise ValueError(f"The first year, {self.from_year}, is after the last, {self.to_year}")
        return self


class Catalogue:
    """A data set's genres and years, ready to be filtered on every click."""

    def __init__(self, items: pd.DataFrame) -> None:
        self._combination, combinations = pd.factorize(items[GENRES])
        self._genre_sets = [set(text.casefold().split("|")) for text in combinations]
        self.genres = sorted({genre for text in combinations for genre in text.split("|") if genre})
        self._years = items[YEAR].to_numpy(np.float64, na_value=np.nan)

    def passing(self, filters: Filters) -> np.ndarray:
        """A mask of the items whose genres and year pass."""
        mask = np.ones(len(self._years), bool)
        if filters.genres:
            mask &= self._having(filters.genres)
        if filters.without_genres:
            mask &= ~self._having(filters.without_genres)
        if (filters.from_year is not None or filters.to_year is not None) and np.isnan(self._years).all():
            raise IgplError("This data set's items have no years. Leave the year filter out.")
        if filters.from_year is not None:
            mask &= self._years >= filters.from_year
        if filters.to_year is not None:
            mask &= self._years <= filters.to_year
        return mask

    def _having(self, genres: tuple[str, ...]) -> np.ndarray:
        known = {genre.casefold() for genre in self.genres}
        for genre in genres:
            if genre.casefold() not in known:
                advice = f"Choose from {', '.join(self.genres[:50])}." if known else "Its items have none."
                raise IgplError(f"This data set has no genre {genre!r}. {advice}")
        wanted = {genre.casefold() for genre in genres}
        return np.array([bool(wanted & own) for own in self._genre_sets])[self._combination]

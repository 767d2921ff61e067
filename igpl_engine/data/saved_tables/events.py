"""Single events and items, as a program hands them to a saved table."""

import unicodedata
from datetime import UTC, date, datetime
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_serializer

from igpl_engine.core.columns import (
    ITEM,
    POPULARITY,
    RATING,
    RESERVED,
    RUNTIME,
    TIMESTAMP,
    USER,
    WEIGHT,
    YEAR,
)
from igpl_engine.core.dataset import Dataset, RatingArrays
from igpl_engine.core.merging import with_events, with_items
from igpl_engine.data.saved_tables.journal import Batch

_NUMBERS = {YEAR: "Int64", RUNTIME: "Int64", POPULARITY: "Int64"}
_LONGEST_TEXT, _MOST_ATTRIBUTES = 1000, 20


def _whole_number_as_text(value: object) -> object:
    return str(value) if isinstance(value, int | np.integer) and not isinstance(value, bool) else value


def _a_number(value: object) -> object:
    """True would count as 1, which is the worst rating on most scales."""
    if isinstance(value, bool | str):
        raise ValueError("must be a number")
    return value


def _not_digits(value: object) -> object:
    """pydantic would take "20240102" for seconds since 1970."""
    if isinstance(value, str) and value.lstrip("+-").replace(".", "", 1).isdecimal():
        raise ValueError("must be a date such as 2024-01-02, or seconds since 1970 with no quotes")
    return value


def _tidy(text: str) -> str:
    """As a table's reader would have it, so that an id is the same whichever way it comes."""
    text = unicodedata.normalize("NFC", text.strip())
    if not 0 < len(text.encode()) <= _LONGEST_TEXT or "\n" in text or "\r" in text:
        raise ValueError(f"must be one line of 1 to {_LONGEST_TEXT:,} bytes")
    return text


def _not_reserved(name: str) -> str:
    if name.casefold() in RESERVED:
        raise ValueError("is the name of a field, and cannot name an attribute")
    return name


Text = Annotated[
    str, BeforeValidator(_whole_number_as_text, json_schema_input_type=str | int), AfterValidator(_tidy)
]
Texts = Text | Annotated[list[Text], Field(max_length=100)]
Moment = Annotated[datetime, BeforeValidator(_not_digits, json_schema_input_type=datetime | date | float)]
Count = Annotated[int, Field(ge=0, lt=2**53), BeforeValidator(_a_number)]


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Happening(_Row):
    """Someone rated an item, or only met it. With no timestamp, it happened when it arrived."""

    item: Text
    rating: Annotated[float, BeforeValidator(_a_number)] | None = None
    timestamp: Moment | None = None  # or seconds since 1970; UTC unless it names a zone
    weight: Annotated[float, Field(ge=1e-6, le=1e12), BeforeValidator(_a_number)] | None = None

    @property
    def seconds(self) -> int | None:
        moment = self.timestamp
        return None if moment is None else int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())

    @property
    def is_only_an_id(self) -> bool:
        return all(getattr(self, name) is None for name in self.model_fields_set - {ITEM, USER})

    @field_serializer(TIMESTAMP)
    def _as_seconds(self, _: datetime | None) -> int | None:
        return self.seconds


class Event(Happening):
    """A user rated an item, or only met it. With no timestamp, it happened when it arrived."""

    user: Text


class Item(_Row):
    """A new item, or new details of a known one. What is left out stays as it is."""

    item: Text
    title: Text | None = None
    year: Annotated[int, Field(ge=0, le=9999), BeforeValidator(_a_number)] | None = None
    genres: Texts | None = None
    runtime: Count | None = None
    popularity: Count | None = None
    attributes: Annotated[
        dict[Annotated[Text, AfterValidator(_not_reserved)], Texts], Field(max_length=_MOST_ATTRIBUTES)
    ] = {}


def batch_content(events: list[Event], items: list[Item]) -> dict[str, Any]:
    """What the journal keeps, and `with_batches` reads."""

    def flat(item: Item) -> dict[str, Any]:
        cells = item.model_dump(exclude_none=True, exclude={"attributes"}) | item.attributes
        return {name: "|".join(cell) if isinstance(cell, list) else cell for name, cell in cells.items()}

    return {
        "events": [event.model_dump(exclude_none=True) for event in events],
        "items": list(map(flat, items)),
    }


def with_batches(dataset: Dataset, batches: list[Batch]) -> Dataset:
    """The same as if each batch had been added on its own, in order."""
    if items := [item for batch in batches for item in batch.content["items"]]:
        frame = pd.DataFrame(items)
        frame = frame.astype({name: _NUMBERS.get(name, "str") for name in frame})
        dataset = with_items(dataset, frame.groupby(ITEM, sort=False, as_index=False).last(), overwrite=True)
    if events := [{TIMESTAMP: batch.at} | event for batch in batches for event in batch.content["events"]]:
        dataset = with_events(dataset, _as_dataset(pd.DataFrame(events), dataset)).dataset
    return dataset


def _as_dataset(events: pd.DataFrame, like: Dataset) -> Dataset:
    (users, user_ids), (items, item_ids) = (pd.factorize(events[role]) for role in (USER, ITEM))
    arrays = RatingArrays(
        users,
        items,
        events[RATING].to_numpy(float) if RATING in events else np.full(len(events), np.nan),
        events[TIMESTAMP].to_numpy(np.int64) if like.has_dates else None,
        events[WEIGHT].fillna(1).to_numpy(np.float32) if WEIGHT in events else None,
    )
    return Dataset(like.name, user_ids, pd.DataFrame({ITEM: item_ids}), arrays, like.scale)

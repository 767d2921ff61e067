"""Single events and items, as a program hands them to a saved table."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_serializer,
)

from igpl_engine.core.columns import (
    BASKET,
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
from igpl_engine.core.dataset import NO_TIME, Dataset, RatingArrays
from igpl_engine.core.merging import with_events, with_items, without_items
from igpl_engine.data.saved_tables.journal import Batch
from igpl_engine.reading.headings import EVENT
from igpl_engine.reading.ids import basket_hashes
from igpl_engine.reading.tables.event_kinds import weight_of_kind

HIDDEN, DELETED = "hidden", "deleted"  # keys in a batch's content
_WHOLE_NUMBERS = (YEAR, RUNTIME, POPULARITY)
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


def _not_zero(weight: float) -> float:
    if abs(weight) < 1e-6:
        raise ValueError("must be above 0, or below 0 for a return")
    return weight


def _not_reserved(name: str) -> str:
    if name.casefold() in RESERVED:
        raise ValueError("is the name of a field, and cannot name an attribute")
    return name


Text = Annotated[
    str, BeforeValidator(_whole_number_as_text, json_schema_input_type=str | int), AfterValidator(_tidy)
]
Texts = Text | Annotated[list[Text], Field(max_length=100)]
Moment = Annotated[datetime, BeforeValidator(_not_digits, json_schema_input_type=datetime | date | float)]
Number = Annotated[float, Field(ge=-1e15, le=1e15), BeforeValidator(_a_number)]
Count = Annotated[int, Field(ge=0, lt=2**53), BeforeValidator(_a_number)]


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Interaction(_Row):
    """Someone rated, viewed, bought or returned an item. With no timestamp, it happened when it arrived."""

    item: Text
    rating: Annotated[float, BeforeValidator(_a_number)] | None = None
    timestamp: Moment | None = None  # or seconds since 1970; UTC unless it names a zone
    weight: Annotated[Number, AfterValidator(_not_zero)] | None = Field(
        None, description="A quantity. One below 0 is a return, and takes earlier events back."
    )
    event: Text | None = Field(
        None, validation_alias=AliasChoices(EVENT, "kind"), description="Such as view, purchase or refund"
    )
    basket: Text | None = Field(None, description="The order's id")

    @property
    def seconds(self) -> int | None:
        moment = self.timestamp
        return None if moment is None else int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())

    @property
    def is_only_an_id(self) -> bool:
        return all(getattr(self, name) is None for name in self.model_fields_set - {ITEM, USER})

    def net_weight(self, reading: Mapping[str, Any], has_ratings: bool) -> float | None:
        """The quantity times the kind's weight, as in a file. With 0, the event does not count."""
        if self.event is None and self.weight is None:
            return None
        kind = 1.0 if self.event is None else weight_of_kind(self.event, reading, has_ratings)
        amount = self.weight or 1.0
        weight = -abs(kind * amount) if min(kind, amount) < 0 else kind * amount
        return 1.0 if weight <= 0 and self.rating is not None else weight

    @field_serializer(TIMESTAMP)
    def _as_seconds(self, _: datetime | None) -> int | None:
        return self.seconds


class Event(Interaction):
    """A user rated, viewed, bought or returned an item. With no timestamp, it happened when it arrived."""

    user: Text


class Item(_Row):
    """A new item, or new details of a known one. What is left out stays as it is."""

    item: Text
    title: Text | None = None
    year: Annotated[int, Field(ge=0, le=9999), BeforeValidator(_a_number)] | None = None
    genres: Texts | None = None
    runtime: Count | None = None
    popularity: Count | None = None
    average_rating: Number | None = None
    attributes: Annotated[
        dict[Annotated[Text, AfterValidator(_not_reserved)], Number | Texts],
        Field(max_length=_MOST_ATTRIBUTES),
    ] = {}
    hidden: bool | None = Field(None, description="True keeps it out of every list, and false shows it again")

    @property
    def cells(self) -> dict[str, Any]:
        """Its row in a table of items, or nothing if it is only to be hidden or shown."""
        cells = self.model_dump(exclude_none=True, exclude={"attributes", HIDDEN}) | self.attributes
        if len(cells) == 1 and self.hidden is not None:
            return {}
        return {name: "|".join(cell) if isinstance(cell, list) else cell for name, cell in cells.items()}


def event_rows(
    events: Sequence[Interaction], reading: Mapping[str, Any], has_ratings: bool
) -> list[dict[str, Any]]:
    """The events that count in a table, as plain rows whose weights include their kinds."""
    rows = []
    for event in events:
        row = event.model_dump(exclude_none=True, exclude={EVENT})
        if (weight := event.net_weight(reading, has_ratings)) != 0:
            rows.append(row if weight is None else row | {WEIGHT: weight})
    return rows


def arrays_of(rows: list[dict[str, Any]], users: np.ndarray, items: np.ndarray) -> RatingArrays:
    def column(name: str, filler: float | None) -> list[Any] | None:
        return [row.get(name, filler) for row in rows] if any(name in row for row in rows) else None

    weights, baskets = column(WEIGHT, 1), column(BASKET, None)
    return RatingArrays(
        users,
        items,
        np.array([row.get(RATING, np.nan) for row in rows], float),
        np.array([row.get(TIMESTAMP, NO_TIME) for row in rows], np.int64),
        None if weights is None else np.array(weights, np.float32),
        None if baskets is None else basket_hashes(baskets),
    )


def batch_content(events: list[dict[str, Any]], items: list[Item], deleted: list[str]) -> dict[str, Any]:
    """What the journal keeps, and `with_batches` reads."""
    hidden = {item.item: item.hidden for item in items if item.hidden is not None}
    content = {"events": events, "items": [cells for item in items if (cells := item.cells)]}
    return content | {name: part for name, part in ((HIDDEN, hidden), (DELETED, deleted)) if part}


def with_batches(dataset: Dataset, batches: list[Batch]) -> Dataset:
    """The same as if each batch had been added on its own, in order: its deletions, items and then events."""
    if not batches:
        return dataset
    deleted_by = {item: at for at, batch in enumerate(batches) for item in batch.content.get(DELETED, ())}
    gone, hidden = set(dataset.deleted_items).union(deleted_by), set(dataset.hidden).difference(deleted_by)
    items, events, arrived = [], [], list[int]()
    for at, batch in enumerate(batches):
        for item in batch.content["items"]:
            if at >= deleted_by.get(item[ITEM], 0):
                items.append(item)
                gone.discard(item[ITEM])
        for name, is_hidden in batch.content.get(HIDDEN, {}).items():
            if at >= deleted_by.get(name, 0):
                (hidden.add if is_hidden else hidden.discard)(name)
        events += [event for event in batch.content["events"] if event[ITEM] not in gone]
        arrived += [batch.at] * (len(events) - len(arrived))
    if deleted_by:
        dataset = without_items(dataset, deleted_by)
    if items:
        dataset = with_items(dataset, _as_table(items), overwrite=True)
    if events:
        new = _as_dataset(events, dataset)
        dataset = with_events(dataset, new, posted=one_after_another(np.array(arrived))).dataset
    return dataset if hidden == dataset.hidden else replace(dataset, hidden=frozenset(hidden))


def one_after_another(seconds: np.ndarray) -> np.ndarray:
    """Times of arrival that stay in their second, and of which no two are equal."""
    return seconds + np.linspace(0, 0.9, len(seconds))


def _as_table(items: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(items, dtype=object)
    for name, cells in frame.items():
        if any(isinstance(cell, str) for cell in cells):
            texts = cells.dropna().map(lambda cell: cell if isinstance(cell, str) else f"{cell:.15g}")
            frame[name] = texts.astype("str")
        else:
            frame[name] = cells.astype("Int64" if name in _WHOLE_NUMBERS else "Float64")
    return frame.groupby(ITEM, sort=False, as_index=False).last()


def _as_dataset(rows: list[dict[str, Any]], like: Dataset) -> Dataset:
    (users, user_ids), (items, item_ids) = (
        pd.factorize(pd.Index([row[role] for row in rows])) for role in (USER, ITEM)
    )
    arrays = arrays_of(rows, users, items)
    arrays = arrays if like.has_dates else replace(arrays, timestamps=None)
    return Dataset(like.name, user_ids, pd.DataFrame({ITEM: item_ids}), arrays, like.scale)

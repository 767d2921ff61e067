"""What requests and answers hold, and their limits."""

from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model

from igpl_engine.data.saved_tables.events import Event, Interaction, Item, Text
from igpl_engine.recommend.filters import Filters

MOST_BYTES = 4_000_000
MOST_ROWS = 10_000  # of a history, and of a batch of events or items
MOST_IDS = 100_000  # in `only` or `without`
MOST_LISTED, MOST_WITH_REASONS = 10_000, 50
MOST_AUDIENCE = 1000
_MOST_NAMED = 100  # genres or columns

Row = TypeVar("Row")


def _as_event(value: object) -> object:
    return {"item": value} if isinstance(value, str | int) else value


# Long lists of ids are checked without a call into Python for each.
Ids = Annotated[list[Annotated[str, Field(max_length=1000)] | int], Field(max_length=MOST_IDS)]
Past = Annotated[Interaction, BeforeValidator(_as_event, json_schema_input_type=Text | Interaction)]
Length = Annotated[int, Field(ge=1, le=MOST_LISTED, description="The length of the list")]
Offset = Annotated[int, Field(ge=0, le=MOST_LISTED, description="How many to skip, for paging")]
Events = Annotated[list[Event], Field(max_length=MOST_ROWS)]
Items = Annotated[list[Item], Field(max_length=MOST_ROWS)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


def _filter_field(name: str) -> tuple[Any, Any]:
    field = Filters.model_fields[name]
    if name in ("only", "without"):
        return Ids | None, Field(None, description=field.description)
    if field.annotation == tuple[str, ...]:
        return list[Text] | None, Field(None, description=field.description, max_length=_MOST_NAMED)
    if name in ("where", "at_most", "boost"):
        return Annotated[field.annotation, Field(max_length=_MOST_NAMED)], field
    return field.annotation, field


# A watchlist belongs to a profile, which a service has none of.
FILTERS = [name for name in Filters.model_fields if name != "watchlist"]
if TYPE_CHECKING:

    class Filtered(_Body): ...

else:
    Filtered = create_model("Filtered", __base__=_Body, **{name: _filter_field(name) for name in FILTERS})


class Someone(_Body):
    user: Text | None = Field(None, description="A user's id. One that the table lacks is a stranger.")
    history: list[Past] = Field(
        [],
        max_length=MOST_ROWS,
        description="Ids or events, oldest first. They count for this request alone.",
    )


class _Page(_Body):
    n: Length = 10
    offset: Offset = 0


class ListRequest(Filtered, Someone, _Page):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "7", "n": 10}]})

    reasons: bool = Field(False, description=f"Add because and despite, for up to {MOST_WITH_REASONS} items")


class RankRequest(Filtered, Someone):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "7", "items": ["1", "2"]}]})

    items: list[Text] = Field(max_length=MOST_LISTED)


class BasketRequest(Filtered, _Page):
    model_config = ConfigDict(json_schema_extra={"examples": [{"items": ["1", "2"], "n": 10}]})

    items: list[Text] = Field(max_length=MOST_LISTED)


class SimilarRequest(Filtered, _Page):
    model_config = ConfigDict(json_schema_extra={"examples": [{"item": "1", "n": 10}]})

    item: Text


class AudienceRequest(_Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"item": "1", "n": 10}]})

    item: Text
    n: Annotated[Length, Field(le=MOST_AUDIENCE)] = 10
    offset: Annotated[Offset, Field(le=MOST_AUDIENCE)] = 0
    again: bool = Field(False, description="Include those who have the item already")


class PredictionRequest(Someone):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "7", "items": ["1", "2"]}]})

    items: list[Text] = Field(max_length=MOST_LISTED)


class ReasonsRequest(Someone):
    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "7", "item": "2"}]})

    item: Text


class Named(BaseModel):
    item: str
    title: str


class Scored(Named):
    score: float | None
    predicted_rating: float | None = Field(
        None, description="Absent if the table has no ratings, and null for an item that nobody has rated"
    )


class Ranked(Named):
    rank: int
    score: float | None


class Cause(Named):
    rating: float | None


class Listed(Scored):
    rank: int
    because: str | None = None
    despite: str | None = None
    because_items: list[Cause] | None = Field(None, description="The items that `because` names")
    despite_items: list[Cause] | None = None
    rests_on: str | None = Field(None, description="With reasons: what it shares with the person's items")


class Likely(BaseModel):
    rank: int
    user: str
    score: float | None


class Audience(BaseModel):
    users: list[Likely]


class Reason(Cause):
    effect: float | None = Field(description="How far the item's score drops without this event")


class Answer(BaseModel, Generic[Row]):
    items: list[Row]
    unknown: list[str] = Field(description="Ids that were skipped, because the graph does not have them")


class Stored(BaseModel):
    table: str = Field(description="The saved table that holds the batch")
    batch: int = Field(description="The graph holds the batch once /health shows this number or a higher")
    repeated: bool = Field(description="The batch had come before, so nothing was added")


class Deleted(BaseModel):
    table: str
    rows: int


class Health(BaseModel):
    status: Literal["ok", "stale"] = Field(description="Stale while a refresh or a new model fails")
    problem: str | None = None
    table: str | None = None
    model: str | None = None
    model_file: str | None = None
    model_hash: str | None = Field(default=None, description="Of the weights that serve")
    batch: int | None = Field(default=None, description="The last posted batch that the graph holds")
    rows: int | None = None
    users: int | None = None
    items: int | None = None


class Problem(BaseModel):
    detail: str
    field: str | None = Field(description="The field or header that is wrong, such as events[1].rating")

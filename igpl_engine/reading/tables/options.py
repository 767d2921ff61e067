"""What a user can say about a table, where guessing is not enough."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from igpl_engine.core.columns import (
    AVERAGE_RATING,
    BASKET,
    GENRES,
    ITEM,
    POPULARITY,
    RATING,
    TIMESTAMP,
    TITLE,
    USER,
    WEIGHT,
    YEAR,
)
from igpl_engine.core.dataset import Scale
from igpl_engine.core.scales import LARGEST_RATING, ScaleLike, as_scale
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import parse_number
from igpl_engine.reading.headings import EVENT, ORDER, plain_heading
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.text import check_encoding

IDS = (USER, ITEM)
ROLES = (USER, ITEM, RATING, TIMESTAMP, WEIGHT, EVENT, ORDER, BASKET, TITLE)
NAME_ROLES = (ITEM, TITLE, YEAR, GENRES, POPULARITY, AVERAGE_RATING)
NO_COLUMN = "-"
UNSAID = "other"  # a column whose role is left to the reader
_OTHER_WORDS = {
    **dict.fromkeys(["time", "date"], TIMESTAMP),
    **dict.fromkeys(["count", "quantity"], WEIGHT),
    "id": ITEM,
    "name": TITLE,
    "category": GENRES,
    **dict.fromkeys(["", "_", "skip"], NO_COLUMN),
}

Column = str | int | None
Words = str | Sequence[str]


@dataclass(frozen=True)
class TableOptions:
    """Whatever is None is guessed. A column is given by its name, its position from 1, or "-" for none."""

    columns: Words | None = None  # the role of each column: "item,user,rating,time"; "-" skips one
    user: Column = None
    item: Column = None
    rating: Column = None
    timestamp: Column = None
    scale: ScaleLike | None = None  # "1..5"
    unrated: float | str | None = None  # the value that means "not rated"; "-" for none
    decimal: str | None = None  # "." or ",", where 1,234 could be either
    sheet: str | None = None
    item_names: TableLike | None = None  # a table of items, with titles, genres and other attributes
    names_columns: Words | None = None  # the role of each column of `item_names`: "item,title,-,genres"
    weight: Column = None  # quantities, play counts or hours
    event: Column = None  # kinds of event, such as view and purchase
    event_weights: Mapping[str, float] | str | None = None  # "view=1,purchase=5"
    order: Column = None  # numbers that order each user's rows, where there are no times
    title: Column = None
    encoding: str | None = None
    dates: str | None = None  # "day-first" or "month-first", where 01/02/2024 could be either
    basket: Column = None  # ids of orders or invoices, which say what was bought together
    guest: str | int | None = None  # the one id under which all guests order, such as 0; "-" for none

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise IgplError(f"The decimal mark is '.' or ',', not {self.decimal!r}.", "decimal")
        if self.dates not in (None, "day-first", "month-first"):
            raise IgplError(f"Dates are day-first or month-first, not {self.dates!r}.", "dates")
        check_encoding(self.encoding)
        self.chosen_columns(), self.chosen_name_columns()
        self.declared_scale(), self.unrated_value(), self.weights_of_events()

    def chosen_columns(self) -> dict[str, Column]:
        """The column of each role that the user settled. None means that the table has no such column."""
        chosen = _positions(self.columns, ROLES, "columns")
        if self.columns is not None:
            chosen.setdefault(TIMESTAMP, None)
        given = {role: column for role in ROLES if (column := getattr(self, role)) is not None}
        return chosen | {role: None if column == NO_COLUMN else column for role, column in given.items()}

    def chosen_name_columns(self) -> dict[str, Column]:
        return _positions(self.names_columns, NAME_ROLES, "names_columns")

    def day_first(self) -> bool | None:
        return None if self.dates is None else self.dates == "day-first"

    def declared_scale(self) -> Scale | None:
        return as_scale(self.scale)

    def unrated_value(self) -> float | None:
        if self.unrated in (None, NO_COLUMN):
            return None
        if (value := parse_number(str(self.unrated))) is None:
            raise IgplError(
                f"The value that means unrated is a number, not {self.unrated!r}. Blanks are always unrated.",
                "unrated",
            )
        return value

    def weights_of_events(self) -> dict[str, float]:
        """The weights that the user gave, by the plain name of each kind of event."""
        given = self.event_weights or {}
        if isinstance(given, Mapping):
            pairs = [(str(kind), str(weight)) for kind, weight in given.items()]
        else:
            parts = re.split(r";|,(?=[^=,;]*=)", str(given))
            pairs = [(kind, weight) for kind, _, weight in (part.partition("=") for part in parts if part)]
        weights = {}
        for kind, text in pairs:
            if (weight := parse_number(text)) is None or abs(weight) > LARGEST_RATING:
                raise IgplError(
                    f"The event {kind.strip()!r} needs a number as its weight, as in view=1,purchase=5.",
                    "event_weights",
                )
            weights[plain_heading(kind)] = weight
        return weights


def with_settings(options: TableOptions | None, settings: Mapping[str, Any]) -> TableOptions:
    """The options of a call that takes them as an object, as keywords, or both."""
    if not isinstance(options, TableOptions | None):
        raise IgplError("Give a table's options as keywords, such as unrated=0.")
    known = vars(TableOptions())
    if unknown := set(settings) - set(known):
        raise IgplError(f"There is no table option {min(unknown)!r}. Choose from: {', '.join(known)}.")
    return replace(options or TableOptions(), **settings)


def skipped_positions(columns: Words | None) -> set[int]:
    """The positions, from 0, that a list of roles skips."""
    return {at for at, word in enumerate(_words(columns)) if word == NO_COLUMN}


def _words(columns: Words | None) -> list[str]:
    listed = columns.split(",") if isinstance(columns, str) else () if columns is None else columns
    words = (str(word).strip().lower() for word in (listed if hasattr(listed, "__iter__") else [listed]))
    return [_OTHER_WORDS.get(word, word) for word in words]


def _positions(columns: Words | None, roles: tuple[str, ...], option: str) -> dict[str, Column]:
    chosen: dict[str, Column] = {}
    for position, word in enumerate(_words(columns), 1):
        if word in chosen or word not in (*roles, NO_COLUMN, UNSAID):
            raise IgplError(
                f"Cannot use {word!r} in the columns. In the table's order, list any of {', '.join(roles)} "
                "once, with - for a column to skip.",
                option,
            )
        if word in roles:
            chosen[word] = position
    return chosen

"""What a user can say about a table, where guessing is not enough."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from igpl_engine.core.columns import ITEM, RATING, TIMESTAMP, USER
from igpl_engine.core.dataset import Scale
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import parse_number
from igpl_engine.reading.sources import TableLike

ROLES = (USER, ITEM, RATING, TIMESTAMP)
LARGEST_RATING = 1e15
_ROLE_WORDS = {**{role: role for role in ROLES}, "time": TIMESTAMP, "date": TIMESTAMP}
_SKIPPED = ("", "-", "_", "skip")
_BOUND = r"-?\d+(?:\.\d+)?"
_RANGE = re.compile(rf"\s*({_BOUND})\s*(?:\.\.|to|[-–,:; ])\s*({_BOUND})\s*")


@dataclass(frozen=True)
class TableOptions:
    """Whatever is None is guessed. A column is given by its name, or by its position counted from 1."""

    columns: str | Sequence[str] | None = None  # the role of each column: "item,user,rating,time"; "-" skips
    user: str | int | None = None
    item: str | int | None = None
    rating: str | int | None = None
    timestamp: str | int | None = None  # "-" reads no times
    scale: Scale | tuple[float, float] | str | None = None  # "1..5"
    unrated: float | str | None = None  # the value that means "not rated"
    decimal: str | None = None  # "." or ",", where 1,234 could be either
    sheet: str | None = None
    item_names: TableLike | None = None  # a table of item, title and perhaps year and genres

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise IgplError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        self.chosen_columns(), self.declared_scale(), self.unrated_value()

    def chosen_columns(self) -> dict[str, str | int | None]:
        """The column of each role that the user settled. None means that the table has no such column."""
        chosen: dict[str, str | int | None] = {}
        if self.columns is not None:
            words = self.columns.split(",") if isinstance(self.columns, str) else self.columns
            for position, word in enumerate((word.strip().lower() for word in words), 1):
                if word in _SKIPPED:
                    continue
                if word not in _ROLE_WORDS or _ROLE_WORDS[word] in chosen:
                    raise IgplError(
                        f"Cannot use {word!r} in the columns. List user, item, rating and time once each, "
                        "in the table's order, with - for a column to skip."
                    )
                chosen[_ROLE_WORDS[word]] = position
            chosen.setdefault(TIMESTAMP, None)
        for role in ROLES:
            if (column := getattr(self, role)) is not None:
                chosen[role] = None if role == TIMESTAMP and column == "-" else column
        return chosen

    def declared_scale(self) -> Scale | None:
        scale = self.scale
        if scale is None:
            return None
        try:
            if not isinstance(scale, Scale):
                match = _RANGE.fullmatch(scale) if isinstance(scale, str) else None
                scale = Scale(
                    *map(float, match.groups() if match else () if isinstance(scale, str) else scale)
                )
            if -LARGEST_RATING <= scale.low < scale.high <= LARGEST_RATING:
                return scale
        except (TypeError, ValueError):
            pass
        raise IgplError(
            f"Give the scale as its lowest and then its highest rating, like 1..5, not {self.scale!r}."
        )

    def unrated_value(self) -> float | None:
        if self.unrated is None:
            return None
        if (value := parse_number(str(self.unrated))) is None:
            raise IgplError(
                f"The value that means unrated is a number, not {self.unrated!r}. "
                "Blanks and words are always unrated."
            )
        return value

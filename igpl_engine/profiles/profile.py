"""One person's ratings, in the ids and on the scale of one data set."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from igpl_engine.core.columns import STATUS
from igpl_engine.core.dataset import Scale

if TYPE_CHECKING:
    from igpl_engine.profiles.entries import Resolved


@dataclass(frozen=True, eq=False)
class Profile:
    """What a person rated, saw, wants to see and never wants offered."""

    ratings: dict[str, float] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)
    watchlist: set[str] = field(default_factory=set)
    dismissed: set[str] = field(default_factory=set)  # "not interested"
    report: pd.DataFrame = field(default_factory=pd.DataFrame)
    catalogue: str | None = None  # the Dataset.catalogue that the ids belong to
    source: str = ""  # the kind of file that was read, such as "Letterboxd"
    scale: Scale | None = None  # the scale that the file's ratings were read on
    notes: tuple[str, ...] = ()  # what was assumed in reading it
    unmatched: tuple["Resolved", ...] = field(default=(), repr=False)  # kept for another catalogue
    liked: set[str] = field(default_factory=set)  # a heart or a thumb up, with no rating
    times: dict[str, int] = field(default_factory=dict)  # when an item was rated or seen, in seconds

    def summary(self) -> str:
        """The source, the scale, how many rows have each status, and the notes."""
        scale = f", rated {self.scale.low:g} to {self.scale.high:g}" if self.scale else ""
        counts = self.report[STATUS].value_counts().items() if STATUS in self.report else ()
        rows = ", ".join(f"{count:,} {status}" for status, count in counts) or "no rows"
        return " ".join([f"{self.source or 'Profile'}{scale}: {rows}.", *self.notes])

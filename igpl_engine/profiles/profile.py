"""One person's ratings, in the ids and on the scale of one data set."""

from dataclasses import dataclass, field

import pandas as pd

from igpl_engine.core.columns import STATUS
from igpl_engine.core.dataset import Scale
from igpl_engine.profiles.entries import FILM, Resolved
from igpl_engine.titles.matching import Status

# A film on several rows counts once, under the first of these that it has.
_PRECEDENCE = (Status.MATCHED, Status.SEEN, Status.DISMISSED, Status.WATCHLIST)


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
    notes: tuple[str, ...] = ()  # what was assumed or left out in reading it
    unmatched: tuple[Resolved, ...] = field(default=(), repr=False)  # kept for another catalogue
    liked: set[str] = field(default_factory=set)  # those of `seen` that got a heart
    times: dict[str, int] = field(default_factory=dict)  # when an item was rated or seen, in seconds
    # Ratings that count only as seen, because the data set has none.
    unused_ratings: tuple[Resolved, ...] = field(default=(), repr=False)
    import_id: int | None = None  # of the saved import that this is the account of

    @property
    def is_empty(self) -> bool:
        return not (self.ratings or self.seen or self.watchlist or self.dismissed or self.unmatched)

    @property
    def too_new(self) -> int:
        """How many of the person's films are from after the catalogue's last year."""
        return len({row.entry.reference for row in self.unmatched if row.match.status is Status.TOO_NEW})

    def counts(self) -> dict[str, int]:
        """How many of the report's films have each status, the commonest first."""
        if FILM not in self.report:
            return {}
        places = {status.value: place for place, status in enumerate(_PRECEDENCE)}
        films = self.report.sort_values(STATUS, key=lambda column: column.map(places), kind="stable")
        statuses = films.drop_duplicates(FILM).sort_index()[STATUS]
        return {str(status): count for status, count in statuses.value_counts().items()}

    def summary(self) -> str:
        """The source, the scale, how many films have each status, and the notes."""
        scale = f", rated {self.scale.low:g} to {self.scale.high:g}" if self.scale else ""
        films = ", ".join(f"{count:,} {status}" for status, count in self.counts().items()) or "no rows"
        return " ".join([f"{self.source or 'Profile'}{scale}: {films}.", *self.notes])

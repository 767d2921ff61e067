"""What a person said about items, as they said it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from igpl_engine.core.dataset import NO_TIME, Scale
from igpl_engine.errors import IgplError
from igpl_engine.titles.matching import Match, Reference

ROW = "row"
FILM = "film"
MATCHED_TITLE = "matched_title"
CANDIDATES = "candidates"
LIST = "list"
NAMESAKE = "namesake"


class Mark(StrEnum):
    RATED = "rated"
    SEEN = "seen"
    WATCHLIST = "watchlist"
    DISMISSED = "not interested"
    LIKED = "liked"


class Entry(NamedTuple):
    """One row of a file, or one click."""

    mark: Mark
    reference: Reference
    label: str = ""  # the row's own words for the item
    rating: float | None = None
    scale: Scale | None = None  # the scale that `rating` was given on
    removed: bool = False
    time: int = NO_TIME
    is_click: bool = False
    import_id: int = 0  # in a saved profile
    before_answer: Reference | None = None  # what the row said, where `reference` is the person's answer

    @property
    def as_written(self) -> Reference:
        return self.before_answer or self.reference


@dataclass(frozen=True)
class ImportedFile:
    """A file's entries, and how it was understood."""

    entries: list[Entry]
    source: str
    scale: Scale | None
    notes: tuple[str, ...] = ()
    file: str = ""


class Resolved(NamedTuple):
    """An entry in the ids and on the scale of one data set."""

    row: int
    entry: Entry
    match: Match
    rating: float | None  # None too where the data set has no ratings


def as_mark(given: Mark | str, option: str) -> Mark:
    if not isinstance(given, str) or given not in set(Mark):
        lists = ", ".join(f'"{mark}"' for mark in Mark if mark is not Mark.RATED)
        raise IgplError(f"There is no list {given!r}. Choose from {lists}.", option)
    return Mark(given)

"""What a person said about items, as they said it, and how that becomes a Profile of one data set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from igpl_engine.core.columns import ITEM, RATING, STATUS, TITLE, YEAR
from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.core.scales import convert
from igpl_engine.profiles.profile import Profile
from igpl_engine.titles.matching import Match, Reference, Status, matcher_for

ROW = "row"
MATCHED_TITLE = "matched_title"
CANDIDATES = "candidates"
LIST = "list"


class Mark(StrEnum):
    RATED = "rated"
    SEEN = "seen"
    WATCHLIST = "watchlist"
    DISMISSED = "not interested"


class Entry(NamedTuple):
    """One row of a file, or one click. Of two entries on the same item and mark, the later counts."""

    mark: Mark
    reference: Reference
    label: str = ""  # the row's own words for the item
    rating: float | None = None
    scale: Scale | None = None  # the scale that `rating` was given on
    removed: bool = False


@dataclass(frozen=True)
class Reading:
    """A file's entries, and how it was understood."""

    entries: list[Entry]
    source: str
    scale: Scale | None
    notes: tuple[str, ...] = ()


class Resolved(NamedTuple):
    """An entry in the ids and on the scale of one data set."""

    row: int
    entry: Entry
    match: Match
    rating: float | None


def resolve(entries: Iterable[tuple[int, Entry]], dataset: Dataset) -> list[Resolved]:
    match = matcher_for(dataset).match
    return [Resolved(row, e, match(e.reference), _rating(e, dataset.scale)) for row, e in entries]


def _rating(entry: Entry, scale: Scale) -> float | None:
    return None if entry.rating is None or entry.scale is None else convert(entry.rating, entry.scale, scale)


def build_profile(resolved: Sequence[Resolved], report: pd.DataFrame, dataset: Dataset) -> Profile:
    ratings: dict[str, float] = {}
    marked: dict[Mark, set[str]] = {mark: set() for mark in Mark}
    unmatched: dict[tuple[Mark, Reference], Resolved] = {}
    for row in resolved:
        _, entry, (_, item, _), rating = row
        if item is None:
            unmatched[entry.mark, entry.reference] = row
        elif rating is not None:
            ratings.pop(item, None)  # so that the latest rating comes last
            ratings[item] = rating
        elif not entry.removed:
            marked[entry.mark].add(item)
        elif entry.mark is Mark.RATED:
            ratings.pop(item, None)
        else:
            marked[entry.mark].discard(item)
    seen = marked[Mark.SEEN].difference(ratings)
    return Profile(
        ratings,
        seen,
        marked[Mark.WATCHLIST],
        marked[Mark.DISMISSED],
        report,
        dataset.catalogue,
        unmatched=tuple(row for row in unmatched.values() if not row.entry.removed),
    )


def build_report(resolved: Sequence[Resolved], dataset: Dataset) -> pd.DataFrame:
    matcher = matcher_for(dataset)
    rated = {row.match.item for row in resolved if row.rating is not None}
    items = [row.match.item for row in resolved]
    return pd.DataFrame(
        {
            TITLE: pd.array([row.entry.label for row in resolved], "str"),
            ITEM: pd.array(items, "str"),
            STATUS: pd.array([_status(row, rated).value for row in resolved], "str"),
            YEAR: pd.array([row.entry.reference.year for row in resolved], "Int64"),
            RATING: pd.array([row.rating for row in resolved], "float64"),
            LIST: pd.array([row.entry.mark.value for row in resolved], "str"),
            MATCHED_TITLE: pd.array([item and matcher.titles[matcher.rows[item]] for item in items], "str"),
            CANDIDATES: pd.Series([row.match.candidates for row in resolved], dtype=object),
            ROW: pd.array([row.row for row in resolved], "int64"),
        }
    )


def _status(row: Resolved, rated: set[str | None]) -> Status:
    mark = row.entry.mark
    if row.match.item is None or mark is Mark.RATED or (mark is Mark.SEEN and row.match.item in rated):
        return row.match.status
    return Status[mark.name]


def to_profile(reading: Reading, dataset: Dataset) -> Profile:
    resolved = resolve(enumerate(reading.entries, 1), dataset)
    profile = build_profile(resolved, build_report(resolved, dataset), dataset)
    return replace(profile, source=reading.source, scale=reading.scale, notes=reading.notes)

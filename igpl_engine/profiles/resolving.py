"""From entries to the Profile of one data set."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from igpl_engine.core.columns import ITEM, RATING, STATUS, TITLE, YEAR
from igpl_engine.core.dataset import DAY, NO_TIME, Dataset
from igpl_engine.core.scales import convert
from igpl_engine.profiles.entries import (
    CANDIDATES,
    FILM,
    LIST,
    MATCHED_TITLE,
    NAMESAKE,
    ROW,
    Entry,
    ImportedFile,
    Mark,
    Resolved,
)
from igpl_engine.profiles.profile import Profile
from igpl_engine.titles.matching import Closeness, Match, Reference, Status, matcher_for
from igpl_engine.titles.spelling import fold, with_year

_PAIRS_NAMED = 3


def resolve(entries: Iterable[tuple[int, Entry]], dataset: Dataset) -> list[Resolved]:
    match = matcher_for(dataset).match
    resolved = [Resolved(row, e, match(e.reference), _rating(e, dataset)) for row, e in entries]
    contested = {row.match.item for row in resolved if row.match.closeness is not Closeness.EXACT}
    rivals: dict[str | None, dict[object, Resolved]] = defaultdict(dict)
    for row in resolved:
        if row.match.item in contested:
            rivals[row.match.item].setdefault(
                (row.entry.as_written, row.entry.import_id, row.entry.mark, row.rating), row
            )
    return [
        row._replace(match=Match(Status.CHECK, None, (item,)))
        if (item := row.match.item) and item in contested and _may_be_another(row, rivals[item].values())
        else row
        for row in resolved
    ]


def _may_be_another(row: Resolved, rivals: Iterable[Resolved]) -> bool:
    """Whether an inexact row disagrees with one that names its item in other words, and at least as closely.

    That row is in the same import, where a film has one name, or has a rating that this one would replace.
    """
    if row.match.closeness is Closeness.EXACT:
        return False
    for other in rivals:
        is_same_file = not other.entry.is_click and other.entry.import_id == row.entry.import_id
        is_replaced = other.row < row.row and None not in (row.rating, other.rating)
        disagrees = (row.entry.mark, row.rating) != (other.entry.mark, other.rating)
        is_as_close = other.match.closeness <= row.match.closeness
        if disagrees and (is_same_file or is_replaced) and is_as_close and _is_reworded(row, other):
            return True
    return False


def _is_reworded(row: Resolved, other: Resolved) -> bool:
    ours, theirs = row.entry.as_written, other.entry.as_written
    return fold(ours.title) != fold(theirs.title) or len({ours.year, theirs.year} - {None}) > 1


def _joined_rows(resolved: Sequence[Resolved]) -> list[str]:
    """A note on rows that name one item in other words. They agree, so nothing was asked."""
    first: dict[str, Resolved] = {}
    pairs = {}
    for row in resolved:
        if row.match.item and (other := first.setdefault(row.match.item, row)) is not row:
            is_by_title = row.match.closeness or other.match.closeness
            if is_by_title and _is_reworded(row, other):
                names = (with_year(one.entry.label[:60], one.entry.as_written.year) for one in (other, row))
                pairs[row.match.item] = " and ".join(names)
    more = f", and {len(pairs) - _PAIRS_NAMED:,} more" * (len(pairs) > _PAIRS_NAMED)
    return [f"Taken for the same: {'; '.join(list(pairs.values())[:_PAIRS_NAMED])}{more}."] * bool(pairs)


def _rating(entry: Entry, dataset: Dataset) -> float | None:
    if entry.rating is None or entry.scale is None or not dataset.has_ratings:
        return None
    return convert(entry.rating, entry.scale, dataset.scale)


def build_profile(resolved: Sequence[Resolved], report: pd.DataFrame, dataset: Dataset) -> Profile:
    marked: dict[Mark, dict[str, Resolved]] = {mark: {} for mark in Mark}
    unmatched = []
    for row in _standing(resolved):
        if row.match.item is None:
            unmatched.append(row)
        else:
            marked[row.entry.mark][row.match.item] = row
    rated = marked[Mark.RATED]
    ratings = {item: row.rating for item, row in rated.items() if row.rating is not None}
    times: dict[str, int] = {}
    for mark in Mark.LIKED, Mark.SEEN, Mark.RATED:
        times |= {item: row.entry.time for item, row in marked[mark].items() if row.entry.time != NO_TIME}
    return Profile(
        ratings,
        seen={*marked[Mark.SEEN], *marked[Mark.LIKED], *rated} - ratings.keys(),
        watchlist=marked[Mark.WATCHLIST].keys() - rated.keys(),
        dismissed=set(marked[Mark.DISMISSED]),
        report=report,
        catalogue=dataset.catalogue,
        unmatched=tuple(unmatched),
        liked=marked[Mark.LIKED].keys() - ratings.keys(),
        times=times,
        unused_ratings=tuple(row for row in rated.values() if row.rating is None),
    )


def _standing(resolved: Sequence[Resolved]) -> list[Resolved]:
    """The entry that counts for each item and mark, the latest last."""
    standing: dict[tuple[Mark, str | Reference], Resolved] = {}
    for row in resolved:
        entry = row.entry
        film = row.match.item or entry.reference
        before = standing.get((entry.mark, film))
        if before is None or not _is_older(entry, before.entry):
            standing.pop((entry.mark, film), None)
            standing[entry.mark, film] = row
        if entry.removed and entry.mark is Mark.SEEN:  # with all else that would keep it on that list
            standing.pop((Mark.LIKED, film), None)
            if (rated := standing.get((Mark.RATED, film))) and rated.entry.scale and rated.rating is None:
                del standing[Mark.RATED, film]
    return [row for row in standing.values() if not row.entry.removed]


def _is_older(entry: Entry, other: Entry) -> bool:
    """Whether the dates say so. A date with no time of day stands for the whole day."""
    if entry.is_click or NO_TIME in (entry.time, other.time):
        return False
    return entry.time + (0 if entry.time % DAY else DAY - 1) < other.time


def build_report(resolved: Sequence[Resolved], dataset: Dataset) -> pd.DataFrame:
    matcher = matcher_for(dataset)
    rated = {row.match.item for row in resolved if row.entry.mark is Mark.RATED}
    items = [row.match.item for row in resolved]
    numbers: dict[object, int] = {}
    films = [
        numbers.setdefault(row.match.item or (row.entry.label, row.entry.as_written), len(numbers))
        for row in resolved
    ]
    return pd.DataFrame(
        {
            TITLE: pd.array([row.entry.label for row in resolved], "str"),
            ITEM: pd.array(items, "str"),
            STATUS: pd.array([_status(row, rated, dataset).value for row in resolved], "str"),
            YEAR: pd.array([row.entry.as_written.year for row in resolved], "Int64"),
            RATING: pd.array([row.rating for row in resolved], "float64"),
            LIST: pd.array([row.entry.mark.value for row in resolved], "str"),
            MATCHED_TITLE: pd.array([item and matcher.titles[matcher.rows[item]] for item in items], "str"),
            CANDIDATES: pd.Series([row.match.candidates for row in resolved], dtype=object),
            NAMESAKE: pd.array([row.entry.as_written.namesake for row in resolved], "str"),
            ROW: pd.array([row.row for row in resolved], "int64"),
            FILM: pd.array(films, "int64"),
        }
    )


def _status(row: Resolved, rated: set[str | None], dataset: Dataset) -> Status:
    mark = row.entry.mark
    if row.match.item is None or mark is Mark.RATED:
        return row.match.status
    if mark in (Mark.SEEN, Mark.LIKED):
        return row.match.status if row.match.item in rated or not dataset.has_ratings else Status.SEEN
    return Status[mark.name]


def account_of(resolved: Sequence[Resolved], imported: ImportedFile, dataset: Dataset) -> Profile:
    """The Profile of one file's rows, with how the file was read."""
    profile = build_profile(resolved, build_report(resolved, dataset), dataset)
    return replace(
        profile,
        source=imported.source,
        scale=imported.scale,
        notes=(*imported.notes, *_joined_rows(resolved)),
    )


def to_profile(imported: ImportedFile, dataset: Dataset) -> Profile:
    return account_of(resolve(enumerate(imported.entries, 1), dataset), imported, dataset)

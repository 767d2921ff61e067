"""From the rows of one file to entries."""

import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from igpl_engine.core.columns import IMDB_ID, ITEM, RATING, TIMESTAMP, TITLE, USER, YEAR
from igpl_engine.core.dataset import NO_TIME, Dataset, Scale
from igpl_engine.core.scales import OutOf, ScaleError, describe, find_scale
from igpl_engine.errors import IgplError
from igpl_engine.profiles import cells, layouts, sites, typed
from igpl_engine.profiles.entries import NAMESAKE, Entry, Mark
from igpl_engine.profiles.layouts import ProfileLayout
from igpl_engine.profiles.sites import Record, Site
from igpl_engine.reading.cells import Rows, is_total, is_unrated, parse_rating, unguard
from igpl_engine.reading.headings import CATALOGUE, LIST, MEDIUM, ORIGINAL_TITLE, SCALE, SEEN
from igpl_engine.reading.movielens import MOVIELENS
from igpl_engine.reading.values import UNREADABLE_TIME, TimeColumn
from igpl_engine.titles.matching import Closeness, Matcher, Reference, matcher_for
from igpl_engine.titles.spelling import fold, split_year

_ROWS_NAMED = 3
_ENOUGH_TO_SHOW_A_SCALE = 20
_EARLIEST = 10**8  # in 1973. A smaller number is a year or a rank.


@dataclass(frozen=True)
class Row:
    entry: Entry
    is_open: bool = False  # it has no rating, and does not say which list it is on
    address: str = ""
    person: str = ""


@dataclass
class Sheet:
    """One file's rows, before the questions that span files."""

    site: Site
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_diary: bool = False
    series: set[str] = field(default_factory=set)  # the folded names of those that it has episodes of


def read_sheet(
    rows: Rows, dataset: Dataset, stated: Scale | None, has_header: bool | None = None, file: str = ""
) -> Sheet:
    matcher = matcher_for(dataset)
    rows = layouts.without_preamble(rows)
    rows = rows if has_header else typed.split_typed_lines(rows)
    layout = layouts.profile_layout(rows, matcher, has_header, file)
    header = rows[layout.first_row - 1] if layout.headings else None
    body = [row for row in rows[layout.first_row :] if row != header]
    if len(body) > 1 and is_total(next(filter(None, body[-1]), "")):
        body.pop()
    records, faults = _records(body, layout)
    known = stated or layout.scale or _site_scale(layout.site, list(records.values()))
    sheet, scale = Sheet(layout.site, is_diary="watcheddate" in layout.headings), known or dataset.scale
    if not known and not dataset.has_ratings:
        scale = cells.usual_scale([record.get(RATING, "") for record in records.values()])
    times = _times([record.get(TIMESTAMP, "") for record in records.values()])
    for (number, record), seconds in zip(records.items(), times, strict=True):
        try:
            sheet.rows.append(_row(record, seconds, layout, scale, matcher))
        except IgplError as error:
            label = record.get(TITLE) or record.get(ITEM)
            where = f"Row {number} ({label[:60]!r})" if label else f"Row {number}"
            faults[number] = type(error)(f"{where}: {error.message}")
    if layout.site is sites.NETFLIX and "date" in layout.headings:
        sheet.rows = _with_unnumbered_episodes(sheet.rows, matcher)
    if layout.site is sites.NETFLIX:
        sheet.series = {fold(name) for record in records.values() for name in _series_of(record)}
        sheet.series |= {fold(row.entry.label) for row in sheet.rows if row.entry.reference.medium == "tv"}
    if faults:
        is_settled = known and layout.site is not sites.FOR_LETTERBOXD
        sheet.notes.append(_left_out(faults, sheet.rows, bool(is_settled)))
    if layout.site is sites.TYPED:
        layouts.check_are_titles([row.entry for row in sheet.rows], layout, matcher)
    if not layout.headings and layout.first_row:
        sheet.notes.append(
            f"The first {layout.first_row} line(s) hold no rating and were taken for a heading."
        )
    return sheet


def _series_of(record: Record) -> list[str]:
    """The names that an episode's series may have. Without a season's number, it could end at any colon."""
    if not (name := record.get(sites.EPISODE)):
        return []
    parts = name.split(": ")
    return (
        [record[TITLE]]
        if cells.show_of(name)
        else [": ".join(parts[:end]) for end in range(1, max(2, len(parts)))]
    )


def _with_unnumbered_episodes(rows: list[Row], matcher: Matcher) -> list[Row]:
    """In the short history, "Series: Name" is an episode if it is no film and the series has others."""
    unknown = {
        row.entry.label: row.entry.label.partition(": ")[0]
        for row in rows
        if ": " in row.entry.label
        and row.entry.reference.medium != "tv"
        and not _is_a_film(row.entry.label, matcher)
    }
    counts = Counter(unknown.values())
    series = {label: name for label, name in unknown.items() if counts[name] > 1 or label.count(": ") > 1}
    return [as_series(row, series[row.entry.label]) if row.entry.label in series else row for row in rows]


def _is_a_film(title: str, matcher: Matcher) -> bool:
    match = matcher.match(Reference(title))
    return match.item is not None and match.closeness is not Closeness.INEXACT


def as_series(row: Row, name: str) -> Row:
    return replace(row, entry=row.entry._replace(reference=Reference(name, medium="tv"), label=name))


def _records(body: Rows, layout: ProfileLayout) -> tuple[dict[int, Record], dict[int, IgplError]]:
    """By their numbers, the rows that say something and those that cannot be cut into cells."""
    records, faults, columns = {}, {}, layout.columns
    for number, row in enumerate(body, 1):
        if not any(cell.strip("-=`_") for cell in row):
            continue
        try:
            if any(row[layout.width :]):
                title = columns.get(TITLE, columns.get(ITEM, 0))
                row = typed.rejoin_title(row, layout.width, title, columns.get(RATING, title))
        except IgplError as error:
            faults[number] = IgplError(f"Row {number}: {error.message}")
            continue
        row = row + [""] * (layout.width - len(row))
        record = {role: row[place] for role, place in columns.items()}
        amend = layout.site.amend
        more = amend(defaultdict(str, zip(layout.headings, row, strict=False))) if amend else {}
        if more is not None and any((record := record | more).values()):
            records[number] = {role: _cleaned(role, cell) for role, cell in record.items()}
    return records, faults


def _cleaned(role: str, cell: str) -> str:
    """A Mac may write "é" as two characters. An id is kept exactly as it is."""
    return unguard(cell) if role == ITEM else normalize("NFC", unguard(cell))


def _left_out(faults: dict[int, IgplError], rows: list[Row], is_scale_settled: bool) -> str:
    """A note on a few bad rows. Many of them mean that the file was misread, and refuse it."""
    off = [number for number, error in faults.items() if isinstance(error, ScaleError)]
    rated = sum(row.entry.rating is not None for row in rows)
    may_be_out_of_ten = any(isinstance(faults[number], _OutOfTen) for number in off) and not is_scale_settled
    if off and (
        len(off) > max(min(rated, 1), rated / 10) or (may_be_out_of_ten and rated < _ENOUGH_TO_SHOW_A_SCALE)
    ):
        raise ScaleError(
            f"{faults[off[0]].message} Correct it, or state the file's own scale: head its "
            'column "rating (1-10)", say, or give the scale as 1-10.',
            "scale",
        )
    named = [faults[number].message for number in sorted(faults)[:_ROWS_NAMED]]
    if len(faults) > len(rows):
        raise IgplError(named[0])
    count = "1 row" if len(faults) == 1 else f"{len(faults):,} rows"
    return " ".join([f"Left out {count} that could not be read.", *named])


class _OutOfTen(ScaleError):
    """The rating is off the scale, and would be on one that runs to 10."""


def _site_scale(site: Site, records: list[Record]) -> Scale | None:
    if site is sites.CRITICKER:
        scores = [rating[0] for record in records if (rating := parse_rating(record[RATING]))]
        if scores and max(scores) <= 10:  # Criticker lets people choose, and some score out of ten
            return Scale(0.0, 10.0)
    return site.scale


def _times(dates: list[str]) -> list[int]:
    if not any(dates):
        return [NO_TIME] * len(dates)
    seconds = TimeColumn().read(pa.array(dates))
    if (seconds == UNREADABLE_TIME).any():
        # No day is above 12, so 01/02/2024 has two readings. The earlier keeps any order that both share.
        both = [TimeColumn().read(pa.array([hint, *dates]))[1:] for hint in ("13/01/2000", "01/13/2000")]
        seconds = np.where(seconds == UNREADABLE_TIME, np.minimum(*both), seconds)
    return np.where(seconds < _EARLIEST, NO_TIME, np.minimum(seconds, int(time.time()))).tolist()


def _row(record: Record, seconds: int, layout: ProfileLayout, scale: Scale, matcher: Matcher) -> Row:
    reference = _reference(record, layout.site, matcher)
    label = reference.title or reference.original_title or reference.item or reference.imdb_id
    if not label:
        raise IgplError("it has no title.")
    entry = Entry(Mark.SEEN, reference, label, time=seconds)
    address, person = record.get(sites.ADDRESS) or reference.imdb_id, record.get(USER, "")
    if rating := _rating(record, layout.site, scale):
        return Row(entry._replace(mark=Mark.RATED, rating=rating[0], scale=rating[1]), False, address, person)
    mark = cells.parse_list(record.get(LIST, ""))
    if mark is None and SEEN in record:
        mark = cells.parse_seen(record[SEEN])
    if mark is None and record.get(TIMESTAMP) and layout.has_viewing_dates:
        mark = Mark.SEEN
    return Row(entry._replace(mark=mark or Mark.SEEN), mark is None, address, person)


def _reference(record: Record, site: Site, matcher: Matcher) -> Reference:
    title, item = (
        record.get(TITLE, "")[: cells.LONGEST_TITLE],
        record.get(ITEM, "")[: cells.LONGEST_TITLE * 2],
    )
    year = cells.parse_year(record.get(YEAR, ""))
    catalogue = record.get(CATALOGUE, MOVIELENS if site is sites.MOVIELENS else matcher.catalogue)
    if site not in (sites.OWN, sites.MOVIELENS, sites.TYPED):
        item = ""  # the site's own id
    elif item not in matcher.rows:
        item = cells.whole_number(item) or item
    if (
        site is sites.TYPED
        and not item
        and title in matcher.rows
        and (matcher.is_unnamed(title) or not title.isdigit())
    ):
        item, title = title, ""
    if title == item and (catalogue != matcher.catalogue or matcher.is_unnamed(item)):
        title = ""
    title, bracketed = split_year(title)
    show = cells.show_of(title) if not (year or bracketed or item) else ""
    reference = Reference(
        show or title,
        year or bracketed,
        record.get(ORIGINAL_TITLE, "")[: cells.LONGEST_TITLE],
        cells.parse_imdb_id(record.get(IMDB_ID) or (item if re.match(r"tt\d", item) else "")),
        item,
        catalogue if item else "",
        "tv" if show else cells.parse_medium(record.get(MEDIUM, "")[:100]),
        record.get(NAMESAKE, ""),
        record.get(sites.TURNED_DOWN, ""),
    )
    if site is not sites.TYPED or catalogue != matcher.catalogue or item not in matcher.rows:
        return reference
    # A file does not say whose ids it holds: where the title beside an id disagrees, the title wins.
    if title and not matcher.may_be_called(item, title):
        return reference._replace(item="", catalogue="")
    return matcher.reference(item)


def _rating(record: Record, site: Site, scale: Scale) -> tuple[float, Scale] | None:
    cell = record.get(RATING, "")
    if is_unrated(cell):
        return None
    if (parsed := parse_rating(cell)) is None:
        raise IgplError(f"{cell[:40]!r} is not a rating. Write a number, or nothing.")
    rating, own_scale = parsed
    scale = own_scale or find_scale(record.get(SCALE, "")) or scale
    from_zero = isinstance(scale, OutOf) or site is sites.TMDB
    if (0 if from_zero else scale.low) <= rating <= scale.high:
        return max(rating, scale.low), scale
    if rating == 0 and site.scale:  # a site has no such rating, so tools write it for none
        return None
    fault = _OutOfTen if 0 <= rating <= 10 else ScaleError
    raise fault(f"the rating {rating:g} is off the scale of {describe(scale)}.")

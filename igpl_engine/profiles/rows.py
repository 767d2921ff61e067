"""From the rows of one file to entries."""

import re

import pandas as pd

from igpl_engine.core.columns import IMDB_ID, ITEM, RATING, TIMESTAMP, TITLE, YEAR
from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.core.scales import OutOf, ScaleError, describe, find_scale
from igpl_engine.datasets.films import MOVIELENS
from igpl_engine.errors import IgplError
from igpl_engine.profiles import cells, layouts
from igpl_engine.profiles.entries import Entry, Mark, Reading
from igpl_engine.profiles.layouts import ProfileLayout
from igpl_engine.reading.cells import Rows, is_total, is_unrated, parse_rating, unguard
from igpl_engine.reading.headings import CATALOGUE, LIST, MEDIUM, ORIGINAL_TITLE, SCALE
from igpl_engine.titles.matching import Matcher, Reference, matcher_for
from igpl_engine.titles.spelling import split_year

LONGEST_TITLE = 500
_HIDDEN_ON_MOVIELENS = -1
_TITLE_THEN_RATING = re.compile(r"(.+?)(\s*[:=]|\s+[-–—])?\s+(\d{1,3}(?:[.,]\d+)?(?:/\d+|%)?|[★⭐]+½?)")
_CUT_AT_DECIMAL = re.compile(r"(?:[:=]|\s[-–—]) \d$")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)])\s+")

Record = dict[str, str]


def read_table(
    rows: Rows, file_name: str, dataset: Dataset, stated: Scale | None, has_header: bool | None = None
) -> Reading:
    matcher = matcher_for(dataset)
    rows = rows if has_header else _split_typed_lines(rows)
    layout = layouts.profile_layout(rows, matcher, has_header)
    body = [
        row for row in rows[layout.first_row :] if not layout.headings or row != rows[layout.first_row - 1]
    ]
    if len(body) > 1 and is_total(next(filter(None, body[-1]))):
        body.pop()
    records = [record for row in body if not _is_filler(record := _record(row, layout))]
    scale = stated or layout.scale or _site_scale(layout, records) or dataset.scale
    unrated = _unrated_mark(layout, file_name)
    entries = []
    for number, record in enumerate(records, 1):
        reference = _reference(record, layout, matcher)
        label = reference.title or reference.original_title or reference.item or reference.imdb_id
        entry = Entry(unrated, reference, label)
        entries.append(_with_rating(entry, record, layout, scale, f"Row {number} ({label[:60]!r})"))
    if "watcheddate" in layout.headings and TIMESTAMP in layout.columns:
        entries = _in_order_watched(entries, [record[TIMESTAMP] for record in records])

    notes = []
    if not layout.headings and layout.first_row:
        notes.append(f"The first {layout.first_row} line(s) hold no rating and were taken for a heading.")
    if entries and RATING not in layout.columns and unrated is Mark.SEEN and "watched" not in file_name:
        notes.append(
            'With no ratings, these count as seen. For a watchlist, put "watchlist" in the file\'s name.'
        )
    used = {entry.scale for entry in entries if entry.scale}
    return Reading(entries, layout.site.name, used.pop() if len(used) == 1 else scale, tuple(notes))


def _split_typed_lines(rows: Rows) -> Rows:
    """Give two cells to lines such as "Heat - 4.5", where most lines of a file are like that."""
    in_cells = sum(any(map(parse_rating, row[1:])) and not _CUT_AT_DECIMAL.search(row[0]) for row in rows)
    if in_cells and in_cells >= sum(len(row) == 1 for row in rows):
        return rows
    lines = [re.sub(r"(?<=\d), (?=\d+$)", ",", ", ".join(row)[:LONGEST_TITLE]) for row in rows]
    found = [_TITLE_THEN_RATING.fullmatch(line) for line in lines]
    # "Rocky 2" and "Toy Story 3" end in a number too, so a bare one needs every line to agree.
    marked = sum(bool(match and (match[2] or not match[3].isdigit())) for match in found)
    if marked < max(len(rows) / 2, 1) and not (len(rows) > 3 and all(found[1:])):
        return rows
    pairs = ([match[1], match[3]] if match else [line] for line, match in zip(lines, found, strict=True))
    return [[_BULLET.sub("", title), *rating] for title, *rating in pairs]


def _record(row: list[str], layout: ProfileLayout) -> Record:
    if any(row[layout.width :]):
        row = _rejoin_title(row, layout)
    return {role: unguard(row[place]) if place < len(row) else "" for role, place in layout.columns.items()}


def _is_filler(record: Record) -> bool:
    return not any(cell.strip("-=`_") for cell in record.values())


def _rejoin_title(row: list[str], layout: ProfileLayout) -> list[str]:
    """Mend a row whose title was typed with a comma and no quotes, as in `I, Robot,4`."""
    start = layout.columns.get(TITLE, layout.columns.get(ITEM, 0))
    end = start + len(row) - layout.width + 1
    rating = layout.columns.get(RATING, start)
    if rating > start and parse_rating(row[rating]) and not any(map(parse_rating, row[rating + 1 :])):
        return row  # a remark after the last column
    if any(re.fullmatch(r"-?\d{1,2}", cell) for cell in row[start + 1 : end]):
        raise IgplError(
            f"The row {','.join(row)[:80]!r} has more cells than the others. Write decimals with a point, "
            "and put quotes around a title that holds a comma."
        )
    return [*row[:start], ", ".join(filter(None, row[start:end])), *row[end:]]


def _site_scale(layout: ProfileLayout, records: list[Record]) -> Scale | None:
    if layout.site is layouts.CRITICKER:
        scores = [rating[0] for record in records if (rating := parse_rating(record[RATING]))]
        if scores and max(scores) <= 10:  # Criticker lets people choose, and some score out of ten
            return Scale(0.0, 10.0)
    return layout.site.scale


def _unrated_mark(layout: ProfileLayout, file_name: str) -> Mark:
    wished = "watchlist" in file_name or "wishlist" in file_name
    # These sites export no list of films that were seen without a rating.
    only_lists = layout.site in (layouts.IMDB, layouts.MOVIELENS, layouts.TMDB)
    return Mark.WATCHLIST if wished or only_lists else Mark.SEEN


def _reference(record: Record, layout: ProfileLayout, matcher: Matcher) -> Reference:
    title, item = record.get(TITLE, "")[:LONGEST_TITLE], record.get(ITEM, "")
    year = cells.parse_year(record.get(YEAR, ""))
    catalogue = MOVIELENS if layout.site is layouts.MOVIELENS else matcher.catalogue
    catalogue = record.get(CATALOGUE, catalogue)
    if item not in matcher.rows:
        item = cells.whole_number(item) or item
    if layout.site is layouts.TYPED and not item and matcher.is_unnamed(title):
        item, title = title, ""
    if title == item and (catalogue != matcher.catalogue or matcher.is_unnamed(item)):
        title = ""
    title, bracketed = split_year(title)
    reference = Reference(
        title,
        year or bracketed,
        record.get(ORIGINAL_TITLE, "")[:LONGEST_TITLE],
        cells.parse_imdb_id(record.get(IMDB_ID, "")),
        item,
        catalogue if item else "",
        cells.parse_medium(record.get(MEDIUM, "")[:100]),
    )
    if layout.site is not layouts.TYPED or catalogue != matcher.catalogue or item not in matcher.rows:
        return reference
    # A file does not say whose ids it holds: where the title beside an id disagrees, the title wins.
    if title and not matcher.may_be_called(item, title):
        return reference._replace(item="", catalogue="")
    return matcher.reference(item)


def _with_rating(entry: Entry, record: Record, layout: ProfileLayout, scale: Scale, where: str) -> Entry:
    cell = record.get(RATING, "")
    if is_unrated(cell):
        listed = record.get(LIST, "").lower()
        return entry._replace(mark=Mark(listed)) if listed in set(Mark) - {Mark.RATED} else entry
    parsed = parse_rating(cell)
    if parsed is None:
        raise IgplError(f"{where}: {cell[:40]!r} is not a rating. Write a number, or leave the cell empty.")
    rating, own_scale = parsed
    if layout.site is layouts.MOVIELENS and rating == _HIDDEN_ON_MOVIELENS:
        return entry._replace(mark=Mark.DISMISSED)
    scale = own_scale or find_scale(record.get(SCALE, "")) or scale
    if (
        not (0 if isinstance(scale, OutOf) or layout.site is layouts.TMDB else scale.low)
        <= rating
        <= scale.high
    ):
        raise ScaleError(
            f"{where}: the rating {rating:g} is off the scale of {describe(scale)}. Correct it, or state the "
            f'file\'s own scale: head its column "rating (1-10)", say, or give the scale as 1-10.',
            "scale",
        )
    return entry._replace(mark=Mark.RATED, rating=max(rating, scale.low), scale=scale)


def _in_order_watched(entries: list[Entry], dates: list[str]) -> list[Entry]:
    """A diary in the order of its viewings, so that a rewatch's rating counts over an entry logged late."""
    days = pd.Series(dates, dtype="str").str.replace(r"[./]", "-", regex=True).str.extract(r"^([\d-]*)")[0]
    readings = (
        pd.to_datetime(days, format=form, errors="coerce") for form in ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y")
    )
    orders = {
        tuple(read.ffill().sort_values(kind="stable", na_position="first").index)
        for read in readings
        if (read.notna() | (days == "")).all()
    }
    return [entries[place] for place in orders.pop()] if len(orders) == 1 else entries

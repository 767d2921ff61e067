"""Read one person's ratings from a site's export or from their own list."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import pandas as pd

from igpl_engine.arguments import public
from igpl_engine.core.dataset import Dataset, Scale
from igpl_engine.core.questions import Question
from igpl_engine.core.scales import ScaleLike, as_scale
from igpl_engine.errors import IgplError
from igpl_engine.profiles import sites
from igpl_engine.profiles.entries import Entry, ImportedFile, Mark, as_mark
from igpl_engine.profiles.files import ChosenFiles, Part, choose_files, some_names
from igpl_engine.profiles.profile import Profile
from igpl_engine.profiles.resolving import to_profile
from igpl_engine.profiles.rows import Row, Sheet, as_series, read_sheet
from igpl_engine.reading import sources
from igpl_engine.reading.cells import Rows
from igpl_engine.reading.formats import choose_table, open_table, open_tables
from igpl_engine.reading.raw import RawTable
from igpl_engine.titles.matching import EITHER
from igpl_engine.titles.spelling import fold

MAX_BYTES = 50_000_000
MAX_ROWS = 100_000
_MAX_COLUMNS = 200
_MAX_CELLS = 5_000_000
_MOST_PEOPLE = 12
_LISTS_OF_A_BACKUP = ("movies", "shows", "anime")  # Simkl's
_NETFLIX_NOTE = "A thumb down counts as 1.5 stars of 5, a thumb up as 4, and two thumbs up as 5."

Source: TypeAlias = sources.TableLike | Sequence[sources.FileLike]
Lists: TypeAlias = str | Mapping[str, str] | None


class WhichList(Question):
    """A file's titles have no ratings, and its layout does not say whether they are seen or wanted."""

    file = ""


@public
def read_profile(
    source: Source,
    dataset: Dataset,
    *,
    scale: ScaleLike | None = None,
    encoding: str | None = None,
    unrated_as: Lists = None,
    person: str | None = None,
) -> Profile:
    """Read a path, an open file, bytes, a list of them or a frame, and match its rows to the items.

    `scale` is the file's own scale, as `(1, 10)` or `"1-10"`. Without it, a site's export is read on that
    site's scale and any other list on the data set's. `unrated_as` is the list, such as "seen" or
    "watchlist", for titles with no rating, or a dict of these by file name. `person` is whose rows to read
    where there are several, as in a Netflix account.
    """
    imported = read_entries(
        source, dataset, scale=scale, encoding=encoding, unrated_as=unrated_as, person=person
    )
    return to_profile(imported, dataset)


def read_entries(
    source: Source,
    dataset: Dataset,
    *,
    scale: ScaleLike | None = None,
    encoding: str | None = None,
    unrated_as: Lists = None,
    person: str | None = None,
) -> ImportedFile:
    stated = as_scale(scale)
    if isinstance(source, pd.DataFrame):
        choice = ChosenFiles([Part(sources.as_source(b""))], "", [])
        sheets = [(choice.parts[0], _sheet(open_table(source), dataset, stated))]
    else:
        choice = choose_files(source, MAX_BYTES)
        sheets = _sheets(choice.parts, dataset, stated, encoding)
    _mark_series([sheet for _, sheet in sheets])
    _keep_one_person([sheet for _, sheet in sheets], person)
    for part, sheet in sheets:
        _settle_lists(part, sheet, unrated_as, dataset, is_alone=len(choice.parts) == 1)
    entries = _entries([sheet for _, sheet in sheets])
    main = max(reversed(sheets), key=lambda pair: any(row.entry.scale for row in pair[1].rows))[1]
    if not entries and main.site is not sites.OWN:
        raise IgplError("This file has a header but no rows. Add some titles and ratings under it.")
    notes = [
        f"{part.source.name}: " * (len(choice.parts) > 1) + note
        for part, sheet in sheets
        for note in sheet.notes
    ]
    scales = Counter(entry.scale for entry in entries if entry.scale).most_common(1)
    notes += [f"Not read: {some_names(choice.unread)}."] * bool(choice.unread)
    notes += [_NETFLIX_NOTE] * bool(scales and main.site is sites.NETFLIX)
    return ImportedFile(entries, main.site.name, scales[0][0] if scales else None, tuple(notes), choice.name)


def _sheets(
    parts: list[Part], dataset: Dataset, stated: Scale | None, encoding: str | None
) -> list[tuple[Part, Sheet]]:
    sheets: list[tuple[Part, Sheet]] = []
    for part in parts:
        if len(parts) > 1 and part.source.size < 8 and part.source.start(8).strip() in (b"", b"[]", b"{}"):
            continue  # an export has a file for each list, also for an empty one
        try:
            tables = open_tables(part.source, encoding=encoding, spaced_words=False)
            lists = [table for table in tables if (table.sheet or "").lower() in _LISTS_OF_A_BACKUP]
            sheets += [
                (part, _sheet(table, dataset, stated)) for table in lists or [choose_table(tables, None)]
            ]
        except IgplError as error:
            if len(parts) > 1 and part.source.name not in error.message:
                raise type(error)(f"{part.source.name}: {error.message}", error.option) from None
            raise
        _check_rows(sum(len(sheet.rows) for _, sheet in sheets))
    if not sheets:
        raise IgplError("These files are empty. Export them again.")
    return sheets


def _sheet(table: RawTable, dataset: Dataset, stated: Scale | None) -> Sheet:
    """Rows are counted as they are read, as each row and cell takes many times its size in memory."""
    rows: Rows = []
    cells = 0
    for row in table.rows():
        _check_rows(len(rows))
        if any(row[_MAX_COLUMNS:]):
            raise IgplError(f"This file has over {_MAX_COLUMNS} columns. Give each title a row of its own.")
        rows.append(row[:_MAX_COLUMNS])
        if (cells := cells + len(rows[-1])) > _MAX_CELLS:
            raise IgplError("This file has too many cells for one person. Keep only titles and ratings.")
    sheet = read_sheet(rows, dataset, stated, table.has_header, table.name)
    sheet.notes += table.notes
    return sheet


def _check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise IgplError(
            f"A profile can have at most {MAX_ROWS:,} rows. Load many users' ratings as a data set."
        )


def _mark_series(sheets: list[Sheet]) -> None:
    """Netflix's thumb for a series has only its name. It is no film's, unless such a film was watched too."""
    series = {name for sheet in sheets for name in sheet.series}
    either = [row.entry for sheet in sheets for row in sheet.rows if row.entry.reference.medium == EITHER]
    series -= {fold(entry.label) for entry in either if series and entry.mark is Mark.SEEN}
    for sheet in sheets if series else ():
        sheet.rows = [
            as_series(row, row.entry.label)
            if sheet.site is sites.NETFLIX and fold(row.entry.label) in series
            else row
            for row in sheet.rows
        ]


def _keep_one_person(sheets: list[Sheet], person: str | None) -> None:
    shared = [sheet for sheet in sheets if any(row.person for row in sheet.rows)]
    people = list(dict.fromkeys(row.person for sheet in shared for row in sheet.rows if row.person))
    if len(people) <= 1 and (person is None or not people):
        return
    alike = [name for name in people if name.casefold() == str(person).strip().casefold()]
    if person in people or (person is not None and len(alike) == 1):
        chosen = person if person in people else alike[0]
        for sheet in shared:
            sheet.rows = [row for row in sheet.rows if row.person == chosen]
        return
    names = ", ".join(repr(name[:40]) for name in people[:_MOST_PEOPLE]) + ", …" * (
        len(people) > _MOST_PEOPLE
    )
    start = (
        f"This file holds several users' rows: {names}."
        if person is None
        else f"This file has no {person!r}, only {names}."
    )
    table = "" if shared[0].site is sites.NETFLIX else " To use them all, load it as a data set."
    answers = {name: {"person": name} for name in people} if len(people) <= _MOST_PEOPLE else None
    raise Question(f"{start} Say whose to read.{table}", "person", answers)


def _settle_lists(part: Part, sheet: Sheet, unrated_as: Lists, dataset: Dataset, is_alone: bool) -> None:
    """Put the rows that have no rating and name no list on one."""
    name = part.source.name
    implied = part.mark if sheet.site.names_its_files else None
    if not sheet.site.rates_what_is_seen and any(row.entry.scale for row in sheet.rows):
        implied = implied or Mark.SEEN  # a blank among ratings
    if isinstance(unrated_as, Mapping):
        given = unrated_as.get(name)
    else:
        given = unrated_as if is_alone or implied is None else None
    mark = implied if given is None else as_mark(given, "unrated_as")
    if mark is Mark.RATED:
        raise IgplError('A title with no rating can be "seen" or on the "watchlist".', "unrated_as")
    count = sum(row.is_open for row in sheet.rows)
    if count and mark is None and dataset.has_ratings:
        question = WhichList(
            f"{'This file' if name == 'table' else name} has {count:,} title(s) with no rating, and does not "
            "say whether you have seen them or want to. Say which.",
            "unrated_as",
            {"I have seen them": {"unrated_as": "seen"}, "I want to see them": {"unrated_as": "watchlist"}},
        )
        question.file = name
        raise question
    sheet.rows = [
        replace(row, entry=row.entry._replace(mark=mark)) if row.is_open and mark else row
        for row in sheet.rows
    ]


def _entries(sheets: list[Sheet]) -> list[Entry]:
    def film(row: Row) -> tuple[str, int | None, str]:
        return row.entry.label, row.entry.reference.year, row.entry.reference.medium

    namesakes = set()
    for sheet in sheets:
        addresses: dict[object, set[str]] = defaultdict(set)
        for row in sheet.rows:
            addresses[film(row)] |= {row.address} - {""}
        namesakes |= {key for key, found in addresses.items() if len(found) > 1}
    # Letterboxd's diary has the rating of each viewing, and its ratings.csv the one that holds now.
    letterboxd = [sheet for sheet in sheets if sheet.site is sites.LETTERBOXD]
    present = {film(row) for one in letterboxd if not one.is_diary for row in one.rows if row.entry.scale}
    entries = []
    for sheet in sheets:
        for row in sheet.rows:
            entry = row.entry
            if sheet.is_diary and sheet.site is sites.LETTERBOXD and film(row) in present:
                entry = entry._replace(mark=Mark.SEEN, rating=None, scale=None)
            if film(row) in namesakes and not entry.reference.item and sheet.site is not sites.OWN:
                entry = entry._replace(reference=entry.reference._replace(namesake=row.address or "unknown"))
            entries.append(entry)
    return entries

"""A list of titles as items of a data set, with no profile involved."""

import re
from typing import NamedTuple

import pandas as pd

from igpl_engine.arguments import public
from igpl_engine.core.columns import ITEM, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.errors import IgplError
from igpl_engine.profiles.cells import LONGEST_TITLE, parse_imdb_id
from igpl_engine.profiles.entries import FILM, Entry, ImportedFile, Mark
from igpl_engine.profiles.importing import MAX_ROWS, Source, read_entries
from igpl_engine.profiles.layouts import LETTERBOXD_LIST
from igpl_engine.profiles.resolving import to_profile
from igpl_engine.profiles.typed import without_bullet
from igpl_engine.reading.headings import names_role, plain_heading
from igpl_engine.titles.matching import Matcher, Reference, matcher_for
from igpl_engine.titles.spelling import split_year, with_year

_IMDB = re.compile(r"(?:\S*imdb\.com/\S*title/)?(tt\d{5,9})\b\S*")
_LOOSE_YEAR = re.compile(r"(.+?)[\s,;\-–—]+((?:18|19|20)\d\d)")


class ItemList(NamedTuple):
    items: list[str]  # in the list's order, each once
    missing: list[str]  # the titles that match nothing for sure, as they were written
    report: pd.DataFrame  # as a Profile's


@public
def read_list(source: Source, dataset: Dataset, *, encoding: str | None = None) -> ItemList:
    """The items of a Letterboxd or IMDb list export, or of any other file that `read_profile` reads."""
    imported = read_entries(source, dataset, encoding=encoding, unrated_as=Mark.WATCHLIST)
    return _item_list(imported.entries, dataset)


@public
def paste_list(text: str, dataset: Dataset) -> ItemList:
    """The items of pasted text: a title, an item id or an IMDb address on each line, or a whole CSV."""
    if not isinstance(text, str):
        raise IgplError(f"Give the titles as text, one on each line, not {type(text).__name__}.")
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    if not 0 < len(lines) <= MAX_ROWS:
        raise IgplError(f"Paste between 1 and {MAX_ROWS:,} titles, one on each line.")
    headings = [plain_heading(cell) for cell in re.split("[,;\t]", lines[0])]
    is_header = len(headings) > 1 and sum(names_role(name, TITLE, ITEM, YEAR) for name in headings) > 1
    if is_header or "title" in headings or lines[0].startswith(LETTERBOXD_LIST):
        return read_list(text.encode(errors="replace"), dataset, encoding="utf-8")
    matcher = matcher_for(dataset)
    if len(lines) == 1 and matcher.match(_reference(lines[0], matcher)).item is None:
        lines = re.split(r"\s*[,;]\s*(?=\S)(?!\s*\d{4}\b)", lines[0])[:MAX_ROWS]  # "Heat, Alien, Fargo"
    labels = [without_bullet(line)[:LONGEST_TITLE] for line in lines if line]
    return _item_list([Entry(Mark.WATCHLIST, _reference(one, matcher), one) for one in labels], dataset)


def _reference(line: str, matcher: Matcher) -> Reference:
    if found := _IMDB.fullmatch(line):
        return Reference(imdb_id=parse_imdb_id(found[1]))
    readings = [Reference(*split_year(line))]  # first, as "Blade Runner 2049" and "300" are titles
    if found := _LOOSE_YEAR.fullmatch(line):
        readings.append(Reference(found[1], int(found[2])))
    if line in matcher.rows:
        readings.insert(len(readings) if line.isdigit() else 0, matcher.reference(line))
    return next((reading for reading in readings if matcher.match(reading).item), readings[-1])


def _item_list(entries: list[Entry], dataset: Dataset) -> ItemList:
    report = to_profile(ImportedFile(entries, "", None), dataset).report
    films = report.drop_duplicates(FILM)
    missing = films[films[ITEM].isna()]
    return ItemList(
        films[ITEM].dropna().tolist(), list(map(with_year, missing[TITLE], missing[YEAR])), report
    )

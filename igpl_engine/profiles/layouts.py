"""Which column of a person's file holds what, also where its header does not say."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NoReturn

from igpl_engine.core.columns import IMDB_ID, ITEM, RATING, TIMESTAMP, TITLE, USER, YEAR
from igpl_engine.core.dataset import Scale
from igpl_engine.core.scales import find_scale
from igpl_engine.errors import IgplError
from igpl_engine.profiles.cells import is_year, show_of, whole_number
from igpl_engine.profiles.entries import Entry
from igpl_engine.profiles.sites import NETFLIX, TYPED, Site, site_of
from igpl_engine.reading.cells import Rows, filled_cells, is_rating, mostly_ratings
from igpl_engine.reading.headings import (
    CATALOGUE,
    LIST,
    MEDIUM,
    NEVER_A_RATING,
    ORIGINAL_TITLE,
    SCALE,
    SEEN,
    names_role,
    plain_heading,
)
from igpl_engine.reading.layout import Layout, find_layout
from igpl_engine.reading.raw import HEAD_ROWS
from igpl_engine.titles.matching import Matcher, Reference
from igpl_engine.titles.spelling import split_year

LETTERBOXD_LIST = "Letterboxd list export"
_EXPECTED = (
    "Give an export from Letterboxd, IMDb, Trakt, Simkl, Netflix, movielens.org, TMDB or Criticker, or a "
    "list whose first row names its columns: title,rating or item,rating."
)
_KEYS = (TITLE, ORIGINAL_TITLE, ITEM, IMDB_ID)
_ROLES = (*_KEYS, YEAR, RATING, MEDIUM, TIMESTAMP, USER, LIST, SEEN, SCALE, CATALOGUE)
_OUT_OF = re.compile(r"ratings?(?:outof)?(10|100)")
_ROWS_TRIED = 50


@dataclass(frozen=True)
class ProfileLayout:
    site: Site
    columns: dict[str, int]
    first_row: int
    width: int
    headings: list[str] = field(default_factory=list)
    scale: Scale | None = None  # as the rating column's heading states it

    def heading(self, role: str) -> str:
        return self.headings[self.columns[role]] if self.headings and role in self.columns else ""

    @property
    def has_viewing_dates(self) -> bool:
        return self.heading(TIMESTAMP).startswith(("watched", "viewed", "datewatched"))


def without_preamble(rows: Rows) -> Rows:
    """A Letterboxd list starts with a small table about the list itself."""
    if not rows[0][0].startswith(LETTERBOXD_LIST):
        return rows
    start = next((at for at, row in enumerate(rows) if row[:2] == ["Position", "Name"]), None)
    if start is None:
        raise IgplError("This Letterboxd list holds no films. Export it again.")
    return rows[start:]


def profile_layout(
    rows: Rows, matcher: Matcher, has_header: bool | None = None, file: str = ""
) -> ProfileLayout:
    is_export = site_of(list(map(plain_heading, rows[0]))) is not TYPED
    layout = find_layout(rows[:HEAD_ROWS], _ROLES, has_header=is_export or has_header)
    body, columns, site = rows[layout.start :], dict(layout.roles), site_of(layout.headings)
    # Netflix's short history has a header that anyone might type, so its name or its episodes must tell.
    if layout.headings == ("title", "date") and (
        "netflix" in file.lower() or any(show_of(row[0]) for row in body)
    ):
        site = NETFLIX
    if site is TYPED:
        if not columns.keys() & {*_KEYS, RATING} and "id" not in layout.headings:
            if has_header or USER in columns:
                _refuse_columns(layout)
            return _without_header(rows, matcher)
        _complete(columns, layout, body, matcher.rows)
    scale = None
    if RATING in columns:
        top = _OUT_OF.fullmatch(layout.headings[columns[RATING]])
        scale = find_scale(layout.names[columns[RATING]].lower()) or (top and Scale(1.0, float(top[1])))
    return ProfileLayout(site, columns, layout.start, len(layout.names), list(layout.headings), scale)


def _refuse_columns(layout: Layout) -> NoReturn:
    shown = ", ".join(name[:30] for name in layout.names[:8]) + ", …" * (len(layout.names) > 8)
    is_matrix = USER in layout.roles and len(layout.names) > 3
    hint = " A matrix with a column for each item is a data set, not one person's list." * is_matrix
    raise IgplError(f"No column is named title or item. The columns are: {shown}.{hint} {_EXPECTED}")


def check_are_titles(entries: list[Entry], layout: ProfileLayout, matcher: Matcher) -> None:
    """Any text has lines. With no heading to vouch for them, some must be known titles or ids."""
    is_vague = TITLE in layout.columns and RATING not in layout.columns and "tit" not in layout.heading(TITLE)
    if layout.headings and not is_vague:
        return
    ids = sum(entry.reference.item in matcher.rows for entry in entries)
    if all(entry.reference.item or " " not in entry.label for entry in entries) and ids > 2:
        return  # a list of ids, such as all that are in stock, of which the table need not know most
    tried = entries[:: len(entries) // _ROWS_TRIED + 1]
    matches = [matcher.match(entry.reference) for entry in tried]
    known = sum(
        bool(match.item or entry.reference.year or entry.reference.imdb_id or entry.reference.medium)
        or (bool(match.candidates) and (entry.rating is not None or len(tried) < 5))
        for entry, match in zip(tried, matches, strict=True)
    )
    if len(tried) > 2 and known < len(tried) / 5:
        example = next(entry.label for entry, match in zip(tried, matches, strict=True) if not match.item)
        raise IgplError(
            f"This does not look like a list of titles or ids from {matcher.name}: it has lines such as "
            f"{example[:60]!r}. {_EXPECTED}"
        )


def _complete(columns: dict[str, int], layout: Layout, body: Rows, ids: Container[str]) -> None:
    """Settle the columns of a person's own list that its header leaves open."""
    headings, named = layout.headings, [role for role in _KEYS if role in columns]
    # Beside titles, "id" is most likely the rows' numbers.
    spare = [at for at in layout.free() if headings[at] != "id"]
    numeric = [at for at in spare if mostly_ratings(filled_cells(body, at))]
    if not named and "id" in headings:
        columns[ITEM] = headings.index("id")
    elif not named:
        text = [at for at in spare if at not in numeric and filled_cells(body, at)] or spare
        if len(text) != 1:
            _refuse_columns(layout)
        columns[_key_role(filled_cells(body, text[0]), ids)] = text[0]
    elif ITEM in columns and TITLE not in columns and names_role(headings[columns[ITEM]], TITLE):
        at = columns.pop(ITEM)  # a heading such as "film" may stand over ids or titles
        keys = filled_cells(body, at)
        are_ids = headings[at] == "item" and 2 * sum(k in ids or bool(whole_number(k)) for k in keys) >= len(
            keys
        )
        columns[ITEM if are_ids else _key_role(keys, ids)] = at
    unnamed = [at for at in numeric if not NEVER_A_RATING.search(headings[at])]
    if RATING not in columns and unnamed:
        if len(unnamed) > 1 or len(spare) > 1:
            raise IgplError(
                f'No column is named rating. If {layout.names[unnamed[0]]!r} holds them, name it "rating".'
            )
        columns[RATING] = unnamed[0]
    layout.refuse_rivals(RATING)


def _without_header(rows: Rows, matcher: Matcher) -> ProfileLayout:
    item_ids = matcher.rows
    first = next((n for n, row in enumerate(rows) if any(map(is_rating, row[1:]))), None)
    if first is None:
        if 2 * sum(any(row[2:]) for row in rows) > len(rows) or all(any(row[1:]) for row in rows):
            raise IgplError(f"No ratings were found in this file. {_EXPECTED}")
        return ProfileLayout(TYPED, {_key_role(filled_cells(rows, 0), item_ids): 0}, 0, 1)
    body = rows[first:]
    widths = [len(row) for row in body if any(map(is_rating, row[1:]))]
    width = min(widths)
    even = [row for row in body if len(row) == width]
    filled = [place for place in range(width) if filled_cells(even, place)]
    key, *others = filled
    years = [place for place in others if all(map(is_year, filled_cells(even, place)))]
    numeric = [place for place in others if place not in years and mostly_ratings(filled_cells(even, place))]
    if not numeric and len(others) == 1 and not years:
        numeric = others
    may_start_with_user = _key_role(filled_cells(even, key), item_ids) == ITEM and len(others) > len(
        numeric + years
    )
    if len(numeric) > 1 or not (numeric or years) or may_start_with_user:
        raise IgplError(f"It is unclear which column holds what, as the file has no header. {_EXPECTED}")
    columns = {_key_role(filled_cells(body, key), item_ids): key}
    columns |= dict(zip([YEAR], years, strict=False)) | dict(zip([RATING], numeric, strict=False))
    above = [filled_cells([row], key) for row in rows[:first]]
    known = (n for n, cells in enumerate(above) if any(_names_an_item(cell, matcher) for cell in cells))
    return ProfileLayout(TYPED, columns, next(known, first), width)


def _names_an_item(cell: str, matcher: Matcher) -> bool:
    return cell in matcher.rows or matcher.match(Reference(*split_year(cell[:200]))).item is not None


def _key_role(cells: list[str], item_ids: Container[str]) -> str:
    """Ids or titles? "300" and "2012" are both, so the whole column decides."""
    if all(re.fullmatch(r"tt\d+", cell) and cell not in item_ids for cell in cells):
        return IMDB_ID
    text_ids = sum(cell in item_ids and not cell.isdigit() for cell in cells)
    if all(cell in item_ids or whole_number(cell) for cell in cells) or text_ids > len(cells) / 2:
        return ITEM
    return TITLE

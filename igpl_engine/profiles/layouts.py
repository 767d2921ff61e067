"""Which site wrote a person's file, and which column holds what where its header does not say."""

import re
from collections.abc import Container
from dataclasses import dataclass, field

from igpl_engine.core.columns import IMDB_ID, ITEM, RATING, TIMESTAMP, TITLE, USER, YEAR
from igpl_engine.core.dataset import Scale
from igpl_engine.core.scales import find_scale
from igpl_engine.errors import IgplError
from igpl_engine.profiles.cells import is_year, whole_number
from igpl_engine.reading.cells import Rows, filled_cells, is_rating, mostly_ratings
from igpl_engine.reading.headings import (
    CATALOGUE,
    LIST,
    MEDIUM,
    NEVER_A_RATING,
    ORIGINAL_TITLE,
    SCALE,
    names_role,
)
from igpl_engine.reading.layout import Layout, find_layout
from igpl_engine.reading.raw import HEAD_ROWS
from igpl_engine.titles.matching import Matcher, Reference
from igpl_engine.titles.spelling import split_year

_EXPECTED = (
    "Give an export from Letterboxd, IMDb, movielens.org, TMDB or Criticker, or a list whose first row "
    "names its columns: title,rating or item,rating."
)
_KEYS = (TITLE, ORIGINAL_TITLE, ITEM, IMDB_ID)
_ROLES = (*_KEYS, YEAR, RATING, MEDIUM, TIMESTAMP, USER, LIST, SCALE, CATALOGUE)


@dataclass(frozen=True)
class Site:
    name: str
    signs: frozenset[str] = frozenset()
    scale: Scale | None = None


LETTERBOXD = Site("Letterboxd", frozenset({"letterboxduri"}), Scale(0.5, 5.0))
TMDB = Site("TMDB", frozenset({"tmdbid", "yourrating"}), Scale(1.0, 10.0))
IMDB = Site("IMDb", frozenset({"const"}), Scale(1.0, 10.0))
MOVIELENS = Site("movielens.org", frozenset({"movieid", "imdbid", "averagerating"}), Scale(0.5, 5.0))
CRITICKER = Site("Criticker", frozenset({"score", "filmname", "imdbid"}), Scale(0.0, 100.0))
OWN = Site("IGPL Explorer", frozenset({"item", "catalogue", "scale"}))
TYPED = Site("Your own list")


@dataclass(frozen=True)
class ProfileLayout:
    site: Site
    columns: dict[str, int]
    first_row: int
    width: int
    headings: list[str] = field(default_factory=list)
    scale: Scale | None = None  # as the rating column's heading states it


def profile_layout(rows: Rows, matcher: Matcher, has_header: bool | None = None) -> ProfileLayout:
    if rows[0][0].startswith("Letterboxd list export"):
        raise IgplError("This Letterboxd list holds no ratings. Give the whole zip, or its ratings.csv.")
    layout = find_layout(rows[:HEAD_ROWS], _ROLES, has_header=has_header)
    if not layout.roles.keys() & {*_KEYS, RATING} and "id" not in layout.headings:
        return _without_header(rows, matcher)
    body, columns = rows[layout.start :], dict(layout.roles)
    sites = (OWN, LETTERBOXD, TMDB, IMDB, MOVIELENS, CRITICKER)
    site = next((site for site in sites if site.signs.issubset(layout.headings)), TYPED)
    if USER in columns and len(set(filled_cells(body, columns[USER]))) > 1:
        raise IgplError(
            "This table holds several users' ratings. Load it as a data set, or keep one user's rows."
        )
    if site is TYPED:
        _complete(columns, layout, body, matcher.rows)
    scale = find_scale(layout.names[columns[RATING]].lower()) if RATING in columns else None
    return ProfileLayout(site, columns, layout.start, len(layout.names), list(layout.headings), scale)


def _complete(columns: dict[str, int], layout: Layout, body: Rows, ids: Container[str]) -> None:
    """Settle the columns of a person's own list that its header leaves open."""
    headings, named = layout.headings, [role for role in _KEYS if role in columns]
    spare = [
        at for at in layout.free() if headings[at] != "id"
    ]  # beside titles, most likely the rows' numbers
    numeric = [at for at in spare if mostly_ratings(filled_cells(body, at))]
    if not named and "id" in headings:
        columns[ITEM] = headings.index("id")
    elif not named:
        text = [at for at in spare if at not in numeric and filled_cells(body, at)] or spare
        if len(text) != 1:
            raise IgplError(f"No column is named title or item. {_EXPECTED}")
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
        if any(any(row[2:]) for row in rows) or all(len(row) > 1 and row[1] for row in rows):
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

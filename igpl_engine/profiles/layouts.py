"""Which column of a person's file holds what, and which site wrote it."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from enum import Enum, auto

from igpl_engine.core.conversions import find_scale
from igpl_engine.core.dataset import Scale
from igpl_engine.errors import IgplError
from igpl_engine.profiles.cells import is_year, parse_rating, whole_number
from igpl_engine.titles.matching import Matcher, Reference
from igpl_engine.titles.spelling import fold, split_year

_ROWS_ABOVE_HEADER = 30
_EXPECTED = (
    "Give an export from Letterboxd, IMDb, movielens.org, TMDB or Criticker, or a list whose first row "
    "names its columns: title,rating or item,rating."
)


class Role(Enum):
    ITEM = auto()
    IMDB_ID = auto()
    TITLE = auto()
    ORIGINAL_TITLE = auto()
    YEAR = auto()
    RATING = auto()
    MEDIUM = auto()
    WATCHED = auto()
    USER = auto()
    LIST = auto()
    SCALE = auto()
    CATALOGUE = auto()


_KEYS = (Role.TITLE, Role.ORIGINAL_TITLE, Role.ITEM, Role.IMDB_ID)

# Of two names for one role, the earlier wins: TMDB's "Rating" is the community's, beside "Your Rating".
_HEADINGS = {
    Role.ITEM: "item itemid movieid filmid bookid productid animeid isbn asin id",
    Role.IMDB_ID: "const imdbid tconst imdb",
    Role.TITLE: "title filmname movietitle filmtitle moviename name film movie films movies titles itemname "
    "book booktitle titel titre titulo titolo pelicula filme",
    Role.ORIGINAL_TITLE: "originaltitle",
    Role.YEAR: "year releaseyear yearreleased released releasedate jahr annee ano anno jaar",
    Role.RATING: "yourrating yourated myrating myscore yourscore userrating rating rating10 score stars "
    "starrating ratings grade mark points bewertung note nota voto puntuacion valoracion",
    Role.MEDIUM: "titletype type",
    Role.WATCHED: "watcheddate",
    Role.USER: "user userid",
    Role.LIST: "list",
    Role.SCALE: "scale",
    Role.CATALOGUE: "catalogue",
}
_NEVER_A_RATING = re.compile(
    r"rank|position|^no$|^nr$|^$|runtime|minutes|length|date|average|imdb|votes|count"
)
_REMARK = re.compile(r"\(.*|\[.*|/.*|\bout of\b.*|\s-?\d+\s*(?:[-–]|to)\s*\d+$", re.S)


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
class Layout:
    site: Site
    columns: dict[Role, int]
    first_row: int
    width: int
    headings: list[str] = field(default_factory=list)
    scale: Scale | None = None  # as the rating column's heading states it


def find_layout(rows: list[list[str]], matcher: Matcher) -> Layout:
    if rows[0][0].startswith("Letterboxd list export"):
        raise IgplError("This Letterboxd list holds no ratings. Give the whole zip, or its ratings.csv.")
    headers = []
    for number, row in enumerate(rows[:_ROWS_ABOVE_HEADER]):
        headings = [fold(_REMARK.sub("", cell[:200])).replace(" ", "") for cell in row]
        columns = _roles(headings)
        if columns.keys() & {*_KEYS, Role.RATING} and not any(map(_is_rating, row)):
            headers.append((len(columns), sum(map(bool, row)), -number, headings, columns))
    if headers:
        _, filled, place, headings, columns = max(headers)
        # A lone "Films" above rows of several cells is the list's name, not its header.
        if filled > 1 or not any(any(row[1:]) for row in rows[1 - place :]):
            return _with_header(rows, -place, headings, columns, matcher.rows)
    return _without_header(rows, matcher)


def _roles(headings: list[str]) -> dict[Role, int]:
    found = {role: [h for h in names.split() if h in headings] for role, names in _HEADINGS.items()}
    return {role: headings.index(names[0]) for role, names in found.items() if names}


def _with_header(
    rows: list[list[str]], place: int, headings: list[str], columns: dict[Role, int], item_ids: Container[str]
) -> Layout:
    header, body = rows[place], rows[place + 1 :]
    sites = (OWN, LETTERBOXD, TMDB, IMDB, MOVIELENS, CRITICKER)
    site = next((site for site in sites if site.signs.issubset(headings)), TYPED)
    if Role.USER in columns and len(set(_column(body, columns[Role.USER]))) > 1:
        raise IgplError(
            "This table holds several users' ratings. Load it as a data set, or keep one user's rows."
        )
    if site is TYPED:
        _complete(columns, header, headings, body, item_ids)
    scale = find_scale(header[columns[Role.RATING]].lower()) if Role.RATING in columns else None
    return Layout(site, columns, place + 1, len(header), headings, scale)


def _complete(
    columns: dict[Role, int],
    header: list[str],
    headings: list[str],
    body: list[list[str]],
    ids: Container[str],
) -> None:
    """Settle the columns of a person's own list that its header leaves open."""
    heading = {role: headings[place] for role, place in columns.items()}
    if Role.TITLE in columns and heading.get(Role.ITEM) == "id":
        del columns[Role.ITEM]  # most likely the rows' own numbers
    if heading.get(Role.RATING) == "note" and not _mostly_ratings(_column(body, columns[Role.RATING])):
        del columns[Role.RATING]  # a remark in English, a rating in French and German
    spare = [place for place in range(len(header)) if place not in columns.values()]
    numeric = [place for place in spare if _mostly_ratings(_column(body, place))]
    named = [role for role in _KEYS if role in columns]
    if not named:
        text = [place for place in spare if place not in numeric and _column(body, place)] or spare
        if len(text) != 1:
            raise IgplError(f"No column is named title or item. {_EXPECTED}")
        columns[_key_role(_column(body, text[0]), ids)] = text[0]
    elif named == [Role.TITLE] and heading[Role.TITLE] in ("movie", "film", "book"):
        place = columns.pop(Role.TITLE)
        columns[_key_role(_column(body, place), ids)] = place
    elif named == [Role.ITEM] and heading[Role.ITEM] == "item":
        keys = _column(body, columns[Role.ITEM])
        if sum(key in ids or bool(whole_number(key)) for key in keys) < len(keys) / 2:
            columns[Role.TITLE] = columns.pop(Role.ITEM)
    unnamed = [place for place in numeric if not _NEVER_A_RATING.search(headings[place])]
    if Role.RATING not in columns and unnamed:
        if len(unnamed) > 1 or len(spare) > 1:
            raise IgplError(
                f'No column is named rating. If {header[unnamed[0]]!r} holds them, name it "rating".'
            )
        columns[Role.RATING] = unnamed[0]
    elif Role.RATING in columns and headings.count(headings[columns[Role.RATING]]) > 1:
        raise IgplError(f"Two columns are named {header[columns[Role.RATING]]!r}. Rename or remove one.")


def _without_header(rows: list[list[str]], matcher: Matcher) -> Layout:
    item_ids = matcher.rows
    first = next((n for n, row in enumerate(rows) if any(map(_is_rating, row[1:]))), None)
    if first is None:
        if any(any(row[2:]) for row in rows) or all(len(row) > 1 and row[1] for row in rows):
            raise IgplError(f"No ratings were found in this file. {_EXPECTED}")
        return Layout(TYPED, {_key_role(_column(rows, 0), item_ids): 0}, 0, 1)
    body = rows[first:]
    widths = [len(row) for row in body if any(map(_is_rating, row[1:]))]
    width = min(widths)
    even = [row for row in body if len(row) == width]
    filled = [place for place in range(width) if _column(even, place)]
    key, *others = filled
    years = [place for place in others if all(map(is_year, _column(even, place)))]
    numeric = [place for place in others if place not in years and _mostly_ratings(_column(even, place))]
    if not numeric and len(others) == 1 and not years:
        numeric = others
    may_start_with_user = _key_role(_column(even, key), item_ids) is Role.ITEM and len(others) > len(
        numeric + years
    )
    if len(numeric) > 1 or not (numeric or years) or may_start_with_user:
        raise IgplError(f"It is unclear which column holds what, as the file has no header. {_EXPECTED}")
    columns = {_key_role(_column(body, key), item_ids): key}
    columns |= dict(zip([Role.YEAR], years, strict=False)) | dict(zip([Role.RATING], numeric, strict=False))
    above = [_column([row], key) for row in rows[:first]]
    known = (n for n, cells in enumerate(above) if any(_names_an_item(cell, matcher) for cell in cells))
    return Layout(TYPED, columns, next(known, first), width)


def _names_an_item(cell: str, matcher: Matcher) -> bool:
    return cell in matcher.rows or matcher.match(Reference(*split_year(cell[:200]))).item is not None


def _key_role(cells: list[str], item_ids: Container[str]) -> Role:
    """Ids or titles? "300" and "2012" are both, so the whole column decides."""
    if all(re.fullmatch(r"tt\d+", cell) and cell not in item_ids for cell in cells):
        return Role.IMDB_ID
    text_ids = sum(cell in item_ids and not cell.isdigit() for cell in cells)
    if all(cell in item_ids or whole_number(cell) for cell in cells) or text_ids > len(cells) / 2:
        return Role.ITEM
    return Role.TITLE


def _column(rows: list[list[str]], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row) and row[place]]


def _is_rating(cell: str) -> bool:
    return parse_rating(cell) is not None


def _mostly_ratings(cells: list[str]) -> bool:
    return sum(map(_is_rating, cells[:200])) > len(cells[:200]) / 2

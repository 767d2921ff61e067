"""Years, ids and title types as sites write them and as people type them."""

import re

from igpl_engine.titles.spelling import fold

_YEAR = re.compile(r"(?<!\d)(?:18|19|20)\d\d(?!\d)")
_WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.'\s]\d{3})+|\d+)(?:[.,]00?)?")
_IMDB_ID = re.compile(r"(?:^|tt)0*(\d{1,9})(?:$|/)")
# IMDb translates its title types, so these are the stems that the languages share.
_MEDIA = {
    "mini-series": re.compile("mini|мини"),
    "game": re.compile("game|spiel$|jeu|juego|gioco|jogo|podcast"),
    "tv": re.compile("seri|episod|folge|aflevering|odcinek|avsnitt|сериал|эпизод|^tv$|show$|season"),
}


def parse_year(cell: str) -> int | None:
    """The year in a number or a date."""
    found = _YEAR.search(whole_number(cell) or cell)
    return int(found[0]) if found else None


def is_year(cell: str) -> bool:
    return _YEAR.fullmatch(whole_number(cell)) is not None


def whole_number(cell: str) -> str:
    """The digits of a number that a spreadsheet wrote as "2571.0" or "2,571", or else nothing."""
    found = _WHOLE_NUMBER.fullmatch(cell)
    return re.sub(r"\D", "", found[1]) if found else ""


def parse_imdb_id(cell: str) -> str:
    """The id as "tt0133093", also after a spreadsheet has dropped its leading zeros."""
    found = _IMDB_ID.search(whole_number(cell) or cell.lower())
    return f"tt{int(found[1]):07}" if found and int(found[1]) else ""


def parse_medium(title_type: str) -> str:
    folded = fold(title_type)
    return next((medium for medium, stems in _MEDIA.items() if stems.search(folded)), "")

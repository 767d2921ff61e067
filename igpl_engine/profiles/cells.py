"""Years, ids and title types and lists as sites write them and as people type them."""

import re

from igpl_engine.core.dataset import Scale
from igpl_engine.profiles.entries import Mark
from igpl_engine.reading.cells import parse_rating
from igpl_engine.titles.matching import EITHER
from igpl_engine.titles.spelling import fold

LONGEST_TITLE = 500
_YEAR = re.compile(r"(?<!\d)(?:18|19|20)\d\d(?!\d)")
_WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.'\s]\d{3})+|\d+)(?:[.,]00?)?")
_IMDB_ID = re.compile(r"(?:^|tt)0*(\d{1,9})(?:$|/)")
# IMDb translates its title types, so these are the stems that the languages share.
_MEDIA = {
    EITHER: re.compile(f"^{EITHER}$"),
    "mini-series": re.compile("mini|мини"),
    "game": re.compile("game|spiel$|jeu|juego|gioco|jogo|podcast"),
    "tv": re.compile("seri|episod|folge|aflevering|odcinek|avsnitt|сериал|эпизод|^tv$|show$|season"),
}
_EPISODE = re.compile(
    r"(.+?): (?:(?:Season|Series|Staffel|Saison|Temporada|Stagione|Seizoen) \d+\b|"
    r"(?:Limited Series|Miniseries?|(?:Part|Volume|Book|Collection) \d+): |Episode \d+$)"
)
_LISTS = {
    Mark.SEEN: re.compile("seen|watched|completed?|finished|done|watching|(on)?hold|dropped"),
    Mark.WATCHLIST: re.compile("(watch|wish)list|(plan|want)?to(watch|see)|wanted|planned|un(watched|seen)"),
    Mark.DISMISSED: re.compile("notinterest(ed|ing)"),
    Mark.LIKED: re.compile("liked|loved|favou?rites?"),
}
_NO = frozenset({"no", "n", "false", "0", "not yet", "nein", "non"})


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


def show_of(title: str) -> str:
    """The series, if the title is an episode's as streaming services write it: "Dark: Season 1: Lies"."""
    found = _EPISODE.match(title)
    return found[1] if found else ""


def parse_list(cell: str) -> Mark | None:
    word = fold(cell[:40]).replace(" ", "")
    return next((mark for mark, words in _LISTS.items() if words.fullmatch(word)), None)


def parse_seen(cell: str) -> Mark:
    """What a cell under "Seen" or "Watched" says. A tick or a date is a yes."""
    return Mark.WATCHLIST if cell.lower() in _NO or not cell else Mark.SEEN


def usual_scale(cells: list[str]) -> Scale:
    """A scale that holds these ratings, where the data set has none to read them on."""
    ratings = [rating[0] for rating in map(parse_rating, cells) if rating] or [1.0]
    usual = (Scale(0.5, 5.0), Scale(1.0, 10.0), Scale(min(0.0, *ratings), max(100.0, *ratings)))
    return next(scale for scale in usual if scale.low <= min(ratings) and max(ratings) <= scale.high)

"""The sites whose exports are read: how each is known, and what its rows say."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass

from igpl_engine.core.columns import IMDB_ID, RATING, TIMESTAMP, TITLE, USER, YEAR
from igpl_engine.core.dataset import Scale
from igpl_engine.profiles.cells import show_of
from igpl_engine.profiles.entries import NAMESAKE, Mark
from igpl_engine.reading.cells import parse_number
from igpl_engine.reading.headings import LIST, MEDIUM, SCALE
from igpl_engine.titles.matching import EITHER

ADDRESS = "address"  # what tells a film from its namesakes on the site
EPISODE = "episode"  # its whole name, where the title is its series'
TURNED_DOWN = "turned_down"

Record = dict[str, str]  # a row's cells by role
Cells = defaultdict[str, str]  # and by plain heading

_FIVE, _TEN = Scale(0.5, 5.0), Scale(1.0, 10.0)
_THUMBS: dict[float | None, str] = {1: "1.5", 2: "4", 3: "5"}  # down, up, and two up
# "(Episode 3)" in any language: a number beside one word. The parts of a film are no episodes.
_EPISODE_NUMBER = re.compile(
    r"(?i)(?<=\S)\s?\((?!part|vol)(?:[^\d()]{1,15}\d{1,4}[^\d()]{0,3}|\d{1,3}[^\d()]{1,10})\)$"
)
_GLIMPSE = re.compile(r"0?0:0\d:\d\d")  # under ten minutes


@dataclass(frozen=True)
class Site:
    """`signs` are sets of headings, any one of which gives the site away.

    `amend` gives what the common headings do not say of a row, or None for a row that means nothing.
    """

    name: str
    signs: tuple[str, ...] = ()
    scale: Scale | None = None
    amend: Callable[[Cells], Record | None] | None = None
    rates_what_is_seen: bool = False  # so a row with no rating is from some other list
    names_its_files: bool = False  # its lists share one layout, and only its names for them tell them apart


def _first(cells: Cells, headings: str) -> str:
    return next(filter(None, map(cells.get, headings.split())), "")


def _own(cells: Cells) -> Record:
    return {NAMESAKE: cells["namesake"], TURNED_DOWN: cells["turneddown"]}


def _letterboxd(cells: Cells) -> Record:
    is_diary = "watcheddate" in cells  # whose addresses are those of its entries, not of the films
    record = {TIMESTAMP: _first(cells, "watcheddate date")}
    if not is_diary:
        record[ADDRESS] = _first(cells, "letterboxduri url")
    elif record[TIMESTAMP]:
        record[LIST] = Mark.SEEN
    if out_of_ten := _first(cells, "rating10 ratings10"):
        record |= {RATING: out_of_ten, SCALE: "1 to 10"}
    return record


def _imdb(cells: Cells) -> Record:
    return {TIMESTAMP: _first(cells, "daterated created")}


def _movielens(cells: Cells) -> Record:
    return {RATING: "", LIST: Mark.DISMISSED} if re.fullmatch(r"-1(\.0)?", cells["rating"]) else {}


def _trakt(cells: Cells) -> Record:
    """Trakt's CSV and JSON, and Simkl's JSON, which has the same shape."""
    is_part = cells["type"] in ("episode", "season") or cells["episodetitle"]
    is_anime_film = _first(cells, "animetype showanimetype") == "movie"  # which Simkl files as a show
    is_show = (cells["type"] == "show" or cells["showtitle"]) and not is_anime_film
    watched = _first(cells, "watchedat lastwatchedat")
    return {
        TITLE: _first(cells, "title movietitle showtitle"),
        YEAR: _first(cells, "year movieyear showyear"),
        IMDB_ID: "" if is_part else _first(cells, "imdbid movieidsimdb showidsimdb"),  # it is the show's
        MEDIUM: "tv" if is_part or is_show else "",
        RATING: _first(cells, "userrating rating"),
        TIMESTAMP: _first(cells, "ratedat userratedat") or watched,
        LIST: cells["status"] or (Mark.SEEN if watched else ""),
    }


def _simkl(cells: Cells) -> Record:
    # "anime" holds films and series alike, and a mini-series is matched only by its exact title and year.
    return {LIST: cells["watchlist"]} | ({MEDIUM: "mini-series"} if cells["type"] == "anime" else {})


def _netflix(cells: Cells) -> Record | None:
    record = {
        USER: cells["profilename"],
        TITLE: _first(cells, "titlename title"),
        TIMESTAMP: _first(cells, "eventutcts starttime date"),
        MEDIUM: EITHER,
        RATING: "",
    }
    if episode := _EPISODE_NUMBER.search(record[TITLE]):
        name = re.sub(r"\s*:\s+", ": ", " ".join(record[TITLE][: episode.start()].split()))
        record |= {TITLE: show_of(name) or name.partition(": ")[0], MEDIUM: "tv", EPISODE: name}
    if "starttime" in cells or "date" in cells:
        is_glimpse = cells["supplementalvideotype"] or _GLIMPSE.fullmatch(cells["duration"])
        return None if is_glimpse else record | {LIST: Mark.SEEN}
    if "utctitleadddate" in cells:
        return record | {LIST: Mark.WATCHLIST}
    thumbs, stars = parse_number(cells["thumbsvalue"]), parse_number(cells["starvalue"])
    if thumbs in _THUMBS:
        return record | {RATING: _THUMBS[thumbs]}
    if stars == -1:
        return record | {LIST: Mark.DISMISSED}
    if stars and stars > 0:
        return record | {RATING: cells["starvalue"]}
    if thumbs == 0 or not cells["thumbsvalue"]:  # a rating that was taken back
        return None
    return record | {RATING: f"thumbs {cells['thumbsvalue']}"}  # which is reported as no rating


OWN = Site("IGPL Explorer", ("item catalogue scale",), amend=_own)
LETTERBOXD = Site(
    "Letterboxd", ("letterboxduri", "position name year url"), _FIVE, _letterboxd, names_its_files=True
)
TMDB = Site("TMDB", ("tmdbid yourrating",), _TEN, rates_what_is_seen=True)
MOVIELENS = Site(
    "movielens.org", ("movieid imdbid averagerating",), _FIVE, _movielens, rates_what_is_seen=True
)
CRITICKER = Site("Criticker", ("score filmname imdbid",), Scale(0.0, 100.0))
NETFLIX = Site(
    "Netflix",
    ("titlename thumbsvalue", "titlename starvalue", "titlename utctitleadddate", "supplementalvideotype"),
    _FIVE,
    _netflix,
)
FOR_LETTERBOXD = Site(
    "Letterboxd's import format",
    ("rating10", "ratings10", "watcheddate tmdbid", "watcheddate imdbid", "watcheddate rewatch"),
    _FIVE,
    _letterboxd,
)
TYPED = Site("Your own list")

_SITES = (
    OWN,
    LETTERBOXD,
    TMDB,
    Site("IMDb", ("const",), _TEN, _imdb, rates_what_is_seen=True),
    MOVIELENS,
    CRITICKER,
    NETFLIX,
    Site("Simkl", ("simklid watchlist",), _TEN, _simkl),
    Site("Simkl", ("movieidssimkl", "showidssimkl"), _TEN, _trakt),
    Site(
        "Trakt",
        ("traktid title", "movieidstrakt", "showidstrakt", "movieidsimdb", "movieidstmdb", "showidstmdb"),
        _TEN,
        _trakt,
        names_its_files=True,
    ),
    FOR_LETTERBOXD,
)


def site_of(headings: Collection[str]) -> Site:
    known = set(headings)
    return next((site for site in _SITES if any(known >= set(sign.split()) for sign in site.signs)), TYPED)

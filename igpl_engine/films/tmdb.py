"""Posters, plots and streaming services from TMDB, with the owner's own key. Without one, nothing is sent."""

import json
import os
import re
import time
from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple
from urllib.parse import urljoin

import requests

from igpl_engine.errors import IgplError
from igpl_engine.runtime.paths import home
from igpl_engine.runtime.writing import remove, written_whole
from igpl_engine.titles.spelling import names, words

FORMAT_VERSION = 1
ADDRESS_VARIABLE = "IGPL_TMDB_URL"
_NOTICE = (
    "This product uses TMDB and the TMDB APIs but is not endorsed, certified, or otherwise approved by TMDB. "
    "Where films stream is from JustWatch."
)
_API, _SITE = "https://api.themoviedb.org/3", "https://www.themoviedb.org"
_LOGO = (
    "/assets/2/v4/logos/v2/blue_short-8e7b30f73a4020692ccca9c88bafe5dcb6f8a62a4c6bc55cd9ba82bb2cd95f6c.svg"
)
_KEY, _TOKEN = re.compile(r"[0-9a-fA-F]{32}"), re.compile(r"[\w-]+\.[\w-]+\.[\w-]+", re.ASCII)
_POSTER_SIZE = "w185"
_WORKERS, _REQUESTS_A_SECOND = 4, 30  # TMDB allows about 40
_TIMEOUT, _LONGEST_PAUSE, _TRIES = 10, 30, 3
_KEPT_FOR, _FAILURE_KEPT_FOR = 86_400, 60  # seconds
_MOST_KEPT = 5000
_STREAMING = ("flatrate", "free", "ads")


@dataclass(frozen=True)
class Account:
    """`key` is TMDB's "API Key" or its "API Read Access Token". `country` is a code such as GB."""

    key: str = field(repr=False)
    country: str

    def __post_init__(self) -> None:
        if not (_KEY.fullmatch(self.key) or _TOKEN.fullmatch(self.key)):
            raise IgplError("That is not a key of TMDB's. Paste the whole API Key or API Read Access Token.")
        if not re.fullmatch("[A-Z]{2}", self.country):
            raise IgplError("Give the country as two letters, such as US, GB or IN.")


class Film(NamedTuple):
    imdb_id: str
    title: str
    year: int | None


class About(NamedTuple):
    """Each part is empty where TMDB has none."""

    poster: str = ""
    plot: str = ""
    services: tuple[str, ...] = ()
    services_page: str = ""


def credit() -> str:
    """In Markdown: the logo and the notice that TMDB's terms ask for wherever its data is shown."""
    logo = urljoin(os.environ.get(ADDRESS_VARIABLE, _SITE), _LOGO)
    return f"[![TMDB]({logo})]({_SITE}) {_NOTICE}"


def saved_account() -> Account | None:
    """A damaged file, or one from a newer version, counts as no key."""
    with suppress(OSError, ValueError, KeyError, TypeError, IgplError):
        record = json.loads(_account_path().read_bytes())
        if record["format_version"] <= FORMAT_VERSION:
            return Account(record["key"], record["country"])
    return None


def save_account(key: str, country: str) -> None:
    """It is kept only once TMDB has taken it, in a file that only this user can read."""
    account = Account(key.strip().removeprefix("Bearer "), country.strip().upper().replace("UK", "GB"))
    Tmdb(account).get("/configuration")
    with written_whole(_account_path()) as draft:
        draft.touch(0o600)
        draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **asdict(account)}))


def forget_account() -> None:
    remove(_account_path())


def _account_path() -> Path:
    return home() / "tmdb.json"


class Tmdb:
    """Looks films up in the background, each once a day, and keeps the answers in memory."""

    def __init__(self, account: Account) -> None:
        self.problem = ""  # why the last look-up failed
        self._account, self._is_closed = account, False
        self._pool, self._lock = ThreadPoolExecutor(_WORKERS), Lock()
        self._asked: OrderedDict[Film, tuple[float, Future[About]]] = OrderedDict()
        self._next_turn = 0.0

    def about(self, film: Film) -> About | None:
        """It never waits: None means that the answer is on its way. A failure gives an empty one."""
        with self._lock:
            asked_at, answer = self._asked.get(film, (0.0, None))
            has_failed = answer is not None and answer.done() and answer.exception() is not None
            if answer is None or time.time() - asked_at > (_FAILURE_KEPT_FOR if has_failed else _KEPT_FOR):
                self._asked[film] = time.time(), self._pool.submit(self._look_up, film)
                if len(self._asked) > _MOST_KEPT:
                    self._asked.popitem(last=False)[1][1].cancel()
                return None
        return About() if has_failed else answer.result() if answer.done() else None

    def close(self) -> None:
        """Send nothing more."""
        self._is_closed = True

    def get(self, path: str, **query: Any) -> dict[str, Any]:
        """One answer, which is empty where TMDB has no such thing. No message ever holds the key."""
        key, url = self._account.key, os.environ.get(ADDRESS_VARIABLE, _API).rstrip("/") + path
        headers = {} if _KEY.fullmatch(key) else {"Authorization": f"Bearer {key}"}
        query |= {} if headers else {"api_key": key}
        for _ in range(_TRIES):
            self._await_turn()
            try:
                answer = requests.get(url, query, headers=headers, timeout=_TIMEOUT, allow_redirects=False)
                if answer.status_code == HTTPStatus.OK:
                    return dict(answer.json())
            except (requests.RequestException, TypeError, ValueError):
                raise IgplError("TMDB could not be reached. Try again later.") from None
            if answer.status_code == HTTPStatus.NOT_FOUND and path != "/configuration":
                return {}
            if answer.status_code == HTTPStatus.UNAUTHORIZED:
                self.close()
            elif answer.status_code == HTTPStatus.TOO_MANY_REQUESTS:
                asked = answer.headers.get("Retry-After", "")
                self._pause(min(int(asked) if asked.isdecimal() else 1, _LONGEST_PAUSE))
            else:
                break
        raise IgplError(f"TMDB answered {answer.status_code}. Try again later.")

    def _await_turn(self) -> None:
        if not self._is_closed:
            with self._lock:
                turn = max(self._next_turn, time.monotonic())
                self._next_turn = turn + 1 / _REQUESTS_A_SECOND
            time.sleep(max(turn - time.monotonic(), 0))
        if self._is_closed:
            raise IgplError("TMDB refused the key. Copy it again from your account's API page there.")

    def _pause(self, seconds: float) -> None:
        with self._lock:
            self._next_turn = max(self._next_turn, time.monotonic() + seconds)

    @cached_property
    def _poster_folder(self) -> str:
        images = self.get("/configuration")["images"]
        return images["secure_base_url"] + _POSTER_SIZE

    def _look_up(self, film: Film) -> About:
        try:
            about = self._about(film)
        except IgplError as error:
            self.problem = error.message
            raise
        self.problem = ""
        return about

    def _about(self, film: Film) -> About:
        kind, found = self._find(film)
        if not found:
            return About()
        path, country = f"/{kind}/{int(found['id'])}", self._account.country
        offers: dict[str, Any] = {}
        with suppress(IgplError):  # a poster is worth showing without them
            offers = self.get(f"{path}/watch/providers").get("results", {}).get(country, {})
        services = dict.fromkeys(one["provider_name"] for way in _STREAMING for one in offers.get(way, ()))
        return About(
            self._poster_folder + found["poster_path"] if found.get("poster_path") else "",
            found.get("overview") or "",
            tuple(services),
            f"{_SITE}{path}/watch?locale={country}",
        )

    def _find(self, film: Film) -> tuple[str, dict[str, Any] | None]:
        """By IMDb's id or else by name and year. No poster is better than another film's."""
        if re.fullmatch("tt[0-9]+", film.imdb_id):
            found = self.get(f"/find/{film.imdb_id}", external_source="imdb_id")
            kind = "movie" if found.get("movie_results") else "tv"
            return kind, next(iter(found.get(f"{kind}_results", ())), None)
        if film.year is None:
            return "movie", None
        called = {words(name) for name in names(film.title)}
        for one in self.get("/search/movie", query=names(film.title)[0], year=film.year).get("results", ()):
            if called & {words(one.get("title", "")), words(one.get("original_title", ""))}:
                return "movie", one
        return "movie", None

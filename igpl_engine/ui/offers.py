"""The offer of today's films, where a visitor meets the catalogue's end. It fetches nothing unasked."""

import re
from datetime import date

import psutil
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from igpl_engine.core.columns import YEAR
from igpl_engine.datasets.downloads.getting import find_download
from igpl_engine.datasets.named import BEST_EDITION, EDITIONS, FILMS, NAMED, film_sources, installed_sources
from igpl_engine.films import tmdb
from igpl_engine.films.imdb.copies import CREDIT, IMDB, has_imdb
from igpl_engine.films.kinds import kind_of
from igpl_engine.ui import downloads
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors, plain

_DECLINED = "declined_films"
_STALE_DAYS, _VERY_STALE_DAYS = 7, 90  # before a refresh is offered: for a missing film, and unprompted
_MEMORY_FOR_THE_BEST = 7e9  # bytes; preparing ml-32m takes 4 GB of them
_YEAR = re.compile(r"\b20[0-9]{2}\b")
_WHAT = {IMDB: "IMDb's films up to today, with their people", BEST_EDITION: "MovieLens's 32 million ratings"}


def offer_on_first_page(session: Session) -> None:
    """Also the place of a running download's progress, and of its end."""
    if downloads.show_job(session) or not (session.may_download and _is_offered(session)):
        return
    sources = installed_sources()
    state = f"{sources.edition} {sources.imdb and sources.imdb.stamp}"
    if sources.imdb and not sources.imdb.has_people:
        state += " without people"  # not the offer that was declined before there were any to offer
    missing = _missing(_VERY_STALE_DAYS)
    if not missing or session.choices.get(_DECLINED) == state:
        return
    if IMDB not in missing:
        reason = "More people's ratings would make your lists better."
    elif sources.imdb and not sources.imdb.has_people:
        reason = "Casts and names would fit new films to your taste, and say why."
    else:
        reason = _the_end(session)
    with _offer(session, "first", reason, missing):
        if st.button("Not now", key="decline-films", type="tertiary"):
            session.choices.set(**{_DECLINED: state})
            st.rerun()


def offer_after_import(session: Session, too_new: int) -> None:
    if too_new:
        verb = "is" if too_new == 1 else "are"
        _offer_newer(session, "import", f"{too_new:,} of your films {verb} newer than this catalogue.")


def offer_in_search(session: Session, query: str, found: int) -> None:
    """Where a search finds nothing, or names a year after the catalogue's last."""
    if query.strip() and _is_offered(session):
        last = _last_year(session)
        if not found or any(last < int(year) <= date.today().year for year in _YEAR.findall(query)):
            _offer_newer(session, "search", f"Is it a newer film? {_the_end(session)}")


def offer_for_years(session: Session, first: int | None, last: int | None) -> None:
    """Where a filter asks for the catalogue's latest years, or for later ones."""
    if _is_offered(session):
        end = _last_year(session)
        if (first or 0) >= end - 2 or (last or 0) > end:
            _offer_newer(session, "years", _the_end(session))


def show_credit(session: Session) -> None:
    """IMDb's and TMDB's terms ask for these lines wherever their data is shown."""
    if has_imdb(session.dataset):
        st.caption(plain(CREDIT))
    if kind_of(session.dataset).is_on_film_sites and tmdb.saved_account():
        st.caption(tmdb.credit())


def _offer_newer(session: Session, place: str, reason: str) -> None:
    if not _is_offered(session):
        return
    missing = _missing(_STALE_DAYS)
    if IMDB not in missing:
        if session.dataset_name != FILMS and st.button(f"{reason} Use today's films", key=f"use-{place}"):
            session.choose_dataset(FILMS)
            st.rerun()
    elif downloads.is_running():
        st.caption(f"{reason} A download is running.")
    elif session.may_download:
        _offer(session, place, reason, missing)
    else:
        st.caption(f"{reason} This app's owner can bring them up to today.")


def _offer(session: Session, place: str, reason: str, names: list[str]) -> DeltaGenerator:
    """Gives the row of its buttons."""
    wanted = [find_download(name) for name in names]
    what = " and ".join(f"{_WHAT[one.name]} ({one.megabytes:,} MB)" for one in wanted)
    terms = " ".join(one.terms for one in wanted)
    box = st.container(border=True, key=f"offer-{place}", gap="xsmall")
    is_wide = place == "first"
    text, side = box.columns([3, 1], vertical_alignment="center") if is_wide else (box, box)
    text.markdown(f"**{reason}** Download {what}?  \n:small[:gray[{plain(terms)}]]")
    buttons = side.container(
        horizontal=True, gap="xsmall", horizontal_alignment="right" if is_wide else "left"
    )
    with box, clear_errors():
        words = "Get today's films" if IMDB in names else "Download"
        if buttons.button(words, key=f"get-{place}", icon=":material/download:"):
            session.choose_dataset(FILMS)
            downloads.start(session, dict.fromkeys(names, ()))
    return buttons


def _is_offered(session: Session) -> bool:
    """Only on MovieLens's own films. A table that was saved as "films" with 0.1.0 keeps that name."""
    return session.dataset_name in (FILMS, *EDITIONS) and FILMS not in session.library


def _missing(stale_days: int) -> list[str]:
    copy = installed_sources().imdb
    is_fresh = copy is not None and (date.today() - copy.day).days < stale_days and copy.has_people
    fits = psutil.virtual_memory().total >= _MEMORY_FOR_THE_BEST
    return [IMDB] * (not is_fresh) + [BEST_EDITION] * (fits and not NAMED[BEST_EDITION].installed)


def _the_end(session: Session) -> str:
    if session.dataset_name == FILMS and (copy := film_sources().imdb):
        return f"These films are as of {copy.day.day} {copy.day:%B %Y}."
    return f"These films end in {_last_year(session)}."


def _last_year(session: Session) -> int:
    return int(session.dataset.items[YEAR].max())

"""The controls above the list. Each profile has its own, and most are kept for each data set apart."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from igpl_engine.profiles.entries import Mark
from igpl_engine.recommend.filters import Filters
from igpl_engine.ui.choices import scoped
from igpl_engine.ui.recommend.overview import overview_of
from igpl_engine.ui.session import Session

_DISCOVERY = {
    "Well known": 0.0,
    "Familiar": 0.25,
    "In between": 0.5,
    "Lesser known": 0.75,
    "Hidden gems": 1.0,
}
_WATCHLIST = {"include": "Mix it in", "only": "Only", "exclude": "Leave it out"}
_LENGTHS = (5, 10, 20, 50, 100)
# The choices that Clear filters resets.
_FILTERS = ("genres", "without_genres", "years", "min_ratings", "watchlist", "again")
_LAST_YEAR = 9999


@dataclass(frozen=True)
class Steering:
    filters: Filters
    length: int


def read_steering(session: Session) -> Steering:
    """The saved choices, less whatever this data set no longer has."""
    overview, choices = overview_of(session.dataset), session.choices
    saved = {name: choices.get(_name(session, name)) for name in (*_FILTERS, "discovery")}
    first, last = (overview.years and saved["years"]) or (None, None)
    filters = Filters(
        genres=tuple(genre for genre in saved["genres"] or () if genre in overview.genres),
        without_genres=tuple(genre for genre in saved["without_genres"] or () if genre in overview.genres),
        from_year=first,
        to_year=last,
        min_ratings=saved["min_ratings"],
        watchlist=saved["watchlist"] or "include",
        again=bool(saved["again"]),
        discovery=_DISCOVERY.get(saved["discovery"], 0.0),
    )
    return Steering(filters, choices.get("length", 10))


def show_steering(session: Session, steering: Steering) -> None:
    level = next(name for name, value in _DISCOVERY.items() if value == steering.filters.discovery)
    with st.container(key="discovery", width="stretch"):
        chosen = _saved(session, "discovery", level)
        st.select_slider("From well known to hidden gems", _DISCOVERY, label_visibility="collapsed", **chosen)
    with st.container(horizontal=True, gap="xsmall", width="content"):
        menu = st.popover("Filters", icon=":material/tune:", key="filters", on_change="rerun")
        if menu.open:
            with menu:
                _show_filters(session, steering)
        if not session.is_for_user:
            _show_together(session)


def filter_words(session: Session, filters: Filters) -> list[str]:
    """The filters that are on, each in a few words."""
    later = session.words.marks[Mark.WATCHLIST].shelf.lower()
    words = [
        " or ".join(filters.genres),
        *(f"no {genre}" for genre in filters.without_genres),
        filters.from_year and f"from {filters.from_year}",
        filters.to_year and f"up to {filters.to_year}",
        filters.min_ratings and f"{filters.min_ratings:,}+ {_crowd(session)}",
        {"only": f"{later} only", "exclude": f"{later} left out"}.get(filters.watchlist),
        filters.again and "repeats allowed",
    ]
    return [str(word) for word in words if word]


def clear_filters(session: Session) -> None:
    session.choices.set(**{_name(session, name): None for name in _FILTERS})


def _show_filters(session: Session, steering: Steering) -> None:
    overview, filters, saved = overview_of(session.dataset), steering.filters, partial(_saved, session)
    if genres := overview.genres:
        kinds = "genres" if session.dataset.is_films else "categories"
        st.multiselect(
            f"Any of these {kinds}", genres, placeholder="Any", **saved("genres", list(filters.genres))
        )
        without = saved("without_genres", list(filters.without_genres))
        st.multiselect(f"None of these {kinds}", genres, placeholder="None left out", **without)
    if overview.years:
        _show_years(session, [filters.from_year, filters.to_year], overview.years)
    least, label = saved("min_ratings", filters.min_ratings), f"Least number of {_crowd(session)}"
    st.number_input(label, 1, None, None, 5, placeholder="Let the model decide", **least)
    if not session.is_for_user:
        mode, label = saved("watchlist", filters.watchlist), session.words.marks[Mark.WATCHLIST].shelf
        st.segmented_control(label, _WATCHLIST, format_func=_WATCHLIST.__getitem__, required=True, **mode)
    about = "What is in the history already may be offered too, as for things that people buy again."
    st.toggle(f"Offer {session.noun}s again", help=about, **saved("again", filters.again))
    length = session.choices.widget("length", steering.length)
    st.segmented_control("Length of the list", _LENGTHS, required=True, **length)


def _show_years(session: Session, chosen: list[int | None], span: tuple[int, int]) -> None:
    name = _name(session, "years")

    def save(end: int, year: int | None) -> None:
        """One end that passes the other takes it along."""
        years: list[Any] = list(session.choices.get(name) or (None, None))
        years[end] = year
        is_crossed = None not in years and years[0] > years[1]
        session.choices.set(**{name: [year, year] if is_crossed else years})

    with st.container(horizontal=True):
        for end, label in enumerate(("From year", "To year")):
            kept = session.choices.widget(f"{name}-{end}", chosen[end], save=partial(save, end))
            st.number_input(label, -_LAST_YEAR, _LAST_YEAR, None, placeholder=str(span[end]), **kept)


def _show_together(session: Session) -> None:
    others = {number: name for number, name in session.profiles.items() if number != session.profile_id}
    menu = st.popover("Together", icon=":material/group:", key="together", on_change="rerun")
    if menu.open and others:
        name = scoped("company", of=session.profile_id)
        chosen = session.choices.widget(name, session.company, labels=others)
        menu.multiselect(
            "Also pick for", others, format_func=others.__getitem__, placeholder="Other profiles", **chosen
        )
        menu.caption("The list then holds what is new to all of you, and nobody should hate.")
    elif menu.open:
        menu.write("To pick for several people, add a profile for each with **Edit** in the sidebar.")


def _crowd(session: Session) -> str:
    return "ratings" if session.has_ratings else "people"


def _saved(session: Session, choice: str, value: Any) -> dict[str, Any]:
    return session.choices.widget(_name(session, choice), value)


def _name(session: Session, choice: str) -> str:
    whose = "users" if session.is_for_user else session.profile_id
    return scoped(choice, None if choice == "discovery" else session.dataset_name, whose)

"""The controls above the list. Each profile has its own, and most are kept for each data set apart."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from igpl_engine.core.dataset import DAY
from igpl_engine.films.kinds import SERIES, kind_of
from igpl_engine.profiles.entries import Mark
from igpl_engine.recommend.filters import Filters
from igpl_engine.ui.choices import scoped
from igpl_engine.ui.recommend.column_rules import CHOICES, ColumnRules, rule_words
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
_RECENCY = {"All time": 0.0, "In between": 0.5, "Recent": 1.0}
_USUAL = "Usual"
_LENGTHS = (5, 10, 20, 50, 100)
# The choices that Clear filters resets.
_FILTERS = (
    *("genres", "without_genres", "years", "runtime", "new_releases", "min_ratings"),
    *("watchlist", "again", "whole_series", "recency"),
    *CHOICES,
)
_LARGEST = 9999  # a year, or a number of minutes


@dataclass(frozen=True)
class Steering:
    filters: Filters
    length: int


def read_steering(session: Session) -> Steering:
    """The saved choices, less whatever this data set no longer has."""
    overview, choices = overview_of(session.dataset), session.choices
    saved = {name: choices.get(_name(session, name)) for name in (*_FILTERS, "discovery")}
    first, last = (overview.years and saved["years"]) or (None, None)
    shortest, longest = (overview.has_runtimes and saved["runtime"]) or (None, None)
    filters = Filters(
        genres=tuple(genre for genre in saved["genres"] or () if genre in overview.genres),
        without_genres=tuple(genre for genre in saved["without_genres"] or () if genre in overview.genres),
        from_year=first,
        to_year=last,
        new_releases=bool(saved["new_releases"] and overview.years),
        min_runtime=shortest,
        max_runtime=longest,
        whole_series=bool(saved["whole_series"]),
        recency=_RECENCY.get(saved["recency"]) if _has_dates(session) else None,
        min_ratings=saved["min_ratings"],
        watchlist=saved["watchlist"] or "include",
        again=saved["again"] or None,
        discovery=_DISCOVERY.get(saved["discovery"], 0.0),
        **_column_rules(session).read(),
    )
    return Steering(filters, choices.get(_name(session, "length"), choices.get("length", 10)))


def show_steering(session: Session, steering: Steering) -> None:
    level = next(name for name, value in _DISCOVERY.items() if value == steering.filters.discovery)
    with st.container(key="discovery", width="stretch"):
        chosen = _saved(session, "discovery", level)
        st.select_slider("From well known to hidden gems", _DISCOVERY, label_visibility="collapsed", **chosen)
    with st.container(horizontal=True, gap="xsmall", width="content"):
        if first_new_year := overview_of(session.dataset).first_new_year:
            is_on = steering.filters.new_releases
            st.button(
                "New releases",
                type="primary" if is_on else "secondary",
                help=f"Only {session.noun}s from {first_new_year} on",
                on_click=partial(session.choices.set, **{_name(session, "new_releases"): not is_on}),
            )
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
        filters.new_releases and f"new releases, from {overview_of(session.dataset).first_new_year}",
        filters.min_runtime and f"at least {filters.min_runtime} min",
        filters.max_runtime and f"at most {filters.max_runtime} min",
        filters.min_ratings and f"{filters.min_ratings:,}+ {_crowd(session)}",
        {"only": f"{later} only", "exclude": f"{later} left out"}.get(filters.watchlist),
        *rule_words(session.dataset, filters),
        filters.again and ("repeats only" if filters.again == "only" else "repeats allowed"),
        filters.whole_series and "whole series",
        *(f"taste: {name.lower()}" for name, value in _RECENCY.items() if value == filters.recency),
    ]
    return [str(word) for word in words if word]


def clear_filters(session: Session) -> None:
    session.choices.set(**{_name(session, name): None for name in _FILTERS})


def _show_filters(session: Session, steering: Steering) -> None:
    overview, filters, saved = overview_of(session.dataset), steering.filters, partial(_saved, session)
    if _has_dates(session):
        level = next((name for name, value in _RECENCY.items() if value == filters.recency), _USUAL)
        about = "How far the dates in the history count. Usually, little for what was entered in bulk."
        st.segmented_control(
            "Taste", [_USUAL, *_RECENCY], required=True, help=about, **saved("recency", level)
        )
    if genres := overview.genres:
        kinds = kind_of(session.dataset).genres
        st.multiselect(
            f"Any of these {kinds}", genres, placeholder="Any", **saved("genres", list(filters.genres))
        )
        without = saved("without_genres", list(filters.without_genres))
        st.multiselect(f"None of these {kinds}", genres, placeholder="None left out", **without)
    if overview.years:
        ends = {"From year": str(overview.years[0]), "To year": str(overview.years[1])}
        _show_range(session, "years", [filters.from_year, filters.to_year], ends, -_LARGEST)
    if overview.has_runtimes:
        ends = {"Shortest, in minutes": "Any", "Longest, in minutes": "Any"}
        _show_range(session, "runtime", [filters.min_runtime, filters.max_runtime], ends, 1)
    _column_rules(session).show()
    least, label = saved("min_ratings", filters.min_ratings), f"Least number of {_crowd(session)}"
    st.number_input(label, 1, None, None, 5, placeholder="Let the model decide", **least)
    if not session.is_for_user:
        mode, label = saved("watchlist", filters.watchlist), session.words.marks[Mark.WATCHLIST].shelf
        st.segmented_control(label, _WATCHLIST, format_func=_WATCHLIST.__getitem__, required=True, **mode)
    about = "What is in the history already may be offered too, as for things that people buy again."
    st.toggle(f"Offer {session.noun}s again", help=about, **saved("again", bool(filters.again)))
    if filters.again:
        name = _name(session, "again")
        only = session.choices.widget(
            f"{name}-only",
            filters.again == "only",
            save=lambda on: session.choices.set(**{name: "only" if on else True}),
        )
        st.toggle("Only what is in the history", **only)
    if SERIES in kind_of(session.dataset).columns:
        about = "Otherwise a series takes one place, with its first film that is not in the history."
        st.toggle("List every film of a series", help=about, **saved("whole_series", filters.whole_series))
    length = saved("length", steering.length)
    st.segmented_control("Length of the list", _LENGTHS, required=True, **length)


def _show_range(
    session: Session, choice: str, chosen: list[int | None], ends: dict[str, str], lowest: int
) -> None:
    """Two fields. `ends` has the label of each, and what it shows while it is empty."""
    name = _name(session, choice)

    def save(end: int, value: int | None) -> None:
        """One end that passes the other takes it along."""
        values: list[Any] = list(session.choices.get(name) or (None, None))
        values[end] = value
        is_crossed = None not in values and values[0] > values[1]
        session.choices.set(**{name: [value, value] if is_crossed else values})

    with st.container(horizontal=True):
        for end, (label, placeholder) in enumerate(ends.items()):
            kept = session.choices.widget(f"{name}-{end}", chosen[end], save=partial(save, end))
            st.number_input(label, lowest, _LARGEST, None, placeholder=placeholder, **kept)


def _has_dates(session: Session) -> bool:
    """Whether the history has an order, and the model and the data can make use of one."""
    if session.dataset.arrays.timestamps is None or not session.card().mixes:
        return False
    step = DAY if session.has_ratings else 1
    return session.is_for_user or len({time // step for time in session.profile.times.values()}) > 1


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


def _column_rules(session: Session) -> ColumnRules:
    return ColumnRules(session.dataset, session.choices, partial(_name, session))


def _crowd(session: Session) -> str:
    return "ratings" if session.has_ratings else "people"


def _saved(session: Session, choice: str, value: Any) -> dict[str, Any]:
    return session.choices.widget(_name(session, choice), value)


def _name(session: Session, choice: str) -> str:
    whose = "users" if session.is_for_user else session.profile_id
    return scoped(choice, None if choice in ("discovery", "length") else session.dataset_name, whose)

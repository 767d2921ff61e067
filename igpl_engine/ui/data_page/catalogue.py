"""The data sets that there are: the visitor's own tables, and the public ones to download."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from igpl_engine.data.library import Library
from igpl_engine.datasets.downloads.getting import find_download
from igpl_engine.datasets.named import FILMS, film_sources, listed
from igpl_engine.films.imdb.copies import CREDIT, IMDB, TERMS
from igpl_engine.ui import downloads, posters
from igpl_engine.ui.data_page import tabs
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors, counted, plain


def show(session: Session) -> None:
    if tables := session.library.tables():
        st.subheader("Your tables", anchor=False)
    for table in tables:
        sizes = (table.ratings, table.row_noun), (table.users, "user"), (table.items, "item")
        about = plain(table.problem) if table.problem else " · ".join(counted(*size) for size in sizes)
        _, actions = _card(table.name, about)
        with actions:
            with st.popover("Delete", key=f"ask-{table.name}"), clear_errors():
                st.markdown(f"Delete **{plain(table.name)}**, and any ratings added to it, for good?")
                if st.button("Yes, delete it", key=tabs.form_key(f"delete-{table.name}")):
                    tabs.finish(
                        partial(_delete, session.library, table.name, session.dataset_name), "Deleting…"
                    )
            if not table.problem:
                _offer_use(session, table.name)

    st.subheader("Public data sets", anchor=False)
    if not session.may_download:
        st.caption("Only this app's owner can install more of these. You can bring a table of your own.")
    for entry in (one for one in listed() if one.installed or not one.origin):  # the rest has no address
        films = f"films up to {entry.last_year}" if entry.last_year else "items have no titles"
        about = f"{entry.ratings:,} ratings from {entry.scale.low:g} to {entry.scale.high:g} · {films}"
        if entry.is_clicks:
            about = f"{entry.ratings:,} events with no ratings"
        if entry.name == FILMS:
            _show_films(session, about, entry.terms)
            continue
        _, actions = _card(entry.name, about + _size(entry.name, not entry.installed), entry.terms)
        with actions, clear_errors():
            if entry.installed:
                _offer_use(session, entry.name)
            else:
                _offer_install(session, entry.name)
        downloads.show_job(session, entry.name)


def _delete(library: Library, name: str, in_use: str) -> tabs.Outcome:
    library.delete(name)
    return tabs.Outcome(FILMS if name == in_use else in_use, tabs.DATA_SETS, f"Deleted {name}.")


def _show_films(session: Session, about: str, terms: str) -> None:
    """The data set `films`, and under it IMDb's part of it."""
    sources = film_sources()
    if FILMS in session.library:
        st.caption(f"Your table {FILMS} hides the data set of that name. Export and delete it to see that.")
    else:
        with _card(FILMS, f"{about} · now {plain(sources.edition)}", terms)[1]:
            _offer_use(session, FILMS)
    since = f" · installed on {sources.imdb.day}" if sources.imdb else ""
    if sources.imdb and not sources.imdb.has_people:
        since += ", without casts and names, which a refresh adds"
    about = f"the well-known films up to today, as a part of “{FILMS}”{_size(IMDB, True)}{since}"
    with _card(IMDB, about, f"{TERMS} {CREDIT}" if sources.imdb else TERMS)[1], clear_errors():
        _offer_install(session, IMDB, is_installed=bool(sources.imdb))
    downloads.show_job(session, IMDB)
    posters.show_settings(session)


def _size(name: str, is_wanted: bool) -> str:
    megabytes = find_download(name).megabytes
    return f" · {megabytes:,} MB" if megabytes and is_wanted else ""


def _card(name: str, about: str, terms: str = "") -> tuple[DeltaGenerator, DeltaGenerator]:
    """A card, and the place for its buttons."""
    card = st.container(border=True, key=f"set-{name}")
    text, actions = card.columns([5, 3], vertical_alignment="center")
    text.markdown(f"**{plain(name)}** · {about}" + (f"  \n:small[:gray[{plain(terms)}]]" if terms else ""))
    return card, actions.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center")


def _offer_use(session: Session, name: str) -> None:
    if name == session.dataset_name:
        st.badge("In use", icon=":material/check:", color="primary")
    elif st.button("Use", key=f"use-{name}"):
        tabs.finish(lambda: tabs.Outcome(name, tabs.OVERVIEW, f"Every page now uses {name}."))


def _offer_install(session: Session, name: str, is_installed: bool = False) -> None:
    if not session.may_download:
        st.badge("Installed" if is_installed else "Not installed", color="gray")
        return
    by_hand = st.popover("I have the file", key=downloads.job_key(f"have-{name}"), on_change="rerun")
    if by_hand.open:
        with by_hand:
            downloads.offer_by_hand(session, name, name)
    words = "Refresh" if is_installed else "Download"
    if st.button(words, key=f"download-{name}", icon=":material/download:", disabled=downloads.is_running()):
        downloads.start(session, {name: ()})

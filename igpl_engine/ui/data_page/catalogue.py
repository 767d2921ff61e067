"""The data sets that there are: the visitor's own tables, and the public ones to download."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from igpl_engine.datasets.downloads import download, install
from igpl_engine.datasets.named import BUNDLED, NAMED, NamedDataset
from igpl_engine.errors import IgplError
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
                if st.button("Yes, delete it", key=f"delete-{table.name}"):
                    session.library.delete(table.name)
                    if table.name == session.dataset_name:
                        session.choose_dataset(BUNDLED)
                    st.rerun()
            if not table.problem:
                _offer_use(session, table.name)

    st.subheader("Public data sets", anchor=False)
    if not session.may_download:
        st.caption("Only this app's owner can install more of these. You can bring a table of your own.")
    for entry in NAMED.values():
        films = f"films up to {entry.last_year}" if entry.last_year else "items have no titles"
        about = f"{entry.ratings:,} ratings from {entry.scale.low:g} to {entry.scale.high:g} · {films}"
        card, actions = _card(entry.name, about, entry.terms)
        if entry.installed:
            with actions:
                _offer_use(session, entry.name)
        elif session.may_download:
            with card, clear_errors():
                _offer_install(session, entry, actions)
        else:
            actions.badge("Not installed", color="gray")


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
        tabs.switch_to(session, name, tabs.OVERVIEW, f"Every page now uses {name}.")


def _offer_install(session: Session, entry: NamedDataset, actions: DeltaGenerator) -> None:
    with actions.popover("I have the file", key=tabs.form_key(f"have-{entry.name}")):
        st.markdown(f"Get [the file]({entry.url}) in your browser, and then drop it here as it is.")
        file = st.file_uploader(f"The file of {plain(entry.name)}", key=tabs.form_key(f"file-{entry.name}"))
        supplied = st.button("Install", key=f"install-{entry.name}", disabled=file is None)
    if actions.button("Download", key=f"download-{entry.name}", icon=":material/download:"):
        _download(entry)
    elif supplied and file:
        with st.spinner("Checking and unpacking…", show_time=True):
            install(entry.name, file)
    else:
        return
    tabs.switch_to(
        session, entry.name, tabs.OVERVIEW, f"{entry.name} is installed, and every page now uses it."
    )


def _download(entry: NamedDataset) -> None:
    bar = st.progress(0.0, "Connecting…")

    def report(done: int, total: int | None) -> None:
        size = f"{done / 1e6:,.1f}" + (f" of {total / 1e6:,.1f}" if total else "")
        text = (
            "Checking and unpacking…" if done == total else f"{size} MB. Stay on this tab until it is done."
        )
        bar.progress(done / total if total else 0.0, text)

    try:
        download(entry.name, report)
    except IgplError as error:
        command = f"run `igpl datasets install {entry.name} FILE`"
        raise IgplError(error.message.replace(command, "choose “I have the file”")) from error
    finally:
        bar.empty()

"""The tab of a profile's ratings and lists, to change or download."""

import math
from functools import partial

import streamlit as st

from igpl_engine.core.dataset import Dataset
from igpl_engine.data.profile_export import backup_csv
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.profiles.entries import Mark
from igpl_engine.ui.recommend.shelf import show_shelf
from igpl_engine.ui.session import Session


def show_mine(session: Session) -> None:
    profile, dataset, words = session.profile, session.dataset, session.words
    members = {
        Mark.RATED: sorted(profile.ratings, key=lambda item: profile.times.get(item, -math.inf)),
        Mark.WATCHLIST: sorted(profile.watchlist),
        Mark.SEEN: sorted(profile.seen, key=lambda item: (profile.times.get(item, 0), item)),
        Mark.DISMISSED: sorted(profile.dismissed),
    }
    names = {Mark.RATED: "Rated"} if dataset.has_ratings else {}
    names |= {mark: one.shelf for mark, one in words.marks.items()}
    first = next(iter(names))
    mark = st.pills(
        "List",
        names,
        default=first,
        required=True,
        format_func=names.__getitem__,
        label_visibility="collapsed",
    )
    if members[mark]:
        key = f"{session.dataset_name}-{session.profile_id}-{mark}"
        show_shelf(session, key, _in_place(key, members[mark]), [mark] if mark in words.marks else [])
    elif mark == first:
        st.info(f"Nothing here yet. {words.give} something in the {words.give} tab, or import your history.")
    else:
        st.info(f"Nothing here yet. Press {words.marks[mark].button} on a card.")
    if not profile.is_empty:
        st.download_button(
            "Download as CSV",
            partial(_backup, session.store, session.profile_id, dataset),
            "my-profile.csv",
            "text/csv",
            help="The whole profile, with its lists, dates and the imported rows that found no match. "
            "Import it to restore them.",
            on_click="ignore",
            icon=":material/download:",
        )


def _backup(store: ProfileStore, profile: int, dataset: Dataset) -> str:
    """Made when the button is pressed, since another tab may have changed the profile."""
    return backup_csv(store.load(profile, dataset), dataset)


def _in_place(key: str, items: list[str]) -> list[str]:
    """The latest come first, but a rating that is changed keeps its place, under the pointer."""
    places = st.session_state.get(f"places-{key}", {})
    if not places.keys() >= set(items):
        st.session_state[f"places-{key}"] = places = {item: place for place, item in enumerate(items)}
    return sorted(items, key=places.__getitem__, reverse=True)

"""Histories as cards, a page at a time: the profile's own lists, or that of a user in the data."""

import math
from contextlib import suppress
from functools import partial

import numpy as np
import streamlit as st

from igpl_engine.core.dataset import Dataset
from igpl_engine.data.profile_export import backup_csv
from igpl_engine.data.profile_store import ProfileStore
from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import Mark
from igpl_engine.titles.matching import matcher_for
from igpl_engine.titles.spelling import fold
from igpl_engine.ui.choices import scoped
from igpl_engine.ui.picker import search_box
from igpl_engine.ui.recommend.cards import show_cards
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted
from igpl_engine.ui.users import ask_for_user, chosen_user

_PAGE = 7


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
        _show_pages(session, key, _in_place(key, members[mark]), [mark] if mark in words.marks else [])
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


def show_table_user(session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ask_for_user(session)
        st.button("Random user", icon=":material/casino:", on_click=_choose_at_random, args=[session])
    with suppress(IgplError):  # the list says that there is no such user
        _show_history(session, chosen_user(session))


def _choose_at_random(session: Session) -> None:
    users = session.dataset.user_ids
    user = users[np.random.default_rng().integers(len(users))]
    session.choices.set(**{scoped("user", session.dataset_name): user})


def _show_history(session: Session, user: str) -> None:
    dataset = session.dataset
    own = dataset.arrays.take(np.flatnonzero(dataset.arrays.users == dataset.user_ids.get_loc(user)))
    if own.timestamps is not None:
        own = own.take(np.argsort(-own.timestamps, kind="stable"))
    ratings = dict(zip(dataset.item_ids[own.items], own.values.tolist(), strict=True))
    order = "" if own.timestamps is None else ", the latest first"
    st.caption(f"Their history holds {counted(len(ratings), session.noun)}{order}.")
    if ratings:
        _show_pages(session, f"{session.dataset_name}-user-{user}", list(ratings), [], ratings)


def _show_pages(
    session: Session, key: str, items: list[str], buttons: list[str], ratings: dict[str, float] | None = None
) -> None:
    """Each `key` has its own search and page. `ratings` are someone else's, to show as figures."""
    query = ""
    if len(items) > _PAGE:
        query = search_box(f"Find among these {len(items):,}", f"find-{key}", label_visibility="collapsed")
        items = _fitting(session.dataset, items, query)
    if not items:
        st.info("None of these fits. Try fewer words.")
        return
    cards, pages = st.container(), math.ceil(len(items) / _PAGE)
    page = st.pagination(pages, max_visible_pages=5, key=f"page-{key}-{query}") if pages > 1 else 1
    shown = items[(page - 1) * _PAGE :][:_PAGE]
    with cards:
        show_cards(
            session, "mine", shown, buttons, [ratings[item] for item in shown] if ratings else None, "rated"
        )


def _fitting(dataset: Dataset, items: list[str], query: str) -> list[str]:
    if not (words := fold(query).split()):
        return items
    catalogue = matcher_for(dataset)
    titles = {item: fold(catalogue.titles[catalogue.rows[item]]) for item in items}
    return [item for item in items if all(word in titles[item] for word in words)]

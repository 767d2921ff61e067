"""The first tab: search, well-known items to rate, add or skip, and the example profile."""

import math
from contextlib import suppress
from itertools import count

import streamlit as st

from igpl_engine.core.columns import ITEM, PREDICTED_RATING
from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import Mark
from igpl_engine.titles.search import search
from igpl_engine.ui.clicks import SKIP, WHY, inbox
from igpl_engine.ui.offers import offer_in_search
from igpl_engine.ui.picker import search_box
from igpl_engine.ui.recommend.cards import show_cards
from igpl_engine.ui.recommend.overview import overview_of
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors

_STARTERS, _FOUND = 6, 8


def show_rating(session: Session) -> None:
    query = search_box(f"Search for any {session.noun}", "search", label_visibility="collapsed")
    if query.strip():
        items = search(session.dataset, query, _FOUND)[ITEM].tolist()
        _show_found(session, items)
        offer_in_search(session, query, len(items))
    else:
        _show_starters(session)


def offer_example(session: Session) -> None:
    st.button(
        "Try an example profile", icon=":material/auto_awesome:", on_click=_open_example, args=[session]
    )


def _show_found(session: Session, items: list[str]) -> None:
    ratings = session.profile.ratings
    if not items:
        years = overview_of(session.dataset).years
        st.info("Nothing fits. Try fewer words." + (f" This catalogue ends in {years[1]}." if years else ""))
        return
    figures, buttons = None, [Mark.SEEN, Mark.WATCHLIST, *([WHY] if ratings or session.profile.seen else [])]
    with suppress(IgplError):  # the list beside this says what is wrong with the model
        if ratings and (recommender := session.recommender_if_ready()):
            predicted = recommender.score(session.profile, items)[PREDICTED_RATING]
            figures = predicted.mask([item in ratings for item in items])
    show_cards(session, "found", items, buttons, figures, "predicted")


def _show_starters(session: Session) -> None:
    """A rated card stays and a skipped one is replaced in place, so nothing moves under the pointer."""
    profile, skipped = session.profile, inbox().skipped
    key = f"starters-{session.dataset_name}-{session.profile_id}"
    known = skipped.union(profile.ratings, profile.seen, profile.dismissed)
    shown = [item for item in st.session_state.get(key, ()) if item in session.dataset.item_ids]
    fresh = (
        item for item in overview_of(session.dataset).starters if item not in known and item not in shown
    )
    slots = [*shown, *[None] * (_STARTERS - len(shown))]
    filled = (next(fresh, None) if item is None or item in skipped else item for item in slots)
    st.session_state[key] = items = [item for item in filled if item is not None]
    if not items:
        st.info(f"That was the last of the well-known {session.noun}s. Search for others above.")
        return
    show_cards(session, "starters", items, [SKIP] if session.has_ratings else [Mark.SEEN, SKIP])
    st.button(
        "Show others", icon=":material/refresh:", on_click=skipped.update, args=[items], width="stretch"
    )


def _open_example(session: Session) -> None:
    """It goes into a new profile, unless one already holds exactly this history."""
    store, dataset = session.store, session.dataset
    with clear_errors():
        example, taken = overview_of(dataset).example, store.names()
        ratings = {item: rating for item, rating in example.items() if not math.isnan(rating)}
        seen = example.keys() - ratings.keys()
        for number in count(1):
            name = "Example" if number == 1 else f"Example {number}"
            if name not in taken:
                store.create(name)
                for item, rating in ratings.items():
                    store.rate(name, dataset, item, rating)
                for item in seen:
                    store.mark(name, dataset, item, Mark.SEEN)
            held = store.load(name, dataset)
            if name not in taken or (held.ratings, held.seen) == (ratings, seen):
                session.choose_profile(name)
                return

"""The Yours tab: a profile's ratings and lists, a page at a time, to change or download."""

import math
from functools import partial

import streamlit as st

from igpl_engine.core.dataset import Dataset
from igpl_engine.data.export import to_csv
from igpl_engine.data.profile_export import profile_frame
from igpl_engine.profiles.entries import Mark
from igpl_engine.profiles.profile import Profile
from igpl_engine.titles.matching import matcher_for
from igpl_engine.titles.spelling import fold
from igpl_engine.ui.picker import search_box
from igpl_engine.ui.recommend.cards import show_cards
from igpl_engine.ui.session import Session

_PAGE = 7
_LISTS = {
    Mark.RATED: ("Rated", "Rate something in the Rate tab, or import your history."),
    Mark.WATCHLIST: ("Watchlist", "Press Watchlist on a card to keep it for later."),
    Mark.SEEN: ("Seen", "Press Seen it on a card, and it is never recommended again."),
    Mark.DISMISSED: ("Not interested", "Press Not interested on a card to hide it."),
}


def show_mine(session: Session) -> None:
    profile, dataset = session.profile, session.dataset
    members = {
        Mark.RATED: list(profile.ratings),
        Mark.WATCHLIST: sorted(profile.watchlist),
        Mark.SEEN: sorted(profile.seen),
        Mark.DISMISSED: sorted(profile.dismissed),
    }
    mark = st.pills(
        "List",
        list(_LISTS),
        default=Mark.RATED,
        required=True,
        format_func=lambda mark: _LISTS[mark][0],
        label_visibility="collapsed",
    )
    if members[mark]:
        _show_page(session, mark, members[mark])
    else:
        st.info(f"Nothing here yet. {_LISTS[mark][1]}")
    if not any(members.values()) and not profile.unmatched:
        return
    with st.container(horizontal=True):
        for label, everything in (("Ratings", False), ("Everything", True)):
            st.download_button(
                f"{label} as CSV",
                partial(_as_csv, profile, dataset, everything),
                f"my-{label.lower()}.csv",
                "text/csv",
                help="Also your lists, and imported rows that found no match." if everything else None,
                on_click="ignore",
                icon=":material/download:",
            )


def _show_page(session: Session, mark: Mark, items: list[str]) -> None:
    # The latest come first, but a rating that is changed keeps its place, under the pointer.
    places = st.session_state.setdefault(f"places-{session.dataset_name}-{session.profile_name}-{mark}", {})
    for item in items:
        places.setdefault(item, len(places))
    items = sorted(items, key=places.__getitem__, reverse=True)
    if len(items) > _PAGE:
        query = search_box(f"Find among these {len(items):,}", "find-mine", label_visibility="collapsed")
        if words := fold(query).split():
            catalogue = matcher_for(session.dataset)
            titles = {item: fold(catalogue.titles[catalogue.rows[item]]) for item in items}
            items = [item for item in items if all(word in titles[item] for word in words)]
    if not items:
        st.info("None of these fits. Try fewer words.")
        return
    cards, pages = st.container(), math.ceil(len(items) / _PAGE)
    page = st.pagination(pages, max_visible_pages=5, key=f"page-{mark}") if pages > 1 else 1
    with cards:
        shown = items[(page - 1) * _PAGE :][:_PAGE]
        show_cards(session, "mine", shown, [mark])


def _as_csv(profile: Profile, dataset: Dataset, everything: bool) -> str:
    return to_csv(profile_frame(profile, dataset, everything=everything))

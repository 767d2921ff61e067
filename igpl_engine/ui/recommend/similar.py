"""More like this: a panel above the left half, for the item whose card last asked for it."""

import math

import streamlit as st

from igpl_engine.core.columns import ITEM, PREDICTED_RATING
from igpl_engine.profiles.entries import Mark
from igpl_engine.profiles.profile import Profile
from igpl_engine.recommend.filters import Filters
from igpl_engine.ui.clicks import inbox
from igpl_engine.ui.picker import label_of
from igpl_engine.ui.recommend.cards import show_cards
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import plain

_SHOWN = 6


def show_similar(session: Session) -> None:
    box = inbox()
    if box.similar is None or box.similar[0] != session.dataset_name:
        return
    if (item := box.similar[1]) not in session.dataset.item_ids:
        return
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"**More like {plain(label_of(session.dataset, item))}**", width="stretch")
            st.button("Close", icon=":material/close:", on_click=setattr, args=[box, "similar", None])
        if (recommender := session.recommender_if_ready()) is None:
            st.caption("These follow once the model has loaded.")
            return
        profile = Profile() if session.is_for_user else session.profile
        # A card that is rated now stays, so that nothing moves under the pointer.
        key = item, recommender, session.profile_id, session.is_for_user
        if st.session_state.get("similar_items", [None])[0] != key:
            known = Filters(without=(*profile.ratings, *profile.seen, *profile.dismissed))
            st.session_state.similar_items = (
                key,
                recommender.similar(item, _SHOWN, filters=known)[ITEM].tolist(),
            )
        if not (items := st.session_state.similar_items[1]):
            st.caption(f"No other {session.noun} is left.")
            return
        figures = None
        if profile.ratings:
            predicted = zip(items, recommender.score(profile, items)[PREDICTED_RATING], strict=True)
            figures = [math.nan if one in profile.ratings else rating for one, rating in predicted]
        show_cards(session, "similar", items, [Mark.SEEN, Mark.WATCHLIST], figures, "predicted")

"""The Import tab: files from other sites, corrections and undoing, and how well we then know the person."""

import streamlit as st

from igpl_engine.ui.browser import mount
from igpl_engine.ui.offers import offer_after_import
from igpl_engine.ui.recommend.imports.history import show_history
from igpl_engine.ui.recommend.imports.questions import show_questions, show_report
from igpl_engine.ui.recommend.imports.upload import show_upload
from igpl_engine.ui.session import Session

_FEWEST = 20  # items; with fewer, chance decides who wins


def show_import(session: Session) -> None:
    """Nothing here moves away once it is pressed, so a second click never lands on something else."""
    with st.container(key="importing"):
        for show in show_upload, show_history, show_questions, show_report:
            with st.container():  # each keeps its place, whatever the others draw
                show(session)
        # A summary can still gain or lose a line between the two halves of a double click.
        mount("singleClicks", within=".st-key-importing")
    offer_after_import(session, session.profile.too_new)
    _show_self_check(session)


def _show_self_check(session: Session) -> None:
    """Our guesses at hidden parts of the history, beside the crowd's."""
    profile = session.profile
    seen = set() if session.card().design.kind.needs_ratings else profile.seen
    if len(profile.ratings) + len(seen) < _FEWEST or not (recommender := session.recommender_if_ready()):
        return
    key = recommender, profile.ratings, profile.seen, profile.liked, profile.times, profile.dismissed
    if st.session_state.get("self_check", [None])[0] != key:
        st.session_state.self_check = key, recommender.how_well(profile)
    check, popular = st.session_state.self_check[1], session.words.popular
    with st.container(border=True, gap="xsmall"):
        st.markdown("**How well we know you**")
        st.caption("We hid a fifth of your history and guessed it from the rest, for each fifth in turn.")
        with st.container(horizontal=True):
            if check.error is not None:
                with st.container(gap="xxsmall"):
                    st.metric("Our predictions are off by", f"{check.error:.2f}")
                    st.caption(f"The {session.noun}s' average ratings are off by {check.average_error:.2f}.")
            with st.container(gap="xxsmall"):
                st.metric("Hidden favourites in our picks", f"{check.hits} of {check.places}")
                st.caption(f"The {popular} {session.noun}s get {check.average_hits}.")

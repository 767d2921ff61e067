"""How well we know you: our guesses at hidden parts of the history, beside the crowd's."""

import streamlit as st

from igpl_engine.ui.session import Session

_FEWEST = 20  # items; with fewer, chance decides who wins


def show_knowing(session: Session) -> None:
    profile = session.profile
    seen = set() if session.card().design.kind.needs_ratings else profile.seen
    if len(profile.ratings) + len(seen) < _FEWEST or not (recommender := session.recommender_if_ready()):
        return
    key = recommender, profile.ratings, profile.seen, profile.liked, profile.times, profile.dismissed
    if st.session_state.get("knowing", [None])[0] != key:
        st.session_state.knowing = key, recommender.how_well(profile)
    knowing, popular = st.session_state.knowing[1], session.words.popular
    with st.container(border=True, gap="xsmall"):
        st.markdown("**How well we know you**")
        st.caption("We hid a fifth of your history and guessed it from the rest, for each fifth in turn.")
        with st.container(horizontal=True):
            if knowing.error is not None:
                with st.container(gap="xxsmall"):
                    st.metric("Our predictions are off by", f"{knowing.error:.2f}")
                    st.caption(
                        f"The {session.noun}s' average ratings are off by {knowing.average_error:.2f}."
                    )
            with st.container(gap="xxsmall"):
                st.metric("Hidden favourites in our picks", f"{knowing.hits} of {knowing.places}")
                st.caption(f"The {popular} {session.noun}s get {knowing.average_hits}.")

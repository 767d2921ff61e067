"""What a page shows while a model loads."""

from concurrent.futures import wait
from typing import TYPE_CHECKING

import streamlit as st

from igpl_engine.ui.resources import Loading

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

_LOOK_EVERY = 0.25  # seconds


def wait_for(loading: Loading) -> "Recommender":
    if not loading.done():
        place = st.empty()
        while wait([loading], _LOOK_EVERY).not_done:
            with place:
                _show_progress(loading)
        place.empty()
    return loading.result()


@st.fragment(run_every=_LOOK_EVERY)
def draw_again_when_done(loading: Loading, *, is_shown: bool) -> None:
    """For a page that stays usable meanwhile."""
    if loading.done():
        st.rerun()
    if is_shown:
        _show_progress(loading)


def _show_progress(loading: Loading) -> None:
    if (done := loading.signals) is None:
        words = "Loading the model. The very first launch compiles it, which takes about a minute."
        st.info(words, icon=":material/hourglass_top:")
    else:
        st.progress(done, "Working out which items go together in this data set. This is done once.")

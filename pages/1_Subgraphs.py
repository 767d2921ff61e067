"""Subgraphs: what a score is made of, and the small graph around its pair."""

import streamlit as st

from igpl_engine.ui.shell import setup_page
from igpl_engine.ui.subgraphs import gallery, pair, why
from igpl_engine.ui.text import clear_errors

session = setup_page("Subgraphs")
st.title("Subgraphs")
with clear_errors(stop=True):
    st.caption(why.introduction(session))
views = {f"Why this {session.noun}": why.show, pair.TAB: pair.show, "Gallery": gallery.show}
for tab, show in zip(st.tabs(list(views), key=pair.TABS_KEY, on_change="rerun"), views.values(), strict=True):
    if tab.open:
        with tab, clear_errors():
            show(session)

"""Subgraphs: the small graph that a prediction is read from."""

import streamlit as st

from igpl_engine.ui.shell import setup_page
from igpl_engine.ui.subgraphs import gallery, pair, why
from igpl_engine.ui.text import clear_errors

session = setup_page("Subgraphs")
st.title("Subgraphs")
st.caption(
    f"For every score, the network reads a small graph of the people and {session.noun}s around one pair.",
    help="The pair's enclosing subgraph. The network knows no names or ids, only how they are linked.",
)
views = {f"Why this {session.noun}": why.show, pair.TAB: pair.show, "Gallery": gallery.show}
for tab, show in zip(st.tabs(list(views), key=pair.TABS_KEY, on_change="rerun"), views.values(), strict=True):
    if tab.open:
        with tab, clear_errors():
            show(session)

"""Map of taste: the catalogue by likeness, with a history and its picks."""

import streamlit as st

from igpl_engine.ui.offers import show_credit
from igpl_engine.ui.shell import setup_page
from igpl_engine.ui.taste_map import show_map
from igpl_engine.ui.text import clear_errors

session = setup_page("Map of taste")
st.title("Map of taste", anchor=False)
st.caption(
    f"Two {session.noun}s lie near each other when the same people choose them, or they have much in common."
)
with clear_errors():
    show_map(session)
    show_credit(session)

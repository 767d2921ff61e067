"""Compare: each model's list for the same person."""

import streamlit as st

from igpl_engine.films.kinds import SERIES, kind_of
from igpl_engine.ui.compare.entries import choose, make_entries
from igpl_engine.ui.compare.results import show_figures, show_lists, show_overlap
from igpl_engine.ui.shell import setup_page
from igpl_engine.ui.text import clear_errors

session = setup_page("Compare")
st.title("Compare")
st.caption("The same history goes to each model. See where their lists agree, and what each one costs.")
with clear_errors():
    if entries := make_entries(session, *choose(session)):
        show_lists(entries, session.noun, SERIES in kind_of(session.dataset).columns)
        overlap, figures = st.columns([2, 3], gap="large")
        with overlap:
            show_overlap(entries, session.noun)
        with figures:
            show_figures(entries, session.dataset.has_ratings)

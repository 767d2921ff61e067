"""Data: look at a data set, check a model on it, and bring more."""

import streamlit as st

from igpl_engine.ui.data_page import additions, catalogue, check, overview, tabs, upload
from igpl_engine.ui.shell import setup_page
from igpl_engine.ui.text import clear_errors

session = setup_page("Data")
st.title("Data")
st.caption("See what the data looks like, check how well the model does on it, or bring your own.")
tabs.show_news(session)
views = {
    tabs.OVERVIEW: overview.show,
    tabs.CHECK: check.show,
    "Your own table": upload.show,
    tabs.ADD: additions.show,
    tabs.DATA_SETS: catalogue.show,
}
for tab, (name, show) in zip(
    st.tabs(list(views), key=tabs.KEY, on_change="rerun"), views.items(), strict=True
):
    # The forms stay while another tab is open, or a chosen file would be lost.
    if tab.open or name not in (tabs.OVERVIEW, tabs.CHECK):
        with tab, clear_errors():
            show(session)

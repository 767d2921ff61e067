"""Data: look at a data set, check a model on it, and bring more."""

import streamlit as st

from igpl_engine.ui.data_page import additions, catalogue, check, overview, tabs, upload
from igpl_engine.ui.shell import setup_page
from igpl_engine.ui.text import clear_errors

session = setup_page("Data")
st.title("Data")
st.caption("See what the data looks like, check how well the model does on it, or bring your own.")
outcome = tabs.move_on(session)
news = st.container()  # always there, so that the tabs keep their place on the page
reports = {tabs.OVERVIEW: overview.show, tabs.CHECK: check.show}
forms = {"Your own table": upload.show, tabs.ADD: additions.show, tabs.DATA_SETS: catalogue.show}
names = [*reports, *forms]
places = dict(zip(names, st.tabs(names, key=tabs.form_key(tabs.KEY), on_change="rerun"), strict=True))
# The forms stay while another tab is open, or a chosen file would be lost. They come first, because
# the last table's forms show until they are drawn again, and what is typed into those is lost.
for name, show in forms.items():
    with places[name], clear_errors():
        show(session)
if outcome:
    with news:
        tabs.show_news(outcome)
for name, show in reports.items():
    if places[name].open:
        with places[name], clear_errors():
            show(session)

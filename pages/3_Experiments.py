"""Every experiment's results beside the published ones, and a way to run them again."""

import streamlit as st

from igpl_engine.ui.experiments.control import finished_run, show_control
from igpl_engine.ui.experiments.results import choose_experiment, show_results
from igpl_engine.ui.shell import setup_page
from igpl_engine.ui.text import clear_errors

session = setup_page("Experiments")
st.title("Experiments", anchor=False)
with clear_errors():
    name = choose_experiment(session)
    show_results(session, name, finished_run(session, name))
    with st.container(border=True):
        show_control(session, name)

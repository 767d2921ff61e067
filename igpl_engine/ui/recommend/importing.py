"""The Import tab: files from other sites, the account of their rows, corrections and undoing.

Nothing here moves away once it is pressed, so a second click never lands on something else.
"""

import streamlit as st

from igpl_engine.ui.browser import mount
from igpl_engine.ui.recommend.imports.history import show_history
from igpl_engine.ui.recommend.imports.questions import show_questions, show_report
from igpl_engine.ui.recommend.imports.upload import show_upload
from igpl_engine.ui.session import Session


def show_importing(session: Session) -> None:
    with st.container(key="importing"):
        for show in show_upload, show_history, show_questions, show_report:
            with st.container():  # each keeps its place, whatever the others draw
                show(session)
        # A summary can still gain or lose a line between the two halves of a double click.
        mount("singleClicks", within=".st-key-importing")

"""Moving on from a finished step, with word of how it went."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from igpl_engine.ui.session import Session
from igpl_engine.ui.text import plain

OVERVIEW, CHECK, ADD = "Overview", "Check the model", "Add data"
KEY = "data-tab"


def switch_to(session: Session, name: str, tab: str, news: str, details: Sequence[str] = ()) -> NoReturn:
    """Use this data set on every page, empty the forms, and open a tab."""
    session.choose_dataset(name)
    st.session_state.data_news = tab, news, details
    st.session_state.data_steps = st.session_state.get("data_steps", 0) + 1
    st.rerun()


def form_key(name: str) -> str:
    """A key that changes after each finished step, since that is the only way to empty a file chooser."""
    return f"{name}-{st.session_state.get('data_steps', 0)}"


def show_news() -> None:
    """Call this before the tabs are made."""
    place = st.container()  # always there, so that the tabs keep their place on the page
    if "data_news" in st.session_state:
        st.session_state[KEY], news, details = st.session_state.pop("data_news")
        lines = [f"**{plain(news)}**", *map(plain, details)]
        place.success("  \n".join(lines), icon=":material/check_circle:")
        link = "See a list for any of its users"
        place.page_link("app.py", label=link, icon=":material/person_search:", query_params={"for": "user"})

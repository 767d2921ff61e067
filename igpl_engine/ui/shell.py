"""The frame around every page: its look, the navigation and the sidebar."""

import streamlit as st

from igpl_engine.ui.browser import ASSETS, STYLE
from igpl_engine.ui.clicks import receive_clicks
from igpl_engine.ui.session import Session as Session
from igpl_engine.ui.sidebar import show_sidebar
from igpl_engine.ui.text import clear_errors
from igpl_engine.ui.visitor import greet_visitor

_PAGES = (
    ("app.py", "Recommend", ":material/recommend:"),
    ("pages/1_Subgraphs.py", "Subgraphs", ":material/hub:"),
    ("pages/5_Map.py", "Map of taste", ":material/map:"),
    ("pages/2_Compare.py", "Compare", ":material/view_column:"),
    ("pages/3_Experiments.py", "Experiments", ":material/science:"),
    ("pages/4_Data.py", "Data", ":material/database:"),
)
_LOGO = (ASSETS / "logo.svg").read_text("utf-8")


def setup_page(title: str, *, takes_clicks: bool = False) -> Session:
    """The first call of every page. It draws no heading, and `session.dataset` is loaded when it returns.

    session = setup_page("Compare")
    st.title("Compare")
    with clear_errors():
        st.dataframe(session.recommender_for("igmc").recommend(session.profile))
    """
    st.set_page_config(f"{title} · IGPL Explorer", _LOGO, layout="wide")
    st.html(STYLE)
    st.logo(_LOGO, size="large")
    with st.sidebar.container(key="navigation"):
        for script, label, icon in _PAGES:
            st.page_link(script, label=label, icon=icon, width="stretch")
    with clear_errors(stop=True):
        greet_visitor()
        _run_again_on_reconnecting()
        session = Session()
        session.choices.turn_to(title)
        if not takes_clicks:  # else the page calls this itself, inside a fragment
            receive_clicks(session)
        show_sidebar(session)
        session.dataset  # noqa: B018  (after the sidebar, where one that fails can be left for another)
    return session


@st.fragment(run_every="1d")
def _run_again_on_reconnecting() -> None:
    """After a restart or a long sleep the server has forgotten the page, and ignores its fragments' widgets.

    Streamlit's browser asks for the page again on reconnecting only if it holds a timed fragment.
    """

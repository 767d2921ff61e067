"""The page's two halves: what you say on the left, and what you get on the right."""

import streamlit as st

from igpl_engine.titles.search import prepare_search
from igpl_engine.ui.choices import scoped
from igpl_engine.ui.clicks import receive_clicks
from igpl_engine.ui.offers import offer_on_first_page, show_credit
from igpl_engine.ui.recommend import ranking
from igpl_engine.ui.recommend.histories import show_mine, show_table_user
from igpl_engine.ui.recommend.import_tab import show_import
from igpl_engine.ui.recommend.rating import show_rating
from igpl_engine.ui.recommend.similar import show_similar
from igpl_engine.ui.recommend.top_list import send_reasons, show_top_list
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors
from igpl_engine.ui.waiting import draw_again_when_done

_WHOSE = {False: "For me", True: "For a user in the data"}


def show_recommend(session: Session) -> None:
    words, choice = session.words, scoped("for_user", session.dataset_name)
    if st.query_params.pop("for", None) == "user":
        session.choices.set(**{choice: True})
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(key="heading"):
            st.title("What should they try?" if session.is_for_user else words.question, anchor=False)
            step = "Name a user" if session.is_for_user else f"{words.give} a few {words.noun}s"
            st.caption(f"{step}. The next ones come from what other people chose, with the reasons.")
        chosen = session.choices.widget(choice, session.is_for_user)
        st.segmented_control(
            "Whose list",
            _WHOSE,
            format_func=_WHOSE.__getitem__,
            required=True,
            label_visibility="collapsed",
            **chosen,
        )
    with st.container(key="offer"), clear_errors():  # always there, so that the halves keep their place
        offer_on_first_page(session)
    with clear_errors():
        _show_halves(_in_sidebar(session))
    show_credit(session)


@st.fragment
def _show_halves(sidebar: tuple[object, ...]) -> None:
    """A fragment, so that a click draws neither the sidebar nor the heading again."""
    with clear_errors(stop=True):
        session = Session()
        receive_clicks(session)
        if _in_sidebar(session) != sidebar:
            st.rerun()
        ranking.reopen_tab(session)
        widths = [1, 1] if st.session_state.get("tab") == "Import" else [5, 8]  # its report needs room
        left, right = st.container(key="halves").columns(widths, gap="medium")
        top = None
        with right, clear_errors():
            session.remember_ranked(ranking.listed_items(session))
            top = show_top_list(session)
        with left:
            with st.container(key="similar"), clear_errors():
                show_similar(session)
            (show_table_user if session.is_for_user else _show_tabs)(session)
        if top:
            send_reasons(session, top)
        loading = session.start_loading()  # only now, so that torch never slows the first list down
        if loading.done() and not session.is_for_user:
            prepare_search(session.dataset)
        if top and session.went_without:
            draw_again_when_done(loading, is_shown=False)


def _show_tabs(session: Session) -> None:
    views = {session.words.give: show_rating, session.words.history: show_mine, "Import": show_import}
    views[ranking.TAB] = ranking.show_ranking
    # The content goes below the tabs, since a tab's own panel is searched for focus on every run.
    for tab, show in zip(st.tabs(list(views), key="tab", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with st.container(key=show.__name__), clear_errors():
                show(session)


def _in_sidebar(session: Session) -> tuple[object, ...]:
    return session.dataset_name, session.model_name, session.devices, session.profile_id, session.profiles

"""TMDB in the app: the place where the owner enters a key, and the posters that follow each list."""

import streamlit as st

from igpl_engine.films import tmdb
from igpl_engine.films.tmdb import Account, Film, Tmdb
from igpl_engine.ui.browser import mount
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors, plain

_WHAT_IS_SENT = (
    "With a key, this app sends TMDB the IMDb id, or else the title and year, of each film that it shows "
    "on a card, to you or to a guest. Each browser then loads the posters from TMDB, which sees its "
    "address. Ratings and names are never sent, but TMDB could guess a taste from the films. "
    "Guests never see the key. Read TMDB's terms first: they allow only non-commercial use, and restrict "
    "use in connection with machine learning. Here, no model reads what TMDB sends."
)


def current_tmdb() -> Tmdb | None:
    account = tmdb.saved_account()
    return _tmdb_for(account) if account else None


@st.cache_resource(max_entries=1, show_spinner=False, on_release=Tmdb.close)
def _tmdb_for(account: Account) -> Tmdb:
    return Tmdb(account)


@st.fragment
def send_posters(name: str, dataset: str, films: dict[str, Film]) -> None:
    """What has come so far. While more is on its way, the browser runs this fragment again."""
    source = current_tmdb()
    answers = {item: source.about(film) for item, film in films.items()} if source else {}
    arrived = {item: about._asdict() for item, about in answers.items() if about is not None}
    is_waiting = len(arrived) < len(answers)
    mount("posters", f"posters-{name}", dataset=dataset, films=arrived, isWaiting=is_waiting)


def show_settings(session: Session) -> None:
    if not session.is_owner:
        return
    account = tmdb.saved_account()
    with st.container(border=True, key="tmdb"), clear_errors():
        state = f"on, with the services of {account.country}" if account else "off, and nothing is sent"
        st.markdown(
            f"**Posters, plots and where films stream** · {state}  \n:small[:gray[{plain(_WHAT_IS_SENT)}]]"
        )
        if account:
            if problem := _tmdb_for(account).problem:
                st.warning(plain(problem))
            if st.button("Remove the key", icon=":material/key_off:"):
                tmdb.forget_account()
                _tmdb_for.clear()
                st.rerun()
            return
        with st.form("tmdb-key", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            where = "It is free, from your account at https://www.themoviedb.org/settings/api."
            key = st.text_input("Your TMDB key", type="password", autocomplete="off", help=where)
            country = st.text_input("Country", _browser_country(), max_chars=2, width=90)
            is_sent = st.form_submit_button("Turn on")
        if is_sent:
            tmdb.save_account(key, country)
            st.rerun()


def _browser_country() -> str:
    country = (st.context.locale or "").rpartition("-")[2]
    return country if len(country) == 2 and country.isupper() else "US"

"""The left half where the list is for one of the data set's own users: who, and their history."""

from contextlib import suppress

import numpy as np
import streamlit as st

from igpl_engine.errors import IgplError
from igpl_engine.ui.choices import scoped
from igpl_engine.ui.recommend.shelf import show_shelf
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted
from igpl_engine.ui.users import ask_for_user, chosen_user


def show_table_user(session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ask_for_user(session)
        st.button("Random user", icon=":material/casino:", on_click=_choose_at_random, args=[session])
    with suppress(IgplError):  # the list says that there is no such user
        _show_history(session, chosen_user(session))


def _choose_at_random(session: Session) -> None:
    users = session.dataset.user_ids
    user = users[np.random.default_rng().integers(len(users))]
    session.choices.set(**{scoped("user", session.dataset_name): user})


def _show_history(session: Session, user: str) -> None:
    dataset = session.dataset
    own = dataset.arrays.take(np.flatnonzero(dataset.arrays.users == dataset.user_ids.get_loc(user)))
    if own.timestamps is not None:
        own = own.take(np.argsort(-own.timestamps, kind="stable"))
    ratings = dict(zip(dataset.item_ids[own.items], own.values.tolist(), strict=True))
    order = "" if own.timestamps is None else ", the latest first"
    st.caption(f"Their history holds {counted(len(ratings), session.noun)}{order}.")
    if ratings:
        show_shelf(session, f"{session.dataset_name}-user-{user}", list(ratings), [], ratings)

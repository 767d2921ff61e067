"""Who and what to compare, and the list of each."""

from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import PREDICTED_RATING
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import Card
from igpl_engine.profiles.profile import Profile
from igpl_engine.recommend.people import Who, find_person
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import show_error
from igpl_engine.ui.users import pick_user

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

MOST_LIKED = "Most liked"


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    listed: pd.DataFrame
    seconds: float
    card: Card | None  # None for the most liked


def choose(session: Session) -> tuple[Who, list[str]]:
    dataset, models = session.dataset, session.models
    whose, user, which = st.columns([4, 2, 6])
    is_user = session.choices.get("compare_user", False)
    whose.segmented_control(
        "Lists for",
        [False, True],
        format_func=lambda other: "A user in the data" if other else "My ratings",
        required=True,
        **session.choices.widget("compare_user", is_user),
    )
    # Keeping what was left out lets a newly trained model join by itself.
    names = [name for name in models if name not in session.choices.get("not_compared", [])]
    st.session_state.compared = names
    which.multiselect(
        "Models",
        list(models),
        format_func=session.model_label,
        key="compared",
        on_change=lambda: session.choices.set(
            not_compared=sorted(set(models) - set(st.session_state.compared))
        ),
    )
    if not is_user:
        return session.profile, names
    with user:
        return pick_user(dataset, "compare-user", dataset.user_ids[dataset.arrays.users[0]]), names


def make_entries(session: Session, who: Who, names: list[str]) -> list[Entry]:
    """Each model's list and then the most liked. Where there are none, the page says why."""
    person, noun = find_person(session.dataset, who), session.noun
    if not len(person.history.items):
        st.info(
            f"With no ratings to go on, every model offers the most liked {noun}s. Rate a few {noun}s, or "
            "compare the lists for a user in the data."
        )
        st.page_link("app.py", label=f"Rate {noun}s", icon=":material/star:")
        return []
    if not names:
        st.info("Choose one or more models above.")
    recommenders, entries = [], []
    for name in names:  # all are loaded first, so that loading one does not slow another's list
        try:
            recommenders.append((session.model_label(name), session.recommender_for(name)))
        except IgplError as error:
            show_error(error)
    with st.spinner("Making each model's list…"):
        for label, recommender in recommenders:
            entries.append(Entry(label, *_timed(recommender, who), recommender.model.card))
    if recommenders:
        stranger = Profile(seen=set(session.dataset.item_ids.take(person.unwanted)))
        listed, seconds = _timed(recommenders[0][1], stranger)
        entries.append(Entry(MOST_LIKED, listed.drop(columns=PREDICTED_RATING), seconds, None))
    return entries


def _timed(recommender: "Recommender", who: Who) -> tuple[pd.DataFrame, float]:
    recommender.recommend({})  # a first list pays for setting up, which says nothing about the model
    start = perf_counter()
    return recommender.recommend(who), perf_counter() - start

"""Who and what to compare, and the list of each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter

import pandas as pd
import streamlit as st

from igpl_engine.errors import IgplError
from igpl_engine.networks.design import Card
from igpl_engine.recommend.filters import Filters
from igpl_engine.recommend.people import Who, find_person
from igpl_engine.ui.compare import baselines
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import show_error
from igpl_engine.ui.users import pick_user

_USUAL_BASELINES = ["most-liked"]


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    listed: pd.DataFrame
    seconds: float
    about: str  # how the list is ordered
    card: Card | None = None  # None for a baseline


def choose(session: Session) -> tuple[Who, list[str], list[str]]:
    dataset, models = session.dataset, session.models
    whose, user, which, beside = st.columns([4, 2, 5, 4])
    is_user = session.choices.get("compare_user", False)
    whose.segmented_control(
        "Lists for",
        [False, True],
        format_func=lambda other: "A user in the data" if other else "Me",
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
        wrap=True,
        key="compared",
        on_change=lambda: session.choices.set(
            not_compared=sorted(set(models) - set(st.session_state.compared))
        ),
    )
    offered = baselines.offered(dataset)
    chosen = [name for name in session.choices.get("compared_baselines", _USUAL_BASELINES) if name in offered]
    beside.multiselect(
        "Baselines",
        list(offered),
        format_func=lambda name: offered[name].label,
        **session.choices.widget("compared_baselines", chosen),
    )
    if not is_user:
        return session.profile, names, chosen
    with user:
        return pick_user(session), names, chosen


def make_entries(session: Session, who: Who, names: list[str], others: list[str]) -> list[Entry]:
    """Each model's list and then each baseline's. Where there are none, the page says why."""
    person, noun = find_person(session.dataset, who), session.noun
    if not len(person.history.items):
        words, given = session.words, "ratings" if session.has_ratings else "history"
        st.info(
            f"With no {given} to go on, every model offers the {words.popular} {noun}s. {words.give} a few "
            f"{noun}s, or compare the lists for a user in the data."
        )
        st.page_link("app.py", label=f"{words.give} {noun}s", icon=":material/recommend:")
        return []
    if not names and not others:
        st.info("Choose one or more models above.")
    recommenders, entries = [], []
    for name in names:  # all are loaded first, so that loading one does not slow another's list
        try:
            recommenders.append((session.model_label(name), session.recommender_for(name)))
        except IgplError as error:
            show_error(error)
    with st.spinner("Making each model's list…"):
        for label, recommender in recommenders:
            recommender.ready().recommend({})  # a first list pays for setting up, which is no cost of a list
            card = recommender.model.card
            about = f"By the chance to pick{' and like' * session.has_ratings}"
            about = about if card.ranks else "By predicted rating"
            # The baselines know of no series, so the models' lists are left as they score too.
            make = partial(recommender.recommend, who, filters=Filters(whole_series=True))
            entries.append(Entry(label, *_timed(make), about, card))
    for name in others:
        method = baselines.fitted(session.dataset, name)
        entries.append(Entry(method.label, *_timed(partial(baselines.list_of, method, person)), method.about))
    return entries


def _timed(make: Callable[[], pd.DataFrame]) -> tuple[pd.DataFrame, float]:
    start = perf_counter()
    return make(), perf_counter() - start

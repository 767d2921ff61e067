"""Who and what to compare, and the list of each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import ITEM
from igpl_engine.errors import IgplError
from igpl_engine.networks.design import Card
from igpl_engine.recommend.filters import Filters
from igpl_engine.recommend.people import Who, find_person
from igpl_engine.recommend.rankers.base import SUBGRAPH
from igpl_engine.recommend.recommender import Recommender
from igpl_engine.ui.compare import baselines
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import show_error
from igpl_engine.ui.users import pick_user

_USUAL_BASELINES = ["most-liked"]
_NO_RULES = Filters(whole_series=True)  # as the baselines know of no series


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    listed: pd.DataFrame
    seconds: float
    about: str  # how the list is ordered
    card: Card | None = None  # None for a baseline
    fewest: int = 0  # ratings that an item needs, to be on this list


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
    kept = session.choices.widget(
        "compared", names, save=lambda new: session.choices.set(not_compared=sorted(set(models) - set(new)))
    )
    with which.container(key="compared"):
        st.multiselect("Models", list(models), format_func=session.model_label, wrap=True, **kept)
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
    """Each model's list, each followed by any without some parts, and then each baseline's.

    Where there are none, the page says why.
    """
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
    off = _choose_parts_off(session, [recommender for _, recommender in recommenders])
    with st.spinner("Making each model's list…"):
        for label, recommender in recommenders:
            recommender.ready().recommend({})  # a first list pays for setting up, which is no cost of a list
            card = recommender.model.card
            about = f"By the chance to pick{' and like' * session.has_ratings}"
            about = about if card.ranks else "By predicted rating"
            fewest = recommender.ranker.enough_ratings()
            whole = Entry(
                label, *_timed(partial(recommender.recommend, who, filters=_NO_RULES)), about, card, fewest
            )
            entries.append(whole)
            if card.mixes and (parts := [part for part in off if part in recommender.parts]):
                listed, seconds = _timed(
                    partial(recommender.without(parts).recommend, who, filters=_NO_RULES)
                )
                kept = listed[ITEM].isin(whole.listed[ITEM]).sum()
                lacking = _part_name(parts[0]) if len(parts) == 1 else f"{len(parts)} parts"
                about = f"It keeps {kept} of those {len(whole.listed)}"
                entries.append(Entry(f"{label} without {lacking}", listed, seconds, about))
    for name in others:
        method = baselines.fitted(session.dataset, name)
        entries.append(Entry(method.label, *_timed(partial(baselines.list_of, method, person)), method.about))
    return entries


def _choose_parts_off(session: Session, recommenders: list[Recommender]) -> list[str]:
    parts = {name: about for one in recommenders if one.model.card.mixes for name, about in one.parts.items()}
    chosen = [name for name in session.choices.get("parts_off", []) if name in parts]
    if parts:
        st.multiselect(
            "Switch off parts of IGPL+, and see its list change",
            sorted(parts, key=lambda name: name != SUBGRAPH),
            format_func=lambda name: f"{_part_name(name)}: {parts[name]}",
            placeholder="A family of signals, or the subgraph network"
            if SUBGRAPH in parts
            else "A family of signals",
            help="A family that is off says the same of every item. The others often make up for it.",
            **session.choices.widget("parts_off", chosen),
        )
    return chosen


def _part_name(part: str) -> str:
    return "the subgraph network" if part == SUBGRAPH else part.replace("_", " ")


def _timed(make: Callable[[], pd.DataFrame]) -> tuple[pd.DataFrame, float]:
    start = perf_counter()
    return make(), perf_counter() - start

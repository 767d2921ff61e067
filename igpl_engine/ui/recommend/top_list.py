"""The list itself, and the reasons that follow it to the browser."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import EFFECT, GENRES, ITEM, PREDICTED_RATING, RANK, RATING, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.data.export import to_csv
from igpl_engine.profiles.entries import Mark
from igpl_engine.profiles.profile import Profile
from igpl_engine.recommend.filters import Filters
from igpl_engine.ui.clicks import WHY, mount
from igpl_engine.ui.recommend.cards import has_stars, rounded, show_cards
from igpl_engine.ui.recommend.overview import overview_of
from igpl_engine.ui.recommend.rating import offer_example
from igpl_engine.ui.recommend.steering import (
    Steering,
    clear_filters,
    filter_words,
    read_steering,
    show_steering,
)
from igpl_engine.ui.session import WAKING, Session
from igpl_engine.ui.text import clear_errors, counted, plain

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

_FOR, _AGAINST = 3, 1  # reasons for a card, which shows as many as fit
_SLIGHT = 0.05  # of a card's strongest effect; less is not worth naming
_ENOUGH_TO_START = 5


@dataclass
class TopList:
    """It is kept between runs, so that typing in the search box does not rank again."""

    question: tuple[Any, ...]
    frame: pd.DataFrame
    recommender: "Recommender | None" = None  # None where no ratings shaped the list
    company: tuple[str, ...] = ()
    stamp: str = field(default_factory=lambda: uuid4().hex)
    reasons: dict[str, list[dict[str, Any]]] | None = None


def show_top_list(session: Session) -> TopList | None:
    """Gives None while the network is waking."""
    steering = read_steering(session)
    people = {session.profile_name: session.profile}
    people |= {name: session.store.load(name, session.dataset) for name in steering.company}
    is_personal = any(person.ratings for person in people.values())
    # The list goes out first, into its place below the controls.
    above, controls, cards = st.container(key="list-heading"), st.container(gap="xxsmall"), st.container()
    top = None
    with cards, clear_errors():
        top = _rank(session, steering, people, is_personal)
        _show_list(session, top)
    with above:
        _show_heading(session, steering, is_personal, top)
    with controls:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            show_steering(session, steering)
        if words := filter_words(steering.filters):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.caption(plain(" · ".join(words)), width="content")
                st.button("Clear filters", type="tertiary", on_click=clear_filters, args=[session])
    if top and len(top.frame):
        st.download_button(
            "This list as CSV",
            lambda: to_csv(_described(top.frame, session.dataset)),
            "recommendations.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
        )
    return top


def send_reasons(session: Session, top: TopList) -> None:
    if top.recommender is None or top.frame.empty:
        return
    if top.reasons is None:
        items = top.frame[ITEM].tolist()
        if top.company:
            lines = [_each_rating(session, row, top.company) for row in top.frame.to_dict("records")]
        else:
            lines = [
                _reasons(session, table) for table in top.recommender.explain_many(session.profile, items)
            ]
        top.reasons = dict(zip(items, lines, strict=True))
    mount(key="reasons", data={"part": "reasons", "stamp": top.stamp, "items": top.reasons})


def _rank(
    session: Session, steering: Steering, people: dict[str, Profile], is_personal: bool
) -> TopList | None:
    n, filters = steering.length, steering.filters
    if not is_personal and filters == Filters():
        return TopList((), pd.DataFrame({ITEM: overview_of(session.dataset).most_liked(session.profile, n)}))
    if (recommender := session.recommender_if_ready()) is None:
        return None
    said = {name: (one.ratings, one.seen, one.watchlist, one.dismissed) for name, one in people.items()}
    question, last = (recommender, steering, said), st.session_state.get("top_list")
    if last and last.question == question:
        return last
    if is_personal and steering.company:
        frame = recommender.recommend_together(people, n, filters=filters)
    else:
        frame = recommender.recommend(session.profile, n, filters=filters)
    top = TopList(question, frame, recommender if is_personal else None, steering.company)
    st.session_state.top_list = top
    return top


def _show_heading(session: Session, steering: Steering, is_personal: bool, top: TopList | None) -> None:
    rated = len(session.profile.ratings)
    if not is_personal:
        title = f"The most liked {session.noun}s"
        elsewhere = any(row.rating is not None for row in session.profile.unmatched)
        words = "None of your ratings is in this data set" if elsewhere else "You have rated nothing yet"
        words += ", so these are everyone's favourites."
    elif steering.company:
        title = f"Top {steering.length} for {', '.join([session.profile_name, *steering.company][:-1])}"
        title += f" and {steering.company[-1]}"
        words = "Picked so that nobody should hate the choice."
    else:
        title = f"Your top {steering.length}"
        words = f"From your {counted(rated, 'rating')}."
        if top and top.recommender:
            ranks = top.recommender.model.card.ranks
            words += " Likeliest to be picked and enjoyed first." if ranks else " Best predicted first."
        if rated < _ENOUGH_TO_START:
            words = (
                f"From your {counted(rated, 'rating')}. Rate {_ENOUGH_TO_START - rated} more to sharpen it."
            )
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            st.header(plain(title), anchor=False)
            st.caption(words)
        if not is_personal:
            offer_example(session)


def _show_list(session: Session, top: TopList | None) -> None:
    if top is None:
        st.info(f"{WAKING} Go on rating: every click is saved.", icon=":material/hourglass_top:")
        return
    if top.frame.empty:
        st.info(f"No {session.noun} is left to offer. Loosen the filters, or add to your watchlist.")
        return
    items, marks = top.frame[ITEM].tolist(), [Mark.SEEN, Mark.WATCHLIST, Mark.DISMISSED]
    if top.recommender is None:
        overview, rows = overview_of(session.dataset), session.dataset.item_ids.get_indexer(items)
        averages = [overview.averages[row] if overview.counts[row] else None for row in rows]
        show_cards(session, "top", items, marks, averages, "on average")
    else:
        label = "at worst" if top.company else "predicted"
        show_cards(session, "top", items, [*marks, WHY], top.frame[PREDICTED_RATING], label, top.stamp)


def _reasons(session: Session, table: pd.DataFrame) -> list[dict[str, Any]]:
    rows = list(zip(table[TITLE].tolist(), table[RATING].tolist(), table[EFFECT].tolist(), strict=True))
    least = _SLIGHT * max((abs(effect) for _, _, effect in rows), default=0)
    star = "★" if has_stars(session.dataset.scale) else ""

    def chip(title: str, rating: float, effect: float) -> dict[str, str]:
        change = f"{abs(effect):.2g} {'lower' if effect > 0 else 'higher'}"
        hint = f"Without your rating of {title}, the score is {change}."
        return {"name": title, "rating": f"{rating:g}{star}", "hint": hint}

    helping = [chip(*row) for row in rows if row[2] > least][:_FOR]
    hurting = [chip(*row) for row in reversed(rows) if row[2] < -least][:_AGAINST]
    parts = [
        {
            "lead": "Because you rated" if helping else "No one rating lifts it",
            "kind": "for",
            "chips": helping,
        }
    ]
    return parts + ([{"lead": "despite", "kind": "against", "chips": hurting}] if hurting else [])


def _each_rating(session: Session, row: dict[Any, Any], company: tuple[str, ...]) -> list[dict[str, Any]]:
    chips = [
        {"name": name, "rating": rounded(row[f"rating for {name}"], session.dataset.scale), "hint": name}
        for name in (session.profile_name, *company)
    ]
    return [{"lead": "Predicted for", "kind": "each", "chips": chips}]


def _described(frame: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    named = dataset.items.iloc[dataset.item_ids.get_indexer(frame[ITEM])][[ITEM, TITLE, YEAR, GENRES]]
    named = named.reset_index(drop=True)
    named.insert(0, RANK, named.index + 1)
    return named.join(frame.drop(columns=named.columns, errors="ignore"))

"""Why an item is on the list that Recommend shows, and what a change to the history would do."""

import math
from typing import NamedTuple

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import ITEM, RANK
from igpl_engine.profiles.profile import Profile
from igpl_engine.recommend.filters import Filters
from igpl_engine.recommend.subgraph import Subgraph
from igpl_engine.ui.picker import labels_of, pick_item
from igpl_engine.ui.recommend.audience import Audience, read_audience
from igpl_engine.ui.session import Session
from igpl_engine.ui.subgraphs.breakdown import show_breakdown
from igpl_engine.ui.subgraphs.drawing import predicted, show_drawing, show_ties
from igpl_engine.ui.subgraphs.paths import show_effects, show_paths
from igpl_engine.ui.subgraphs.what_if import ask_what_if
from igpl_engine.ui.text import plain

_PLACES = 50  # how far down a place is looked for


class Account(NamedTuple):
    """Of one item, for one person of an audience."""

    subgraph: Subgraph
    reasons: pd.DataFrame
    breakdown: pd.DataFrame
    place: int | None  # on the whole audience's list

    @property
    def score(self) -> float:
        return self.breakdown["contribution"].sum()


def introduction(session: Session) -> str:
    """What the chosen model does with a subgraph."""
    around = f"the people and {session.noun}s around a pick, which is its subgraph"
    if not session.card().mixes:
        return f"This model is a graph network. It reads {around}, and nothing else."
    if not session.has_ratings:
        return f"Signals from the whole graph do the choosing here. The drawing shows {around}."
    return (
        f"Signals from the whole graph do most of the choosing. A graph network then reads {around}, to "
        "predict the rating and adjust the order."
    )


def show(session: Session) -> None:
    audience, words = read_audience(session), session.words
    if not audience.is_personal and session.picked_item is None:
        st.info(
            f"{words.give} a few {words.noun}s first, and this page will show why each recommendation is "
            "made. Any pair and Gallery, above, work without."
        )
        st.page_link("app.py", label=f"{words.give} {words.noun}s", icon=":material/recommend:")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        item = _choose_item(session, audience)
        name = _choose_person(audience)
    if item is None:
        st.info(f"The list is empty. Loosen the filters on the Recommend page, or look up any {words.noun}.")
        return

    before = now = _account(session, audience, name, item)
    halves, what_if = st.container(key="why-halves"), None
    figures, controls = halves.columns([2, 3])
    parts, drawing = halves.columns([2, 3])
    if isinstance(who := audience.people[name], Profile):
        with controls.container(border=True, height="stretch", gap="xsmall"):
            if what_if := ask_what_if(session, name, who, item, before.reasons):
                who = what_if.profile
                now = _account(session, audience.as_if(name, who, what_if.item), name, item)
                st.warning(plain(what_if.words))
    with figures.container(border=True, height="stretch"):
        with st.container(horizontal=True, gap="medium"):
            _show_figures(audience, before, now)
        if _is_by_rating(session, audience):
            st.caption("This list goes mostly by predicted rating. The score is what orders a top 10.")
    with parts.container(border=True):
        show_breakdown(session, now.breakdown)
    recommender, note, part = session.recommender, what_if.words if what_if else "", None
    with drawing:
        is_cold = session.card().mixes and 2 not in set(now.subgraph.nodes["label"])
        if is_cold and len(ties := recommender.ties(who, item)):
            show_ties(session, now.subgraph, ties, note)
        else:
            part = show_drawing(session, now.subgraph, now.reasons, labels=False, what_if=note)
    if part:
        show_paths(session, part, now.reasons)
    show_effects(session, now.reasons, expanded=not (part and part.paths))


def _choose_item(session: Session, audience: Audience) -> str | None:
    listed = audience.rank(session.recommender)
    labels = labels_of(session.dataset, listed[ITEM])
    names = {item: f"No. {rank}: {labels[item]}" for rank, item in listed[[RANK, ITEM]].to_numpy()}
    item = session.picked_item or next(iter(names), None)
    if item is not None and item not in names:
        names = labels_of(session.dataset, [item]) | names
    st.selectbox(
        f"The {'ranked list' if audience.listed else 'list'} for {plain(audience.names)}",
        list(names),
        format_func=names.__getitem__,
        width=460,
        **session.choices.widget("why", item, labels=names, save=session.pick_item),
    )
    with st.popover(f"Look up any {session.noun}", icon=":material/search:", key=f"look-up-{item}"):
        found = pick_item(session.dataset, "Search", "why")
        st.button("Explain it", disabled=found is None, on_click=session.pick_item, args=(found,))
    return item


def _choose_person(audience: Audience) -> str:
    """A group's list joins its people's own scores, so each of them has a subgraph."""
    names = [name for name, who in audience.people.items() if audience.has_history(who)] or list(
        audience.people
    )
    if not audience.is_group:
        return names[0]
    about = "The list goes by the lowest score that any of you gives a pick. Below, “you” is the one chosen."
    return st.segmented_control(
        "As seen by", names, default=names[0], required=True, format_func=plain, help=about
    )


def _account(session: Session, audience: Audience, name: str, item: str) -> Account:
    recommender, who, length = session.recommender, audience.people[name], audience.steering.length
    sizes = [length] if audience.listed else sorted({length, max(length, _PLACES)})
    lists = (audience.rank(recommender, size) for size in sizes)
    place = next((int(rank) for listed in lists for rank in listed.loc[listed[ITEM] == item, RANK]), None)
    filters = audience.steering.filters
    filters = Filters(recency=filters.recency) if _is_by_rating(session, audience) else filters
    reasons, parts = (
        recommender.explain(who, item, filters=filters),
        recommender.breakdown(who, item, filters=filters),
    )
    return Account(recommender.subgraph(who, item), reasons, parts, place)


def _is_by_rating(session: Session, audience: Audience) -> bool:
    return session.card().ranks and session.recommender.lists(audience.steering.filters).by_rating


def _show_figures(audience: Audience, before: Account, now: Account) -> None:
    subgraph, is_changed = now.subgraph, now is not before
    about = "What orders the list: higher is better, even below 0. The paths below speak of changes to it."
    delta = f"{now.score - before.score:+.2f}" if is_changed else None
    st.metric("Score", f"{now.score:.2f}", delta, "off", help=about, width="content")
    if subgraph.true_rating is None or now.place:
        st.metric(
            "Place in joint list" if audience.is_group else "Place in list",
            now.place or "–",
            f"was {before.place or 'none'}" if is_changed else None,
            "off",
            delta_arrow="off",
            help=f"With your filters, among the first {max(_PLACES, audience.steering.length)}.",
            width="content",
        )
    if subgraph.has_ratings:
        move = subgraph.predicted_rating - before.subgraph.predicted_rating
        delta = f"{move:+.2f}" if is_changed and not math.isnan(move) else None
        st.metric("Predicted rating", predicted(subgraph), delta, "off", width="content")
    if subgraph.true_rating is not None:
        about = "The model is not shown this rating when it predicts it."
        st.metric("True rating", f"{subgraph.true_rating:g}", help=about, width="content")

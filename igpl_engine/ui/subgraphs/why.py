"""Why an item is on the list that Recommend shows, and what a change to the history would do."""

import math
from typing import NamedTuple

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import ITEM, RANK, TITLE
from igpl_engine.profiles.profile import Profile
from igpl_engine.recommend.subgraph import Subgraph
from igpl_engine.ui.picker import pick_item, title_of
from igpl_engine.ui.recommend.audience import Audience, read_audience
from igpl_engine.ui.session import Session
from igpl_engine.ui.subgraphs.drawing import drawing_and_side, predicted, show_drawing
from igpl_engine.ui.subgraphs.paths import show_paths
from igpl_engine.ui.subgraphs.what_if import ask_what_if
from igpl_engine.ui.text import plain

_PLACES = 50  # how far down a place is looked for


class Account(NamedTuple):
    """Of one item, for one person of an audience."""

    subgraph: Subgraph
    reasons: pd.DataFrame
    place: int | None  # on the whole audience's list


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
    drawing, side = drawing_and_side()
    figures, what_if = side.container(border=True, horizontal=True), None
    if isinstance(who := audience.people[name], Profile):
        with side.container(border=True):
            if what_if := ask_what_if(session, name, who, item, before.reasons):
                now = _account(session, audience.with_person(name, what_if.profile), name, item)
                st.warning(plain(what_if.words))
    with figures:
        _show_figures(audience, before, now)
    with drawing:
        note = what_if.words if what_if else ""
        part = show_drawing(session, now.subgraph, now.reasons, labels=False, what_if=note)
    show_paths(session, part, now.reasons)


def _choose_item(session: Session, audience: Audience) -> str | None:
    listed = audience.rank(session.recommender)
    names = {item: f"{rank}. {title}" for rank, item, title in listed[[RANK, ITEM, TITLE]].to_numpy()}
    item = session.picked_item or next(iter(names), None)
    if item is not None and item not in names:
        names = {item: title_of(session.dataset, item)} | names
    st.selectbox(
        f"The list for {plain(' and '.join(audience.people))}",
        list(names),
        format_func=names.__getitem__,
        width=460,
        **session.choices.widget("why", item, labels=names, save=session.pick_item),
    )
    with st.popover(f"Look up any {session.noun}", icon=":material/search:", key=f"look-up-{item}"):
        found = pick_item(session.dataset, "Search", "why")
        st.button("Show its subgraph", disabled=found is None, on_click=session.pick_item, args=(found,))
    return item


def _choose_person(audience: Audience) -> str:
    """A group's list joins its people's own scores, so each of them has a subgraph."""
    names = [name for name, who in audience.people.items() if audience.has_history(who)] or list(
        audience.people
    )
    if not audience.is_group:
        return names[0]
    about = (
        "The list is ordered by each pick's lowest standing with any of you. Below, “you” is the one chosen."
    )
    return st.segmented_control(
        "As seen by", names, default=names[0], required=True, format_func=plain, help=about
    )


def _account(session: Session, audience: Audience, name: str, item: str) -> Account:
    recommender, who, length = session.recommender, audience.people[name], audience.steering.length
    lists = (audience.rank(recommender, size) for size in sorted({length, max(length, _PLACES)}))
    place = next((int(rank) for listed in lists for rank in listed.loc[listed[ITEM] == item, RANK]), None)
    reasons = recommender.explain(who, item, filters=audience.steering.filters)
    return Account(recommender.subgraph(who, item), reasons, place)


def _show_figures(audience: Audience, before: Account, now: Account) -> None:
    subgraph, is_changed = now.subgraph, now is not before
    if subgraph.has_ratings:
        move = subgraph.predicted_rating - before.subgraph.predicted_rating
        delta = f"{move:+.2f}" if is_changed and not math.isnan(move) else None
        st.metric("Predicted rating", predicted(subgraph), delta, "off", width="content")
    if subgraph.true_rating is not None:
        about = "The model is not shown this rating when it predicts it."
        st.metric("True rating", f"{subgraph.true_rating:g}", help=about, width="content")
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

"""Why the visitor is offered an item, and what another rating of theirs would change."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import ITEM, RANK, TITLE
from igpl_engine.profiles.profile import Profile
from igpl_engine.recommend.subgraph import Subgraph
from igpl_engine.ui.picker import pick_item, title_of
from igpl_engine.ui.recommend.steering import read_steering
from igpl_engine.ui.session import Session
from igpl_engine.ui.subgraphs.drawing import show_drawing, show_paths
from igpl_engine.ui.text import plain

_OFFERED, _PLACES = 10, 50  # recommendations to choose from, and how far down a place is looked for


def show(session: Session) -> None:
    profile, noun = session.profile, session.noun
    if not profile.ratings and session.picked_item is None:
        st.info(
            f"Rate a few {noun}s first, and this page will show why each recommendation is made. "
            "Any pair and Gallery, above, need no ratings."
        )
        st.page_link("app.py", label=f"Rate {noun}s", icon=":material/star:")
        return
    recommender, filters = session.recommender, read_steering(session).filters
    listed = recommender.recommend(profile, _PLACES, filters=filters)
    if (item := _choose(session, listed)) is None:
        st.info(f"Your list is empty. Loosen the filters on the Recommend page, or look up any {noun}.")
        return

    subgraph, reasons = recommender.subgraph(profile, item), recommender.explain(profile, item)
    drawing, side = st.columns([5, 2])
    figures = side.container(border=True, horizontal=True)
    with side.container(border=True):
        changed = _what_if(session, item, reasons)
    before = now = subgraph, _place(listed, item)
    if changed is not None:
        subgraph, reasons = recommender.subgraph(changed, item), recommender.explain(changed, item)
        now = subgraph, _place(recommender.recommend(changed, _PLACES, filters=filters), item)
    with figures:
        _show_figures(before, now, changed is not None)
    with drawing:
        part = show_drawing(session, subgraph, reasons, labels=False)
    show_paths(session, part, reasons)


def _choose(session: Session, listed: pd.DataFrame) -> str | None:
    top = listed.head(_OFFERED)
    names = {item: f"{rank}. {title}" for rank, item, title in top[[RANK, ITEM, TITLE]].to_numpy()}
    item = session.picked_item or next(iter(names), None)
    if item is not None and item not in names:
        names = {item: title_of(session.dataset, item)} | names
    st.session_state.why_item = item
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Your recommendations",
            list(names),
            format_func=names.__getitem__,
            key="why_item",
            on_change=lambda: session.pick_item(st.session_state.why_item),
            width=460,
        )
        with st.popover(f"Look up any {session.noun}", icon=":material/search:", key=f"look-up-{item}"):
            found = pick_item(session.dataset, "Search", "why")
            st.button("Show its subgraph", disabled=found is None, on_click=session.pick_item, args=(found,))
    return item


def _what_if(session: Session, target: str, reasons: pd.DataFrame) -> Profile | None:
    """The profile with one rating changed, or None if it is as saved."""
    profile, dataset = session.profile, session.dataset
    st.markdown("**What if…**")
    rated = [item for item in dict.fromkeys([*reasons[ITEM], *profile.ratings]) if item != target]
    if not rated:
        st.caption(f"Rate another {session.noun} on the Recommend page, and you can try other ratings here.")
        return None
    titles = dataset.items[TITLE].take(dataset.item_ids.get_indexer(rated))
    names = {
        item: f"{title} · {item}" if is_twin else title
        for item, title, is_twin in zip(rated, titles, titles.duplicated(keep=False), strict=True)
    }
    scope = f"what-if-{session.profile_name}-{dataset.name}-{target}"
    item = st.selectbox("you had given", rated, format_func=names.__getitem__, key=scope)
    saved, scale = profile.ratings[item], dataset.scale
    key, step = f"{scope}-{item}-{saved}", scale.step or (scale.high - scale.low) / 100
    unrated = st.session_state.get(f"{key}-unrated", False)
    bounds = float(scale.low), float(scale.high)
    rating = st.slider("a rating of", *bounds, float(saved), float(step), "%g", key=key, disabled=unrated)
    st.checkbox("or no rating at all", key=f"{key}-unrated")
    st.caption(f"Nothing is saved. Your rating of {plain(names[item])} stays {saved:g}.")
    if unrated:
        others = {other: value for other, value in profile.ratings.items() if other != item}
        return replace(profile, ratings=others, seen=profile.seen | {item})
    if rating == saved:
        return None
    return replace(profile, ratings=profile.ratings | {item: min(max(rating, scale.low), scale.high)})


def _place(listed: pd.DataFrame, item: str) -> int | None:
    return next(iter(listed.loc[listed[ITEM] == item, RANK]), None)


def _show_figures(
    before: tuple[Subgraph, int | None], now: tuple[Subgraph, int | None], changed: bool
) -> None:
    (old, old_place), (new, place) = before, now
    move = new.predicted_rating - old.predicted_rating
    st.metric(
        "Predicted rating",
        f"{new.predicted_rating:.2f}",
        f"{move:+.2f}" if changed else None,
        "off",
        width="content",
    )
    if new.true_rating is not None:
        about = "The model is not shown this rating when it predicts it."
        st.metric("Your rating", f"{new.true_rating:g}", help=about, width="content")
    elif place or old_place:
        st.metric(
            "Place in list",
            place or f"{_PLACES}+",
            f"was {old_place or f'{_PLACES}+'}" if changed else None,
            "off",
            delta_arrow="off",
            help="With your filters. IGPL+ orders a list by the chance that you will both watch and like "
            "something, so the place can move more than the rating does.",
            width="content",
        )

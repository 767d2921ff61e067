"""The page Map of taste: where a history and its picks lie in the catalogue, and a card for any point."""

import numpy as np
import pandas as pd
import streamlit as st

from igpl_engine.core.columns import ITEM, PREDICTED_RATING, RANK, RATING, TITLE
from igpl_engine.profiles.entries import Mark
from igpl_engine.recommend.people import find_person
from igpl_engine.recommend.taste_map import TasteMap, taste_map
from igpl_engine.recommend.wording import feelings
from igpl_engine.titles.search import best_known, search
from igpl_engine.ui.clicks import WHY
from igpl_engine.ui.picker import label_of, search_box
from igpl_engine.ui.plots import theme
from igpl_engine.ui.plots.taste_map import map_chart
from igpl_engine.ui.recommend.audience import Audience, read_audience
from igpl_engine.ui.recommend.cards import show_cards
from igpl_engine.ui.recommend.similar import show_similar
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted, plain

_MOST_MARKED, _MOST_PICKS = 500, 50


def show_map(session: Session) -> None:
    audience, recommender, noun = read_audience(session), session.recommender, session.noun
    with st.spinner("Drawing the map…"):
        layout = taste_map(session.dataset, recommender.ranker.likeness)
    history = _history(session, audience)
    picks = audience.rank(recommender)[:_MOST_PICKS]
    drawn = _placed(session, layout, history[:_MOST_MARKED])
    felt = feelings(drawn[RATING], session.dataset.scale)
    marked = {
        ("Liked", theme.BLUE): drawn[felt > 0],
        ("Disliked", theme.RED): drawn[felt < 0],
        ("Also in the history" if session.has_ratings else "In the history", theme.ORANGE): drawn[felt == 0],
    }
    known = session.dataset.item_ids[layout.items]
    item = st.session_state.get("map_item", "")
    if item not in session.dataset.item_ids:  # the first pick stays, even once it is rated
        st.session_state.map_item = item = next(iter(picks[ITEM]), known[0])
    catalogue = _placed(session, layout, pd.DataFrame({ITEM: known}))
    if item not in known:
        catalogue = pd.concat([catalogue, _placed(session, layout, pd.DataFrame({ITEM: [item]}))])
    figure = map_chart(catalogue, marked, _placed(session, layout, picks[[ITEM, RANK]]), item)

    left, right = st.container(key="map").columns([5, 3], gap="medium")
    with left.container(border=True):
        st.plotly_chart(figure, config=theme.CONFIG, key="points", on_select=_open, selection_mode="points")
        unmarked = len(history) - len(drawn)
        st.caption(
            f"The {counted(len(layout.items), f'best-known {noun}')}, with the history and the picks for "
            f"{plain(audience.names)}. Only nearness matters, not direction."
            + f" Not marked: {unmarked:,} of the history."
            * bool(unmarked)
        )
    with right:
        search_box(
            f"Press a point, or find any {noun}",
            "map_query",
            placeholder="Any part of a title",
            on_change=_find,
            args=[session],
        )
        _show_card(session, audience, item)
        with st.container(key="similar"):
            show_similar(session)


def _open() -> None:
    if points := st.session_state.points["selection"]["points"]:
        st.session_state.map_item = points[-1]["customdata"][0]


def _find(session: Session) -> None:
    if (query := st.session_state.map_query).strip():
        for item in search(session.dataset, query, 1)[ITEM]:
            st.session_state.map_item = best_known(session.dataset, query) or item


def _history(session: Session, audience: Audience) -> pd.DataFrame:
    """Everybody's items and ratings, the best known first."""
    histories = [find_person(session.dataset, who).history for who in audience.people.values()]
    items, ratings = (np.concatenate(column) for column in zip(*(one[:2] for one in histories), strict=True))
    order = np.argsort(-session.recommender.ranker.events.item_counts[items], kind="stable")
    ratings = ratings if session.has_ratings else np.full(len(items), np.nan)
    frame = pd.DataFrame({ITEM: session.dataset.item_ids[items[order]], RATING: ratings[order]})
    return frame.drop_duplicates(ITEM)


def _placed(session: Session, layout: TasteMap, items: pd.DataFrame) -> pd.DataFrame:
    rows = session.dataset.item_ids.get_indexer(items[ITEM])
    x, y = (layout.points if np.array_equal(rows, layout.items) else layout.place(rows)).T
    titles = [label_of(session.dataset, item) for item in items[ITEM]]
    return items.assign(x=x, y=y, **{TITLE: titles}).dropna(subset="x")


def _show_card(session: Session, audience: Audience, item: str) -> None:
    buttons, figures = [Mark.SEEN, Mark.WATCHLIST, *[WHY] * audience.is_personal], None
    if audience.has_history(audience.first) and item not in getattr(audience.first, "ratings", ()):
        figures = session.recommender.score(audience.first, [item]).get(PREDICTED_RATING)
    show_cards(session, "found", [item], buttons, figures, "predicted")

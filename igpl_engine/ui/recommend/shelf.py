"""A long run of items, a page at a time, with a box to find some among them."""

import math

import streamlit as st

from igpl_engine.core.dataset import Dataset
from igpl_engine.titles.matching import matcher_for
from igpl_engine.titles.spelling import fold
from igpl_engine.ui.picker import search_box
from igpl_engine.ui.recommend.cards import show_cards
from igpl_engine.ui.session import Session

_PAGE = 7


def show_shelf(
    session: Session, key: str, items: list[str], buttons: list[str], ratings: dict[str, float] | None = None
) -> None:
    """Each `key` has its own search and page. `ratings` are someone else's, to show as figures."""
    query = ""
    if len(items) > _PAGE:
        query = search_box(f"Find among these {len(items):,}", f"find-{key}", label_visibility="collapsed")
        items = _fitting(session.dataset, items, query)
    if not items:
        st.info("None of these fits. Try fewer words.")
        return
    cards, pages = st.container(), math.ceil(len(items) / _PAGE)
    page = st.pagination(pages, max_visible_pages=5, key=f"page-{key}-{query}") if pages > 1 else 1
    shown = items[(page - 1) * _PAGE :][:_PAGE]
    with cards:
        show_cards(
            session, "mine", shown, buttons, [ratings[item] for item in shown] if ratings else None, "rated"
        )


def _fitting(dataset: Dataset, items: list[str], query: str) -> list[str]:
    if not (words := fold(query).split()):
        return items
    catalogue = matcher_for(dataset)
    titles = {item: fold(catalogue.titles[catalogue.rows[item]]) for item in items}
    return [item for item in items if all(word in titles[item] for word in words)]

"""The subgraphs with the highest and the lowest predictions, side by side."""

import streamlit as st

from igpl_engine.recommend.gallery import Gallery, extremes
from igpl_engine.recommend.influence import THE_ITEM, THE_USER, typical_part
from igpl_engine.recommend.subgraph import Subgraph
from igpl_engine.ui.plots import theme
from igpl_engine.ui.plots.gallery import thumbnail
from igpl_engine.ui.plots.subgraph import names_of
from igpl_engine.ui.session import Session
from igpl_engine.ui.subgraphs.pair import open_pair
from igpl_engine.ui.text import counted, plain

_ACROSS, _DRAWN = 5, 15


def show(session: Session) -> None:
    recommender, scale = session.recommender, session.dataset.scale
    with st.spinner("Looking for the highest and the lowest…", show_time=True):
        gallery = session.dataset.prepared.get((Gallery, recommender), lambda: extremes(recommender, _ACROSS))
    low, high = f":orange[**{scale.low:g}, orange**]", f":blue[**{scale.high:g}, blue**]"
    colours = f" Ratings run from {low} through grey to {high}."
    st.markdown(
        f"What does a sure hit look like, and a sure miss? People are on the left and {session.noun}s on "
        f"the right, and the pair is green.{colours * session.has_ratings}"
    )
    figures = iter(gallery.figures)
    for heading, subgraphs in (("Highest", gallery.highest), ("Lowest", gallery.lowest)):
        if subgraphs:
            st.subheader(f"{heading} {'predictions' if session.has_ratings else 'scores'}", anchor=False)
        row = st.container(key=f"gallery-row-{heading}")
        for place, subgraph in enumerate(subgraphs):
            with row.container(border=True, height="stretch", gap="xsmall"):
                _show_card(session, subgraph, next(figures), f"gallery-{heading}-{place}")
    st.caption(
        f"{_source(gallery, session.has_ratings)} Each picture draws at most {_DRAWN} neighbours of the "
        f"first hop on each side{', with the same mix of ratings as all of them' * session.has_ratings}."
    )


def _show_card(session: Session, subgraph: Subgraph, figure: float, key: str) -> None:
    user, item = subgraph.nodes.loc[THE_USER], subgraph.nodes.loc[THE_ITEM]
    truth = "" if subgraph.true_rating is None else f" :small[:gray[· true rating {subgraph.true_rating:g}]]"
    st.markdown(f"**{figure:.2f}**{truth}")
    st.plotly_chart(thumbnail(typical_part(subgraph, _DRAWN)), config=theme.CONFIG, key=key)
    st.caption(
        " and ".join(plain(theme.shortened(name, 60)) for name in names_of(subgraph.nodes[:2]).values())
    )
    st.space("stretch")
    pair = session, user["id"], item["id"]
    st.button("Inspect", key=f"{key}-inspect", on_click=open_pair, args=pair, width="stretch")


def _source(gallery: Gallery, has_ratings: bool) -> str:
    pairs = counted(
        gallery.available, "test pair" if gallery.from_test else "rated pair" if has_ratings else "event"
    )
    among = (
        f"all {pairs}" if gallery.scored == gallery.available else f"a random {gallery.scored:,} of {pairs}"
    )
    if gallery.from_test or not has_ratings:
        return f"Chosen from {among}."
    return (
        f"Chosen from {among}, as this data set has no test split. Each pair's own rating is hidden, "
        "though a model that was trained on this data has seen it."
    )

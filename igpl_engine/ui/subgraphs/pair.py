"""Any user of the data set beside any item, with the labels that the network sees."""

import numpy as np
import pandas as pd
import streamlit as st

from igpl_engine.core.columns import SCORE
from igpl_engine.recommend.subgraph import Subgraph
from igpl_engine.ui.choices import scoped
from igpl_engine.ui.picker import pick_item
from igpl_engine.ui.session import Session
from igpl_engine.ui.subgraphs.drawing import predicted, show_drawing
from igpl_engine.ui.subgraphs.paths import show_effects, show_paths
from igpl_engine.ui.text import plain
from igpl_engine.ui.users import pick_user

TAB, TABS_KEY = "Any pair", "subgraphs-tab"
_DRAWS = 3


def show(session: Session) -> None:
    dataset, choice = session.dataset, scoped("pair_item", session.dataset_name)
    with st.container():  # a model's progress comes and goes here, so that the fields keep their place
        user, saved = _known_pair(session, seed=0)
    if session.choices.get(choice) in dataset.item_ids:
        saved = session.choices.get(choice)
    key = f"pair-{st.session_state.get('pairs_opened', 0)}"
    first, second, third = st.container(key="pair-fields").columns([2, 8, 3], vertical_alignment="bottom")
    third.button(
        "Random pair",
        icon=":material/casino:",
        help="One that is in the data.",
        on_click=lambda: open_pair(session, *_known_pair(session)),
        width="stretch",
    )
    with second:
        item = pick_item(dataset, session.noun.capitalize(), key, saved)
    if item not in (None, saved):
        session.choices.set(**{choice: item})
    with first:
        user = pick_user(session, "pair_user", user)
    if item is None:
        return

    recommender = session.recommender
    subgraph, reasons = recommender.subgraph(user, item), recommender.explain(user, item)
    drawing, side = st.container(key="drawn").columns([5, 2])
    with drawing:
        part = show_drawing(session, subgraph, reasons, labels=True)
    with side.container(border=True, horizontal=True):
        if subgraph.has_ratings:
            st.metric("Predicted rating", predicted(subgraph), width="content")
            st.metric(
                "True rating",
                "–" if subgraph.true_rating is None else f"{subgraph.true_rating:g}",
                help="The pair's own rating is taken out of the subgraph, so the model cannot read it there.",
                width="content",
            )
        else:
            score = recommender.score(user, item)[SCORE][0]
            st.metric("Score", f"{score:.2f}", help="What a list is ordered by. Higher is likelier.")
    with side.container(border=True, key="node-labels"):
        st.markdown(
            "**Node labels**",
            help="A node's label is its role, so one network can serve users and items that are new to it. "
            "A hop is one step out from the pair: users of hop h get 2h, and items 2h + 1.",
        )
        st.table(_labels(subgraph, session.noun), border="horizontal", hide_index=True)
        st.caption(
            f"This is as far as {plain(session.model_label(session.model_name))} draws its subgraph."
            + " In the sidebar you can choose another model, or train one with more hops."
            * subgraph.has_ratings
        )
    show_paths(session, part, reasons)
    show_effects(session, reasons, expanded=not part.paths)


def open_pair(session: Session, user: str, item: str) -> None:
    """A callback that turns to this tab and shows the pair, whatever was typed there before."""
    name = session.dataset_name
    session.choices.set(**{scoped("pair_user", name): user, scoped("pair_item", name): item})
    st.session_state.pairs_opened = st.session_state.get("pairs_opened", 0) + 1
    st.session_state[TABS_KEY] = TAB


def _known_pair(session: Session, seed: int | None = None) -> tuple[str, str]:
    """The best known of a few pairs at random, since an item with one user has little to show."""
    dataset = session.dataset
    pool = dataset.test_arrays or dataset.arrays
    rows = np.random.default_rng(seed).integers(len(pool), size=_DRAWS)
    row = rows[session.recommender.ranker.graph.item_degrees[pool.items[rows]].argmax()]
    return dataset.user_ids[pool.users[row]], dataset.item_ids[pool.items[row]]


def _labels(subgraph: Subgraph, noun: str) -> pd.DataFrame:
    roles = [
        "The user",
        f"The {noun}",
        "Its raters" if subgraph.has_ratings else "Its users",
        f"User's {noun}s",
    ]
    return pd.DataFrame(
        {
            "Label": label,
            "Role": roles[label] if label < len(roles) else ("People", f"{noun.capitalize()}s")[label % 2],
            "Hop": label // 2,
            "Nodes": count,
        }
        for label, count in subgraph.nodes["label"].value_counts().sort_index().items()
    )

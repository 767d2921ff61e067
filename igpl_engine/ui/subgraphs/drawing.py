"""One subgraph on the page: its drawing and its downloads."""

import math

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from igpl_engine.recommend.influence import Part, influential_part
from igpl_engine.recommend.subgraph import Subgraph
from igpl_engine.ui.plots.graphml import to_graphml
from igpl_engine.ui.plots.subgraph import frame_height, subgraph_page
from igpl_engine.ui.session import Session

_FEWEST, _USUAL, _MOST = 4, 12, 60  # nodes on each side


def drawing_and_side() -> list[DeltaGenerator]:
    return list(st.container(key="drawn").columns([5, 2]))


def predicted(subgraph: Subgraph) -> str:
    return "–" if math.isnan(subgraph.predicted_rating) else f"{subgraph.predicted_rating:.2f}"


def show_drawing(
    session: Session, subgraph: Subgraph, reasons: pd.DataFrame, *, labels: bool, what_if: str = ""
) -> Part:
    """`what_if` says how the history differs from the real one, and marks the downloads."""
    most, items = session.choices.get("drawn_nodes", _USUAL), f"{session.noun}s"
    part = influential_part(subgraph, reasons, most)
    page = subgraph_page(part, labels=labels, items=items, what_if=what_if)
    stem = "subgraph-hypothetical" if what_if else "subgraph"
    with st.container(border=True):
        st.iframe(page, height=frame_height(part), alt="The subgraph")
        notes = [part.coverage(items), "Point at a node or a line for more."]
        if (ranker := session.recommender.ranker).is_large:
            notes.append(f"On data this large, only the {ranker.neighbours:,} most similar people take part.")
        st.caption(" ".join(notes))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.slider(
            "Most to draw on each side",
            _FEWEST,
            _MOST,
            help="Only the drawing changes. The score stays the same.",
            width=230,
            **session.choices.widget("drawn_nodes", most),
        )
        files = st.container(horizontal=True, width="content")
        for label, content, file, mime, about in (
            ("Web page", lambda: page, f"{stem}.html", "text/html", "This drawing, to open offline."),
            (
                "GraphML",
                lambda: to_graphml(subgraph, what_if),
                f"{stem}.graphml",
                "application/xml",
                "The whole subgraph, for Gephi, Cytoscape or networkx.",
            ),
        ):
            files.download_button(
                label, content, file, mime, help=about, icon=":material/download:", on_click="ignore"
            )
    return part

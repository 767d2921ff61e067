"""One subgraph on the page: its drawing and its downloads."""

import math
from collections.abc import Callable

import pandas as pd
import streamlit as st

from igpl_engine.films.kinds import PEOPLE, kind_of
from igpl_engine.recommend.influence import Part, influential_part, with_paths
from igpl_engine.recommend.subgraph import Subgraph
from igpl_engine.ui.plots.drawing import Drawing
from igpl_engine.ui.plots.graphml import to_graphml
from igpl_engine.ui.plots.subgraph import draw_subgraph, draw_ties
from igpl_engine.ui.session import Session

_FEWEST, _USUAL, _MOST = 4, 12, 60  # nodes on each side


def predicted(subgraph: Subgraph) -> str:
    return "–" if math.isnan(subgraph.predicted_rating) else f"{subgraph.predicted_rating:.2f}"


def show_drawing(
    session: Session, subgraph: Subgraph, reasons: pd.DataFrame, *, labels: bool, what_if: str = ""
) -> Part:
    """`what_if` says how the history differs from the real one, and marks the downloads."""
    most, items = session.choices.get("drawn_nodes", _USUAL), f"{session.noun}s"
    if session.card().mixes:
        subgraph = with_paths(subgraph, session.dataset, reasons)
    part = influential_part(subgraph, reasons, most)
    drawing = draw_subgraph(part, labels=labels, items=items, what_if=what_if)
    notes = [part.coverage(items), "Point at a node or a line for more."]
    if (ranker := session.recommender.ranker).is_large:
        notes.append(f"On data this large, only the {ranker.neighbours:,} most similar people take part.")
    _show(drawing, "The subgraph", " ".join(notes))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.slider(
            "Most to draw on each side",
            _FEWEST,
            _MOST,
            help="Only the drawing changes. The score stays the same.",
            width=230,
            **session.choices.widget("drawn_nodes", most),
        )
        with st.container(horizontal=True, width="content"):
            _offer_page(drawing, what_if)
            about = "The whole subgraph, for Gephi, Cytoscape or networkx."
            _offer(
                "GraphML", lambda: to_graphml(subgraph, what_if), "graphml", "application/xml", about, what_if
            )
    return part


def show_ties(session: Session, pair: Subgraph, ties: pd.DataFrame, what_if: str) -> None:
    """For an item whose subgraph is empty. `ties` is the pair's `Recommender.ties`."""
    noun, shared = session.noun, "people" if PEOPLE in kind_of(session.dataset).columns else "attributes"
    drawing = draw_ties(pair, ties, sides=[shared, f"{noun}s"], what_if=what_if)
    words = (
        f"Nobody here has {'rated' if session.has_ratings else 'had'} this {noun} yet, so it has no "
        f"subgraph. These {shared} and {noun}s link it to the history. Point at a line for more."
    )
    _show(drawing, f"The {shared} and {noun}s that link it to the history", words)
    _offer_page(drawing, what_if)


def _show(drawing: Drawing, name: str, caption: str) -> None:
    with st.container(border=True):
        st.iframe(drawing.page, height=drawing.height, alt=name)
        st.caption(caption)


def _offer_page(drawing: Drawing, what_if: str) -> None:
    _offer("Web page", lambda: drawing.page, "html", "text/html", "This drawing, to open offline.", what_if)


def _offer(
    label: str, content: Callable[[], str | bytes], ending: str, mime: str, about: str, what_if: str
) -> None:
    file = f"subgraph{'-hypothetical' * bool(what_if)}.{ending}"
    st.download_button(label, content, file, mime, help=about, icon=":material/download:", on_click="ignore")

"""One subgraph on the page: its drawing, its paths in words, and its downloads."""

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import EFFECT, RATING, TITLE
from igpl_engine.plots.graphml import to_graphml
from igpl_engine.plots.subgraph import subgraph_page
from igpl_engine.recommend.influence import THE_ITEM, THE_USER, Part, influential_part
from igpl_engine.recommend.subgraph import Subgraph
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import plain

_FEWEST, _USUAL, _MOST = 4, 12, 60  # nodes on each side


def show_drawing(session: Session, subgraph: Subgraph, reasons: pd.DataFrame, *, labels: bool) -> Part:
    most, items = session.choices.get("drawn_nodes", _USUAL), f"{session.noun}s"
    part = influential_part(subgraph, reasons, most)
    page = subgraph_page(part, labels=labels, items=items)
    with st.container(border=True):
        st.iframe(page, alt="The subgraph")
        notes = [part.coverage(items), "Point at a node or a line for more."]
        if (ranker := session.recommender.ranker).is_large:
            notes.append(f"On data this large, only the {ranker.neighbours:,} most similar people take part.")
        st.caption(" ".join(notes))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.slider(
            "Most to draw on each side",
            _FEWEST,
            _MOST,
            help="Only the drawing changes. The prediction stays the same.",
            width=230,
            **session.choices.widget("drawn_nodes", most),
        )
        files = st.container(horizontal=True, width="content")
        for label, content, file, mime, about in (
            ("Web page", lambda: page, "subgraph.html", "text/html", "This drawing, to open offline."),
            (
                "GraphML",
                lambda: to_graphml(subgraph),
                "subgraph.graphml",
                "application/xml",
                "The whole subgraph, for Gephi, Cytoscape or networkx.",
            ),
        ):
            files.download_button(
                label, content, file, mime, help=about, icon=":material/download:", on_click="ignore"
            )
    return part


def show_paths(session: Session, part: Part, reasons: pd.DataFrame) -> None:
    names, noun = part.nodes[TITLE].map(plain), session.noun
    user, target = names[THE_USER], names[THE_ITEM]
    whose = "your" if user == "You" else "their"
    st.subheader("Paths that matter most", anchor=False)
    if not part.paths:
        st.info(
            f"Nobody in this subgraph rated both {target} and one of {whose} {noun}s much as "
            f"{'you' if user == 'You' else 'they'} did, so there is no path. Try a better-known {noun}."
        )
    for column, path in zip(st.columns(3), part.paths, strict=False):
        person = part.nodes.loc[path.person]
        verb = "Counts for it" if path.effect > 0 else "Counts against it"
        with column.container(border=True, height="stretch"):
            st.badge(f"{verb}: {path.effect:+.2g}", color="blue" if path.effect > 0 else "orange")
            st.markdown(
                f"{user} gave **{names[path.item]}** {path.own_rating:g}. {names[path.person]} gave it "
                f"{path.their_rating:g}, and gave **{target}** {path.their_verdict:g}."
            )
            st.caption(f"Alike on {person['alike']:.0f} of {person['shared']:.0f} {noun}s that both rated.")
    st.caption(
        f"The {noun}s are chosen by their effect: exactly how far the model's score drops without that "
        f"rating. The people are chosen by how closely their ratings agree with {whose}s. That is a fair "
        "guess at who counts, and not a measurement of the model."
    )
    if len(reasons):
        with st.expander(f"The effect of each of {whose} ratings"):
            table = {
                noun.capitalize(): reasons[TITLE].map(plain),
                "Rating": reasons[RATING].map("{:g}".format),
                "Effect on the score": reasons[EFFECT].map("{:+.3f}".format),
            }
            st.table(pd.DataFrame(table), border="horizontal", hide_index=True)
            st.caption(
                "The score is what a list is ordered by. Of a long history, only the ratings that are "
                "likeliest to matter are tried."
            )

"""Below a drawing: its strongest paths in words, and the effect of each event of the history."""

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import EFFECT, ITEM, RATING, TITLE
from igpl_engine.recommend.influence import THE_ITEM, THE_USER, Part, Path
from igpl_engine.ui.plots.subgraph import names_of
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted, plain
from igpl_engine.ui.words import item_name


def show_paths(session: Session, part: Part, reasons: pd.DataFrame) -> None:
    noun = session.noun
    st.subheader("Paths that matter most", anchor=False)
    if part.paths:
        for column, path in zip(st.columns(3), part.paths, strict=False):
            with column.container(border=True, height="stretch"):
                _show_path(part, path, noun)
        likeness = "agree with the history, among those whose verdict goes the way of the effect"
        likeness = likeness if part.whole.has_ratings else "share the history"
        st.caption(
            f"These are {len(part.paths)} of {counted(part.path_count, 'path')}. The {noun}s are chosen by "
            "their effect: exactly how far the model's score drops without them. The people are chosen by "
            f"how closely they {likeness}. That is a fair guess at who counts, and not a measurement of the "
            "model."
        )
    else:
        st.info(_why_none(session, part))


def show_effects(session: Session, reasons: pd.DataFrame, *, expanded: bool) -> None:
    if len(reasons):
        with st.expander(f"The effect of each {session.noun} in the history", expanded=expanded):
            _show_effects(reasons, session.noun, session.has_ratings)


def _show_path(part: Part, path: Path, noun: str) -> None:
    names, person = names_of(part.nodes), part.nodes.loc[path.person]
    user, item, other, target = (plain(names[row]) for row in (THE_USER, path.item, path.person, THE_ITEM))
    verb = "Counts for it" if path.effect > 0 else "Counts against it"
    st.badge(f"{verb}: score {path.effect:+.2f}", color="blue" if path.effect > 0 else "orange")
    shared = counted(int(person["shared"]), noun)
    if part.whole.has_ratings:
        st.markdown(
            f"{user} gave a rating of {path.own_rating:g} to **{item}**. {other} gave {path.their_rating:g} "
            f"to that, and {path.their_verdict:g} to **{target}**."
        )
        st.caption(f"Alike on {person['alike']:.0f} of {shared} that both rated.")
    else:
        st.markdown(f"{user} had **{item}**. So did {other}, who also had **{target}**.")
        st.caption(f"{shared} in common.")


def _why_none(session: Session, part: Part) -> str:
    target, noun = plain(names_of(part.nodes)[THE_ITEM]), session.noun
    if part.path_count:
        return (
            f"This subgraph has {counted(part.path_count, 'path')} to {target}, but none tells a plain "
            f"story: that of someone alike, whose verdict goes the way of the {noun}'s measured effect."
        )
    if part.whole.sampled_from and session.card().mixes:
        verb = "rated" if part.whole.has_ratings else "had"
        return f"Nobody in the data {verb} both {target} and one of the {noun}s whose effects are below."
    if part.whole.has_ratings:
        words = f"Nobody in this subgraph rated both {target} and one of the history's rated {noun}s."
        further = f"on attributes, and on the history's {noun}s with no rating"
    else:
        words = f"Nobody in this subgraph had both {target} and one of the history's items."
        further = "and on items' attributes"
    words += " So it has no path."
    if session.card().mixes:
        words += f" The score also draws on the whole data set, {further}."
    return words


def _show_effects(reasons: pd.DataFrame, noun: str, has_ratings: bool) -> None:
    table = {noun.capitalize(): [plain(item_name(*named)) for named in reasons[[ITEM, TITLE]].to_numpy()]}
    if has_ratings:
        table["Rating"] = reasons[RATING].map("{:g}".format, na_action="ignore").astype(object).fillna("none")
    table["Effect on the score"] = reasons[EFFECT].map("{:+.3f}".format)
    st.table(pd.DataFrame(table), border="horizontal", hide_index=True)
    st.caption(
        f"The score is what a list is ordered by. Of a long history, only the {noun}s that are likeliest to "
        "matter are tried. A favourite can count against a pick, by drawing the list towards another taste."
    )

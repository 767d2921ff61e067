"""What a score is made of, as bars with a sentence each."""

from html import escape

import pandas as pd
import streamlit as st

from igpl_engine.recommend.rankers.base import SUBGRAPH, TYPICAL
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted

_NAMED = 6  # families of signals; the smaller ones share a bar
_RULES = {
    "boost": "Your boost",
    "hidden gems": "Your slider for hidden gems",
    "predicted dislike": "The guard against a predicted dislike",
    "popularity": "How many people liked it",
}


def show_breakdown(session: Session, breakdown: pd.DataFrame) -> None:
    """`breakdown` is the pair's `Recommender.breakdown`."""
    about = session.recommender.parts
    parts = breakdown.set_index("part")["contribution"]
    start, parts = parts.get(TYPICAL), parts.drop(TYPICAL, errors="ignore")
    st.markdown("**What made the score**")
    if list(parts.index) == [SUBGRAPH]:
        st.caption("The subgraph network alone: this model reads no signals, and no rule changed the score.")
        return
    signals = parts[[name in about and name != SUBGRAPH for name in parts.index]]
    small = signals.drop(signals.abs().nlargest(_NAMED).index)
    bars = [
        (about.get(name) or _RULES.get(name, name), name, value)
        for name, value in parts.drop(small.index).sort_values(ascending=False).items()
    ]
    if len(small):
        bars.append((counted(len(small), "weaker signal"), ", ".join(small.index), small.sum()))
    st.html(_chart(bars, start, parts.sum() + (start or 0)))
    words = "Blue raises the score. Orange lowers it, mostly where the words fit less than they usually do."
    if len(signals):
        words += f" Signals from the whole graph add {signals.sum():+.2f} in all"
        words += f", and the subgraph network {parts[SUBGRAPH]:+.2f}." if SUBGRAPH in parts else "."
    st.caption(words)


def _chart(bars: list[tuple[str, str, float]], start: float | None, score: float) -> str:
    """Each bar has its words, its name in the engine and its value. They share one zero line."""
    low, high = (bound(0, *(value for *_, value in bars)) for bound in (min, max))
    unit = 100 / max(high - low, 1e-9)
    rows = [
        f'<li title="{escape(name)}"><span>{escape(words)}</span><b>{value:+z.2f}</b><div>'
        f'<i class="{"up" if value > 0 else "down"}" '
        f'style="margin-left: {unit * (min(value, 0) - low):.1f}%; width: {unit * abs(value):.1f}%">'
        "</i></div></li>"
        for words, name, value in bars
    ]
    if start is not None:
        rows.insert(0, f'<li class="sum"><span>A typical candidate</span><b>{start:.2f}</b></li>')
    rows.append(f'<li class="sum"><span>Score</span><b>{score:.2f}</b></li>')
    return f'<ul class="igpl-parts">{"".join(rows)}</ul>'

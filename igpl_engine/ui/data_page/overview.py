"""The data set in use, in figures and charts."""

import plotly.graph_objects as go
import streamlit as st

from igpl_engine.datasets.summary import Summary, Tail, summarise
from igpl_engine.plots import theme
from igpl_engine.plots.data import distribution_chart, heat_map, tail_chart, time_chart
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted, plain


def show(session: Session) -> None:
    dataset, noun = session.dataset, session.noun
    with st.spinner("Counting…"):
        summary = summarise(dataset)
    _show_figures(summary, noun)
    if dataset.test_arrays:
        st.caption(f"A further {len(dataset.test_arrays):,} ratings are kept apart, for testing.")
    if dataset.report:
        with st.expander("How its last file was read"):
            st.markdown("  \n".join(map(plain, dataset.report.lines())))

    left, right = st.columns(2)
    with left:
        about = f"The scale runs from {dataset.scale.low:g} to {dataset.scale.high:g}."
        _show_chart("How people rate", about, distribution_chart(summary.distribution, dataset.scale))
    with right:
        if summary.over_time is not None and summary.period:
            chart = time_chart(summary.over_time, summary.period)
            _show_chart("Ratings over time", "By the date on which each was given.", chart)
        else:
            about = "These ratings have no usable dates. Load a table with a time column to see this chart."
            _show_chart("Ratings over time", about, None)
    tails = (summary.users, "user"), (summary.items, noun)
    for column, (tail, thing) in zip(st.columns(2), tails, strict=True):
        with column:
            _show_chart(f"The long tail of {thing}s", _about(tail, thing), tail_chart(tail, f"{thing}s"))
    about = f"The most-rated {noun}s, with a column for each of the most active users. Gaps are unrated."
    _show_chart("The busiest corner", about, heat_map(summary.busiest, dataset.scale))


def _show_figures(summary: Summary, noun: str) -> None:
    figures = (
        ("Ratings", f"{summary.ratings:,}", None),
        ("Users", f"{summary.users.size:,}", "Those with at least one rating."),
        (f"{noun.capitalize()}s", f"{summary.items.size:,}", "Those with at least one rating."),
        ("Pairs rated", f"{100 * summary.density:.3g}%", f"The density: ratings ÷ (users × {noun}s)."),
        ("Mean rating", f"{summary.mean:,.2f}", None),
    )
    with st.container(horizontal=True, border=True, horizontal_alignment="distribute"):
        for label, value, about in figures:
            st.metric(label, value, help=about, width=155)


def _about(tail: Tail, thing: str) -> str:
    middle = f"The middle {thing} has {counted(round(tail.median), 'rating')}"
    return (
        f"{middle}, and the top tenth have {tail.top_tenth_share:.0%} of all."
        if tail.size >= 10
        else f"{middle}."
    )


def _show_chart(heading: str, about: str, chart: go.Figure | None) -> None:
    with st.container(border=True, height="stretch", gap=None):
        st.subheader(heading, anchor=False)
        st.caption(about)
        if chart is not None:
            st.plotly_chart(chart, config=theme.CONFIG, key=heading)

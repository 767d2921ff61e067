"""The data set in use, in figures and charts."""

import plotly.graph_objects as go
import streamlit as st

from igpl_engine.datasets.summary import Summary, Tail, summarise
from igpl_engine.ui.data_page import tabs
from igpl_engine.ui.plots import theme
from igpl_engine.ui.plots.data import distribution_chart, heat_map, repeats_chart, tail_chart, time_chart
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted, plain


def show(session: Session) -> None:
    dataset, noun = session.dataset, session.noun
    if not len(dataset.arrays):
        st.info(f"This table has {counted(len(dataset.items), noun)} and no events yet. See “{tabs.ADD}”.")
        return
    with st.spinner("Counting…"):
        summary = summarise(dataset)
    row = dataset.row_noun
    _show_figures(summary, noun, row)
    if dataset.test_arrays:
        st.caption(f"A further {len(dataset.test_arrays):,} {row}s are kept apart, for testing.")
    if cold := len(dataset.items) - summary.items.size:
        st.caption(f"The catalogue also has {counted(cold, noun)} with no {row}s here.")
    if dataset.report:
        with st.expander("How its last file was read"):
            st.markdown("  \n".join(map(plain, dataset.report.lines())))

    left, right = st.columns(2)
    with left:
        if summary.distribution is not None:
            about = f"The scale runs from {dataset.scale.low:g} to {dataset.scale.high:g}."
            _show_chart("How people rate", about, distribution_chart(summary.distribution, dataset.scale))
        elif summary.repeats is not None:
            about = f"How often the same user comes back to the same {noun}."
            _show_chart("Repeats", about, repeats_chart(summary.repeats))
    with right:
        heading = f"{row.capitalize()}s over time"
        if summary.over_time is not None and summary.period:
            _show_chart(heading, "By the date of each.", time_chart(summary.over_time, summary.period, row))
        else:
            has = "an order, but no dates" if dataset.times_are_order else "no usable dates"
            _show_chart(heading, f"These {row}s have {has}. Load a table with dates to see this chart.", None)
    tails = (summary.users, "user"), (summary.items, noun)
    for column, (tail, thing) in zip(st.columns(2), tails, strict=True):
        with column:
            _show_chart(
                f"The long tail of {thing}s", _about(tail, thing, row), tail_chart(tail, f"{thing}s", row)
            )
    cells = "Gaps are unrated." if dataset.has_ratings else "A darker cell has more events."
    about = f"The {noun}s with the most {row}s, and a column for each of the most active users. {cells}"
    _show_chart(
        "The busiest corner", about, heat_map(summary.busiest, dataset.scale if dataset.has_ratings else None)
    )


def _show_figures(summary: Summary, noun: str, row: str) -> None:
    active, is_mixed = f"Those with at least one {row}.", 0 < summary.ratings < summary.rows
    figures = [
        (f"{row.capitalize()}s", f"{summary.rows:,}", None),
        *[("With a rating", f"{summary.ratings:,}", f"The others say only that a user saw the {noun}.")]
        * is_mixed,
        ("Users", f"{summary.users.size:,}", active),
        (f"{noun.capitalize()}s", f"{summary.items.size:,}", active),
        (
            "Pairs rated" if summary.ratings == summary.rows else "Pairs with events",
            f"{100 * summary.density:.3g}%",
            f"The density: pairs with at least one {row} ÷ (users × {noun}s).",
        ),
    ]
    if summary.mean is not None:
        figures.append(("Mean rating", f"{summary.mean:,.2f}", None))
    with st.container(horizontal=True, border=True, horizontal_alignment="distribute"):
        for label, value, about in figures:
            st.metric(label, value, help=about, width=140 if is_mixed else 155)


def _about(tail: Tail, thing: str, row: str) -> str:
    middle = f"The middle {thing} has {counted(round(tail.median), row)}"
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

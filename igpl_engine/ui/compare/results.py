"""The lists side by side, their overlap, and each model's figures."""

from collections import Counter
from html import escape

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import ITEM, PREDICTED_RATING, RANK, TITLE
from igpl_engine.ui.compare.entries import Entry
from igpl_engine.ui.plots import theme
from igpl_engine.ui.plots.overlap import overlap_chart
from igpl_engine.ui.text import plain
from igpl_engine.ui.words import item_name

_ACROSS = 4


def show_lists(entries: list[Entry], noun: str, has_series: bool) -> None:
    lists_with = Counter(item for entry in entries for item in entry.listed[ITEM])
    rows = -(-len(entries) // _ACROSS)
    across = -(-len(entries) // rows)
    columns = [column for _ in range(rows) for column in st.columns(across)]
    for place, (column, entry) in enumerate(zip(columns, entries, strict=False)):
        with column.container(border=True, height="stretch", gap="xsmall", key=f"list-{place}"):
            st.subheader(plain(entry.name), anchor=False)
            st.caption(entry.about)
            lines = [_line(row, lists_with[row[ITEM]] > 1) for row in entry.listed.to_dict("records")]
            st.html(
                f'<ol class="compared">{"".join(lines)}</ol>' if lines else f"No {noun} is left to offer."
            )
    rated = any(entry.listed.get(PREDICTED_RATING, pd.Series()).notna().any() for entry in entries)
    st.caption(
        f"The marked {noun}s are on more than one list.{' On the right is each predicted rating.' * rated}"
    )
    choosy = [entry for entry in entries if entry.fewest > 1]
    names = plain(" and ".join(entry.name for entry in choosy))
    st.caption(
        "**Rules.** These lists leave out only the history and what was refused. They can differ from the "
        f"list on Recommend, which follows your filters{' and gives a series one place' * has_series}."
        + (f" For {names}, {noun}s need at least {choosy[0].fewest} ratings." if choosy else "")
    )


def show_overlap(entries: list[Entry], noun: str) -> None:
    st.subheader(f"{noun.capitalize()}s in common", anchor=False)
    st.caption(
        f"How many {noun}s each two lists share. More means that they agree, and not that they are good."
    )
    lists = [(entry.name, set(entry.listed[ITEM])) for entry in entries]
    st.plotly_chart(overlap_chart(lists), config=theme.CONFIG)


def show_figures(entries: list[Entry], has_ratings: bool) -> None:
    about = "Time is for the list above. List quality is validation NDCG@10"
    about += ", and rating error RMSE." if has_ratings else "."
    st.subheader("Speed and accuracy", anchor=False, help=about)
    table = pd.DataFrame(map(_figures, entries))
    st.table(
        table if has_ratings else table.drop(columns="Rating error"), border="horizontal", hide_index=True
    )
    st.caption(
        f"A higher quality is better{', and so is a lower error' * has_ratings}. These come from training, "
        "on a held-out part of the data named, so compare them only between models that were trained on the "
        "same data. The Data page checks a model on the data set in use."
    )


def _figures(entry: Entry) -> dict[str, str]:
    validation = entry.card.validation if entry.card else {}
    measures = {"Rating error": "rmse", "List quality": "ndcg"}
    return {
        "Model": plain(entry.name),
        "Time": f"{1000 * entry.seconds:,.0f}\u00a0ms",
        **{name: f"{validation[key]:.3f}" if key in validation else "–" for name, key in measures.items()},
        "Trained on": plain(entry.card.data.name) if entry.card else "–",
    }


def _line(row: dict, is_shared: bool) -> str:
    title = escape(theme.shortened(item_name(row[ITEM], row[TITLE]), 200))
    rating = f"{row[PREDICTED_RATING]:.1f}" if pd.notna(row.get(PREDICTED_RATING)) else ""
    return (
        f'<li class="{"shared" if is_shared else ""}"><small>{row[RANK]}</small>'
        f'<span title="{title}">{title}</span><small>{rating}</small></li>'
    )

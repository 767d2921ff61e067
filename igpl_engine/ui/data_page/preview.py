"""A table's first rows, and the means to correct how it is read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import streamlit as st

from igpl_engine.core.columns import ITEM, RATING, TIMESTAMP, USER
from igpl_engine.data.table import TablePreview, preview_table
from igpl_engine.datasets.table_options import TableOptions
from igpl_engine.errors import IgplError
from igpl_engine.plots.theme import shortened
from igpl_engine.reading.sources import TableLike
from igpl_engine.ui.text import plain

_LABELS = {USER: "User column", ITEM: "Item column", RATING: "Rating column", TIMESTAMP: "Time column"}
_FLAG = re.compile(r" \(--[a-z][^)]*\)")
_SHOWN_ROWS, _SHOWN_COLUMNS = 5, 50


def correct(source: TableLike, key: str, *, with_scale: bool) -> tuple[TableOptions, TablePreview]:
    """Show the preview, and give the options as corrected with what they make of the table."""
    rows, roles, values = st.container(), st.container(), st.container()
    with st.expander("Sheet and decimal mark"):
        left, right = st.columns(2)
        sheet = left.text_input("Sheet of a workbook", key=f"{key}-sheet", placeholder="Found for you")
        marks = {".": "Point, as in 4.5", ",": "Comma, as in 4,5"}
        decimal = right.selectbox(
            "Decimal mark",
            list(marks),
            None,
            marks.__getitem__,
            f"{key}-decimal",
            placeholder="Found for you",
        )
    options = TableOptions(sheet=sheet.strip() or None, decimal=decimal)
    preview = preview_table(source, options)
    if preview.rows.empty:
        return options, preview
    shown = preview.rows.iloc[:_SHOWN_ROWS, :_SHOWN_COLUMNS].map(lambda cell: plain(shortened(cell, 40)))
    rows.table(shown.rename(columns=plain), hide_index=True)
    with roles:
        with_roles = _correct_roles(preview, options, f"{key}-{sheet}")
    if with_roles != options:
        preview = preview_table(source, with_roles)
    with values:
        corrected = _correct_values(preview, with_roles, key, with_scale)
    return corrected, preview if corrected == with_roles else preview_table(source, corrected)


@contextmanager
def without_flags() -> Iterator[None]:
    """The readers' messages name command-line options, for which this page has fields."""
    try:
        yield
    except IgplError as error:
        raise IgplError(_FLAG.sub("", str(error))) from error


def _correct_roles(preview: TablePreview, options: TableOptions, key: str) -> TableOptions:
    names = list(preview.rows.columns)
    guessed = {role: names.index(name) + 1 for role, name in preview.roles.items()}
    chosen = {}
    for column, (role, label) in zip(st.columns(len(_LABELS)), _LABELS.items(), strict=True):
        chosen[role] = column.selectbox(
            label,
            range(len(names) + 1),
            guessed.get(role, 0),
            ["None" if role == TIMESTAMP else "Choose a column", *names].__getitem__,
            key=f"{key}-{role}",
        )
    if preview.order_assumed:
        st.caption("The columns' names do not say what they hold, so check that these are right.")
    if all(position == guessed.get(role, 0) for role, position in chosen.items()):
        return options
    user, item, rating, timestamp = (position or None for position in chosen.values())
    return replace(options, user=user, item=item, rating=rating, timestamp=timestamp or "-")


def _correct_values(preview: TablePreview, options: TableOptions, key: str, with_scale: bool) -> TableOptions:
    first, second, third, _ = st.columns(4, vertical_alignment="bottom")
    unrated = first.text_input(
        "Value that means unrated",
        key=f"{key}-unrated",
        placeholder="None",
        help="Some tables write 0, -1 or 99 where there is no rating. Blanks are always unrated.",
    ).strip()
    scale = ""
    if with_scale:
        scale = second.text_input(
            "Scale",
            key=f"{key}-scale",
            placeholder=f"{preview.scale.low:g} to {preview.scale.high:g}" if preview.scale else "1 to 5",
            help="The lowest and highest rating that can be given. Left empty, it is read off the ratings.",
        ).strip()
    if preview.suspected_unrated is not None and not unrated and not scale:
        marker = f"{preview.suspected_unrated:g}"
        third.button(
            f"{marker} means unrated",
            on_click=st.session_state.update,
            args=({f"{key}-unrated": marker},),
            key=f"{key}-marker",
            type="primary",
        )
    return replace(options, unrated=unrated or None, scale=scale or None)

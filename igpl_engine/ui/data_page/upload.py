"""Bring a table of one's own."""

from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath

import streamlit as st

from igpl_engine.data.library import Library, usable_name
from igpl_engine.reading.sources import TableLike, Upload
from igpl_engine.reading.tables.loading import load_table
from igpl_engine.reading.tables.options import TableOptions
from igpl_engine.ui.data_page import tabs
from igpl_engine.ui.data_page.fields import answering, forget_answers
from igpl_engine.ui.data_page.preview import correct, correct_names
from igpl_engine.ui.session import Session


def show(session: Session) -> None:
    st.markdown(
        "Bring a table with a row for each rating, click or purchase: who, what, and perhaps how high, how "
        "many and when. The models work on it at once, with no training."
    )
    left, right = st.columns(2)
    file = left.file_uploader(
        "Table of ratings, clicks or purchases",
        key=tabs.form_key("table"),
        help="CSV or other delimited text, JSON, Parquet, xlsx, or a MovieLens zip.",
    )
    names = right.file_uploader(
        "Item names (optional)",
        key=tabs.form_key("names"),
        help="A table of item ids with names, categories or other attributes. Items with no events are kept.",
    )
    source: TableLike
    if file:
        source, title, key = Upload(file.name, file.getvalue()), file.name, file.file_id
    elif session.is_owner and (typed := _typed_path()):
        source, title, key = Path(typed), typed, typed
    else:
        return

    if (chosen := names and names.file_id) != st.session_state.get("names-file"):
        st.session_state["names-file"] = chosen
        forget_answers(key, ["names_columns"])
    with answering(key):
        options, preview = correct(source, key)
        if preview.error and not (names and preview.rows.empty and preview.rows.columns.size):
            raise preview.error  # but a header alone, with a file of items, starts a table with no events
        if names:
            st.markdown("**The items**")
            items = Upload(names.name, names.getvalue())
            options = replace(correct_names(items, key, options, preview.start), item_names=items)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            usual = usable_name(PurePath(title).stem)
            name = st.text_input("Name", usual, 50, f"{key}-name", width=300, persist_state="page").strip()
            pressed = st.button("Save and use this table", tabs.form_key("save"), type="primary")
        if pressed:
            tabs.finish(partial(_save, session.library, name, source, options), "Reading the whole table…")


def _save(library: Library, name: str, source: TableLike, options: TableOptions) -> tabs.Outcome:
    library.check_name(name)
    dataset = library.save(name, load_table(source, options))
    tab, report = (
        tabs.CHECK if len(dataset.arrays) else tabs.ADD,
        dataset.report.lines() if dataset.report else [],
    )
    return tabs.Outcome(dataset.name, tab, f"Every page now uses {dataset.name}.", report)


def _typed_path() -> str:
    return st.text_input(
        "Or the path of a file or MovieLens folder on this computer",
        key=tabs.form_key("path"),
        persist_state="session",
        help="Quicker for a large file, and not limited in size like an upload.",
    ).strip(" \"'")

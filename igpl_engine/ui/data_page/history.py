"""Undo the additions to a saved table, or take the table away as files."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO

import pyarrow as pa
import streamlit as st

from igpl_engine.core.dataset import Dataset
from igpl_engine.data.library import Library
from igpl_engine.data.saved_tables.export import event_tables, item_tables, write_csv
from igpl_engine.ui.data_page import tabs
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import plain


def show(session: Session) -> None:
    name, dataset = session.dataset_name, session.dataset
    left, right = st.columns(2, border=True)
    with right:
        st.subheader("Export", anchor=False)
        st.caption("The two files load back as a table and its item names.")
        with st.container(horizontal=True):
            for what, tables in (f"{dataset.row_noun}s", event_tables), ("items", item_tables):
                st.download_button(
                    f"{what.capitalize()} as CSV",
                    partial(_as_csv, tables, session.library, name),
                    f"{name}-{what}.csv",
                    "text/csv",
                    on_click="ignore",
                    icon=":material/download:",
                )
    with left:
        st.subheader("Undo", anchor=False)
        if not (additions := session.library.additions(name)):
            st.caption("There is no addition to undo.")
            return
        st.caption("Additions are undone from the latest back.")
        st.markdown("\n".join(f"- {plain(addition.description.capitalize())}" for addition in additions))
        # The key keeps a second click, or a stale tab, from undoing the addition before it.
        if st.button("Undo the latest", f"undo-{additions[0].id}", icon=":material/undo:"):
            undo = partial(session.library.undo, name, additions[0].id)
            tabs.finish(lambda: tabs.Outcome(name, tabs.ADD, f"Took back {undo().description}."), "Undoing…")


def _as_csv(tables: Callable[[Dataset], Iterator[pa.Table]], library: Library, name: str) -> bytes:
    """The table as it is when the button is pressed. A service or another tab may have added to it."""
    file = BytesIO()
    write_csv(tables(library.open(name)), file)
    return file.getvalue()

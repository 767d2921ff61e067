"""The Import tab: a file from another site, the account of its rows, corrections and undoing."""

from typing import Any

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import RATING, STATUS, TITLE, YEAR
from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import CANDIDATES, MATCHED_TITLE, ROW
from igpl_engine.profiles.importing import MAX_BYTES
from igpl_engine.titles.matching import Status
from igpl_engine.ui.picker import label_of, pick_item
from igpl_engine.ui.recommend.overview import overview_of
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors, counted, plain, show_error

_DOUBTS_AT_ONCE = 3


def show_importing(session: Session) -> None:
    _show_upload(session)
    report = session.profile.report
    if len(report):
        _show_doubts(session, report[report[STATUS] == Status.CHECK].drop_duplicates([TITLE, YEAR]))
        _show_report(session, report)
    for past in session.store.imports(session.profile_name):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"{plain(past.source)}, {counted(past.rows, 'row')}", width="stretch")
            if st.button("Undo import", key=f"undo-{past.id}", icon=":material/undo:"):
                session.store.undo_import(session.profile_name, past.id)
                _upload_state(session).pop("summary", None)
                st.rerun()


def _upload_state(session: Session) -> dict[str, Any]:
    return st.session_state.setdefault(f"upload-{session.dataset_name}-{session.profile_name}", {"round": 0})


def _show_upload(session: Session) -> None:
    dataset, state = session.dataset, _upload_state(session)
    sites = "an export from Letterboxd, IMDb, MovieLens, TMDB or Criticker, or " if dataset.is_films else ""
    words = f"Give {sites}your own list with the columns `title,rating` or `item,rating`."
    if years := overview_of(dataset).years:
        words += f" **This catalogue ends in {years[1]}.**"
        words += f" Later {session.noun}s are kept until you choose a newer one."
    st.markdown(words)
    key = f"{session.dataset_name}-{session.profile_name}-{state['round']}"

    def take_in() -> None:
        file, scale = st.session_state[f"file-{key}"], st.session_state[f"scale-{key}"].strip()
        state.pop("summary", None)
        state.pop("problem", None)
        if file is None:
            return
        try:
            added = session.store.add_import(session.profile_name, dataset, file, scale=scale or None)
            state.update(summary=added.summary(), round=state["round"] + 1)  # the next round starts empty
        except IgplError as error:
            state["problem"] = error.message  # the field for its scale is right below

    file = st.file_uploader(
        "Your ratings",
        key=f"file-{key}",
        on_change=take_in,
        max_upload_size=MAX_BYTES // 10**6,
        label_visibility="collapsed",
    )
    if file and "problem" in state:
        show_error(state["problem"])
    if "summary" in state:
        st.success(plain(state["summary"]), icon=":material/check:")
    st.text_input(
        "The file's scale, if it is not the usual one",
        key=f"scale-{key}",
        on_change=take_in,
        placeholder="Such as 1-10",
        max_chars=40,
    )


def _show_doubts(session: Session, doubts: pd.DataFrame) -> None:
    if doubts.empty:
        return
    st.markdown(f"**{len(doubts):,} to check.** None is used until you say which {session.noun} it is.")
    for doubt in doubts.head(_DOUBTS_AT_ONCE).to_dict("records"):
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"**{plain(_as_written(doubt))}**")
            with st.container(horizontal=True, gap="xsmall"):
                for item in (*doubt[CANDIDATES], None):
                    label = "None of these" if item is None else plain(label_of(session.dataset, item))
                    _answer(session, label, doubt[ROW], item, "doubt")


def _show_report(session: Session, report: pd.DataFrame) -> None:
    panel = st.expander(f"All {counted(len(report), 'imported row')}", key="report", on_change="rerun")
    if not panel.open:
        return
    with panel:
        counts = report[STATUS].value_counts()
        status = st.pills(
            "Status",
            counts.index,
            format_func=lambda name: f"{name} {counts[name]:,}",
            label_visibility="collapsed",
        )
        rows = report if status is None else report[report[STATUS] == status]
        st.dataframe(
            rows[[TITLE, STATUS, MATCHED_TITLE, RATING]],
            hide_index=True,
            placeholder="",
            column_config={
                TITLE: "In your file",
                STATUS: "Status",
                MATCHED_TITLE: "Read as",
                RATING: "Rating",
            },
        )
        written = {
            row[ROW]: _as_written(row) for row in rows.drop_duplicates([TITLE, YEAR]).to_dict("records")
        }
        row = st.selectbox("Correct a row", written, None, written.__getitem__, placeholder="Choose a row")
        if row is not None:
            item = pick_item(session.dataset, "It means", f"correct-{row}")
            with st.container(horizontal=True):
                if item is not None:
                    _answer(session, "Use this match", row, item, "correct")
                _answer(session, "Not in this catalogue", row, None, "correct")


def _answer(session: Session, label: str, row: int, item: str | None, place: str) -> None:
    def confirm() -> None:
        with clear_errors():
            session.store.confirm(session.profile_name, session.dataset, row, item)

    st.button(label, key=f"{place}-{row}-{item!r}", on_click=confirm, wrap=True)


def _as_written(row: dict[Any, Any]) -> str:
    is_dated = pd.isna(row[YEAR]) or f"({row[YEAR]})" in row[TITLE]
    return row[TITLE] if is_dated else f"{row[TITLE]} ({row[YEAR]})"

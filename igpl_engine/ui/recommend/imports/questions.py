"""Rows whose match is in doubt, and the report in which any row can be corrected."""

import math
import re
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import GENRES, ITEM, RATING, STATUS, TITLE, YEAR
from igpl_engine.profiles.entries import CANDIDATES, FILM, LIST, MATCHED_TITLE, NAMESAKE, ROW
from igpl_engine.titles.matching import Status, matcher_for
from igpl_engine.titles.search import search
from igpl_engine.titles.spelling import with_year
from igpl_engine.ui.picker import label_of, pick_item
from igpl_engine.ui.recommend.imports.actions import button
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted, plain

_AT_ONCE = 5
_LETTERBOXD = re.compile(r"https://(boxd\.it|letterboxd\.com)/[\w/-]+", re.ASCII)
_IMDB_ID = re.compile(r"tt\d+", re.ASCII)

Row = dict[Any, Any]


def show_questions(session: Session) -> None:
    report = session.profile.report
    scope = f"{session.profile_id}-{session.dataset_name}-{session.dataset.edition}"
    # An answered question stays where it is, showing its answer, until the page is loaded again.
    asked: dict[int, tuple[str, ...]] = st.session_state.setdefault(f"questions-{scope}", {})
    doubts = report[report[STATUS] == Status.CHECK].sort_values(RATING, key=pd.isna, kind="stable")
    doubts = doubts.drop_duplicates(FILM)
    asked |= dict(zip(doubts[ROW].tolist(), doubts[CANDIDATES], strict=True))
    present = set(report[ROW].tolist())
    rows = [row for row in asked if row in present]
    if not rows:
        return
    heading = f"{len(doubts):,} to check." if len(doubts) else "All checked."
    st.markdown(f"**{heading}**  \nA {session.noun} counts once you say which it is.")
    if len(rows) > 1:
        _show_bulk(session, doubts, scope)
    pages = math.ceil(len(rows) / _AT_ONCE)
    page = st.pagination(pages, max_visible_pages=5, key=f"questions-page-{scope}") if pages > 1 else 1
    shown = rows[(page - 1) * _AT_ONCE :][:_AT_ONCE]
    for row in report.set_index(ROW, drop=False).loc[shown].to_dict("records"):
        _show_question(session, row, asked[row[ROW]])


def _show_bulk(session: Session, doubts: pd.DataFrame, scope: str) -> None:
    store, profile, key = session.store, session.profile_id, f"settled-{scope}"

    def settle(items: dict[int, str | None]) -> None:
        store.confirm_all(profile, session.dataset, items)
        st.session_state[key] = list(items)

    alone = doubts[doubts[NAMESAKE] == ""]  # two namesakes have the same first suggestion
    firsts = {row: candidates[0] for row, candidates in zip(alone[ROW], alone[CANDIDATES], strict=True)}
    with st.container(horizontal=True, gap="xsmall"):
        button("First suggestion for the rest", "settle-first", partial(settle, firsts), disabled=not firsts)
        button(
            "None for the rest",
            "settle-none",
            partial(settle, dict.fromkeys(doubts[ROW])),
            disabled=doubts.empty,
        )
        button(
            "Ask those again",
            "unsettle",
            lambda: store.reopen(profile, st.session_state.pop(key, ())),
            type="tertiary",
            disabled=key not in st.session_state,
        )


def _show_question(session: Session, row: Row, candidates: tuple[str, ...]) -> None:
    said = row[LIST] if pd.isna(row[RATING]) else f"rated {row[RATING]:g}"
    chosen = None if pd.isna(row[ITEM]) else row[ITEM]
    items = [*dict.fromkeys([*candidates, *filter(None, [chosen])])]
    with st.container(border=True, gap="xsmall", key=f"question-{row[ROW]}"):
        st.markdown(f"**{plain(with_year(row[TITLE], row[YEAR]))}** :gray[{said}]{_link(row[NAMESAKE])}")
        with st.container(horizontal=True, gap="xsmall"):
            for item, label in (_labels(session, items) | {None: "None of these"}).items():
                is_chosen = row[STATUS] != Status.CHECK and item == chosen
                _answer(session, label, row[ROW], item, "doubt", type="primary" if is_chosen else "secondary")


def _labels(session: Session, items: list[str]) -> dict[str | None, str]:
    """Namesakes of one year are told apart by their genres and IMDb ids."""
    dataset, matcher = session.dataset, matcher_for(session.dataset)
    labels = [label_of(dataset, item) for item in items]
    for place in [place for place, label in enumerate(labels) if labels.count(label) > 1]:
        row = matcher.rows[items[place]]
        details = dataset.items[GENRES].iloc[row].replace("|", ", "), matcher.imdb_ids[row] or items[place]
        labels[place] = " · ".join(filter(None, [labels[place], *details]))
    return dict(zip(items, map(plain, labels), strict=True))


def _link(address: str) -> str:
    """Where the file has two films of one title and year, only the site can show which this row is."""
    if _IMDB_ID.fullmatch(address):
        return f" [See it on IMDb](https://www.imdb.com/title/{address}/)"
    return f" [See it on Letterboxd]({address})" if _LETTERBOXD.fullmatch(address) else ""


def show_report(session: Session) -> None:
    report = session.profile.report
    if report.empty:
        return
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
        headings = {TITLE: "In your file", STATUS: "Status", MATCHED_TITLE: "Read as"}
        headings |= {RATING: "Rating"} if session.has_ratings else {}
        st.dataframe(rows[list(headings)], hide_index=True, placeholder="", column_config=dict(headings))
        written = {
            row[ROW]: f"{with_year(row[TITLE], row[YEAR])} {row[NAMESAKE]}".strip()
            for row in rows.drop_duplicates([FILM, TITLE, YEAR, NAMESAKE]).to_dict("records")
        }
        key = f"correct-{session.profile_id}"
        row = st.selectbox(
            "Correct a row", written, None, written.__getitem__, key, placeholder="Choose a row"
        )
        if row is not None:
            own = report.set_index(ROW).loc[row]
            likely = [*own[CANDIDATES], *search(session.dataset, own[TITLE][:100], _AT_ONCE)[ITEM]]
            item = pick_item(session.dataset, "It means", f"correct-{row}-item", among=likely)
            with st.container(horizontal=True):
                if item is not None:
                    _answer(session, "Use this match", row, item, "correct")
                _answer(session, "Not in this catalogue", row, None, "correct")


def _answer(session: Session, label: str, row: int, item: str | None, place: str, **options: Any) -> None:
    confirm = partial(session.store.confirm, session.profile_id, session.dataset, row, item)
    button(label, f"{place}-{row}-{item!r}", confirm, **options)

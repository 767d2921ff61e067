"""The tab Rank a list: titles that are pasted or uploaded, which the right half then shows in order."""

from dataclasses import dataclass, field
from functools import partial
from uuid import uuid4

import streamlit as st

from igpl_engine.core.columns import ITEM, TITLE, YEAR
from igpl_engine.errors import IgplError
from igpl_engine.films.kinds import kind_of
from igpl_engine.profiles.entries import CANDIDATES
from igpl_engine.profiles.importing import MAX_BYTES
from igpl_engine.profiles.lists import ItemList, paste_list, read_list
from igpl_engine.titles.spelling import with_year
from igpl_engine.ui.picker import labels_of
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted, plain, show_error

TAB = "Rank a list"
_MOST_TEXT, _MISSING_NAMED = 200_000, 20


@dataclass
class _Given:
    """One list, as text or a file. It outlives the tab's widgets, and is read again for a new catalogue."""

    text: str = ""
    file: bytes | None = None
    file_name: str = ""
    edition: object = None
    read: ItemList | IgplError | None = None
    answers: dict[str, str | None] = field(default_factory=dict)  # the item that an ambiguous title means
    key: str = field(default_factory=lambda: uuid4().hex)  # new widgets, so that none shows an earlier list


def reopen_tab(session: Session) -> None:
    """Back from Why?, the ranked list is still there."""
    if "tab" not in st.session_state and "to_rank" in st.session_state and session.ranked_items:
        st.session_state.tab = TAB


def listed_items(session: Session) -> tuple[str, ...]:
    """The items to rank, while the tab is open."""
    if session.is_for_user or st.session_state.get("tab") != TAB:
        return ()
    given = _given(session)
    if not isinstance(given.read, ItemList):
        return ()
    return tuple(dict.fromkeys([*given.read.items, *filter(None, given.answers.values())]))


def show_ranking(session: Session) -> None:
    given, kind = _given(session), kind_of(session.dataset)
    text_key, file_key = f"pasted-{given.key}", f"list-file-{given.key}"
    st.markdown(f"See any list of {session.noun}s in your order. Your profile stays as it is.")
    with st.form("paste", border=False):
        st.text_area(
            f"{kind.pasted}, one on each line",
            given.text,
            key=text_key,
            height=170,
            max_chars=_MOST_TEXT,
            placeholder=kind.pasted_example,
        )
        st.form_submit_button("Rank these", type="primary", on_click=_take_text, args=(text_key,))
    st.file_uploader(
        f"Or {kind.list_file}",
        key=file_key,
        on_change=_take_file,
        args=(file_key,),
        max_upload_size=MAX_BYTES // 10**6,
    )
    if given.file is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"The list is from **{plain(given.file_name)}**.", width="stretch")
            st.button("Clear", on_click=lambda: st.session_state.update(to_rank=_Given()))
    if isinstance(given.read, IgplError):
        show_error(given.read.message)
    elif given.read:
        _show_unmatched(session, given, given.read)


def _show_unmatched(session: Session, given: _Given, read: ItemList) -> None:
    def answer(title: str, key: str) -> None:
        given.answers[title] = st.session_state[key]

    rows = read.report[read.report[ITEM].isna()]
    candidates = dict(zip(map(with_year, rows[TITLE], rows[YEAR]), rows[CANDIDATES], strict=True))
    asked = [title for title in candidates if candidates[title]][:_MISSING_NAMED]
    for title in asked:
        labels = {item: plain(label) for item, label in labels_of(session.dataset, candidates[title]).items()}
        key = f"meant-{given.key}-{given.edition}-{title}"
        st.pills(
            f"Which is **{plain(title)}**? It is left out until you say.",
            labels,
            default=given.answers.get(title),
            format_func=labels.__getitem__,
            key=key,
            on_change=partial(answer, title, key),
        )
    if missing := [title for title in read.missing if title not in asked]:
        named = "; ".join(missing[:_MISSING_NAMED]) + "; …" * (len(missing) > _MISSING_NAMED)
        st.warning(f"Left out {counted(len(missing), 'title')} with no sure match: {plain(named)}")


def _take_text(key: str) -> None:
    if key in st.session_state:  # a second press can come from widgets that the first has replaced
        st.session_state.to_rank = _Given(st.session_state[key])


def _take_file(key: str) -> None:
    if file := st.session_state.get(key):
        st.session_state.to_rank = _Given(file=file.getvalue(), file_name=file.name)


def _given(session: Session) -> _Given:
    given, dataset = st.session_state.setdefault("to_rank", _Given()), session.dataset
    if given.edition != (edition := (session.dataset_name, dataset.edition, session.revision)):
        given.edition, given.read, given.answers = edition, None, {}
        try:
            if given.file is not None:
                given.read = read_list(given.file, dataset)
            elif given.text.strip():
                given.read = paste_list(given.text, dataset)
        except IgplError as error:
            given.read = error
    return given

"""The tab Rank a list: titles that are pasted or uploaded, which the right half then shows in order."""

from dataclasses import dataclass

import streamlit as st

from igpl_engine.errors import IgplError
from igpl_engine.profiles.importing import MAX_BYTES
from igpl_engine.profiles.lists import ItemList, paste_list, read_list
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import counted, plain, show_error

TAB = "Rank a list"
_MOST_TEXT, _MISSING_NAMED = 200_000, 20


@dataclass
class _Given:
    """It outlives the tab's widgets, and is read again if the catalogue changes."""

    text: str = ""
    file: bytes | None = None
    edition: object = None
    read: ItemList | IgplError | None = None


def listed_items(session: Session) -> tuple[str, ...]:
    """The items to rank, while the tab is open."""
    if session.is_for_user or st.session_state.get("tab") != TAB:
        return ()
    return tuple(read.items) if isinstance(read := _read(session), ItemList) else ()


def show_ranking(session: Session) -> None:
    given, is_films = st.session_state.setdefault("to_rank", _Given()), session.dataset.is_films
    st.markdown(f"See any list of {session.noun}s in your order. Your profile stays as it is.")
    with st.form("paste", border=False):
        st.text_area(
            "Titles, one on each line" if is_films else "Names or ids, one on each line",
            given.text,
            key="pasted",
            height=170,
            max_chars=_MOST_TEXT,
            placeholder="Heat (1995)\nParis, Texas\nSpirited Away" if is_films else None,
        )
        st.form_submit_button("Rank these", type="primary", on_click=_take_text)
    st.file_uploader(
        "Or a list exported from Letterboxd or IMDb" if is_films else "Or a file",
        key="list-file",
        on_change=_take_file,
        max_upload_size=MAX_BYTES // 10**6,
    )
    if isinstance(read := _read(session), IgplError):
        show_error(read.message)
    elif read and read.missing:
        named = "; ".join(read.missing[:_MISSING_NAMED]) + "; …" * (len(read.missing) > _MISSING_NAMED)
        st.warning(
            f"Left out {counted(len(read.missing), 'title')} with no sure match, which a year may settle: "
            + plain(named)
        )


def _take_text() -> None:
    st.session_state.to_rank = _Given(st.session_state.pasted)


def _take_file() -> None:
    file = st.session_state["list-file"]
    st.session_state.to_rank = _Given(st.session_state.to_rank.text, file and file.getvalue())


def _read(session: Session) -> ItemList | IgplError | None:
    given, dataset = st.session_state.setdefault("to_rank", _Given()), session.dataset
    if given.edition != (edition := (session.dataset_name, dataset.edition, session.revision)):
        given.edition, given.read = edition, None
        try:
            if given.file is not None:
                given.read = read_list(given.file, dataset)
            elif given.text.strip():
                given.read = paste_list(given.text, dataset)
        except IgplError as error:
            given.read = error
    return given.read

"""Taking files in, and asking what the reader needs to know about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

import streamlit as st

from igpl_engine.core.questions import Question
from igpl_engine.errors import IgplError
from igpl_engine.films.kinds import kind_of
from igpl_engine.profiles.files import some_names
from igpl_engine.profiles.importing import MAX_BYTES, WhichList
from igpl_engine.reading.sources import Upload
from igpl_engine.ui.recommend.overview import overview_of
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import FIELDS, plain, show_error

_EXAMPLES = {"scale": "Such as 1-10", "encoding": "Such as cp1251", "person": "Their name or id"}


@dataclass
class Batch:
    """The files of the last upload. What is said about them is said about no other."""

    files: list[Upload] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    problem: IgplError | None = None
    import_id: int | None = None
    key: str = field(default_factory=lambda: uuid4().hex)


def last_batch(session: Session) -> Batch:
    return st.session_state.setdefault(_batch_key(session), Batch())


def _batch_key(session: Session) -> str:
    return f"import-batch-{session.profile_id}"


def show_upload(session: Session) -> None:
    st.markdown(_introduction(session))
    batch = last_batch(session)
    key = f"files-{batch.key}"  # a new batch gets an empty field

    def take_in() -> None:
        if files := st.session_state.get(key):
            take_files(session, batch, [Upload(file.name, file.getvalue()) for file in files])

    st.file_uploader(
        "Your ratings",
        accept_multiple_files=True,
        key=key,
        on_change=take_in,
        max_upload_size=MAX_BYTES // 10**6,
        label_visibility="collapsed",
    )
    if batch.problem:
        with st.container(border=True):
            _show_problem(session, batch, batch.problem)


def take_files(session: Session, earlier: Batch, files: list[Upload]) -> None:
    """The field that followed the `earlier` batch gives one import, though a busy page reports it twice."""
    if (batch := last_batch(session)) is earlier:
        st.session_state[_batch_key(session)] = batch = Batch()
    batch.files = files
    read_again(session, batch, {})


def read_again(session: Session, batch: Batch, options: Mapping[str, Any]) -> None:
    """Import the batch with these options too, in place of what it gave before."""
    store, profile = session.store, session.profile_id
    batch.options |= options
    try:
        added = store.add_import(profile, session.dataset, batch.files, **batch.options)
        if batch.import_id is not None:
            store.delete_import(profile, batch.import_id)
        batch.import_id, batch.problem = added.import_id, None
    except IgplError as error:
        batch.problem = error


def option_field(session: Session, batch: Batch, option: str, label: str) -> None:
    key = f"{option}-{batch.key}-{batch.problem is None}"
    st.text_input(
        label,
        batch.options.get(option) or "",
        max_chars=80,
        key=key,
        on_change=lambda: read_again(session, batch, {option: st.session_state[key].strip() or None}),
        placeholder=_EXAMPLES[option],
    )


def _introduction(session: Session) -> str:
    dataset = session.dataset
    sites = kind_of(dataset).exports
    words = f"Give an export from {sites}, zipped or not, or " if sites else "Give "
    if dataset.has_ratings:
        words += "your own list with the columns `title,rating` or `item,rating`."
    else:
        words += "your own list, with a title or an id on each line."
    if years := overview_of(dataset).years:
        words += f" **This catalogue ends in {years[1]}.**"
        words += f" Later {session.noun}s are kept until you choose a newer one."
    return words


def _show_problem(session: Session, batch: Batch, problem: IgplError) -> None:
    st.markdown(f"**{plain(some_names([file.name for file in batch.files]))}**")
    answers = problem.answers if isinstance(problem, Question) else {}
    if answers:
        st.info(plain(problem.message), icon=":material/help:")
    else:
        show_error(problem.message)
        if problem.option in _EXAMPLES:
            option_field(session, batch, problem.option, FIELDS.get(problem.option, "Whose rows"))
    about = problem.file if isinstance(problem, WhichList) else ""
    with st.container(horizontal=True):
        for label, answer in answers.items():
            options: dict[str, Any] = dict(answer)
            if about:  # each file is asked about by itself
                options["unrated_as"] = batch.options.get("unrated_as", {}) | {about: answer["unrated_as"]}
            answered = partial(read_again, session, batch, options)
            st.button(plain(label), key=f"answer-{batch.key}-{about}-{label}", on_click=answered)
        st.button(
            "Cancel",
            key="cancel-import",
            type="tertiary",
            on_click=lambda: st.session_state.pop(_batch_key(session), None),
        )

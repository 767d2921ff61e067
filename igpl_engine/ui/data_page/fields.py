"""Fields of the preview that the answer to a question can fill in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from igpl_engine.core.questions import Question
from igpl_engine.ui.text import FIELDS, plain, show_error

_GUESSED = "Found for you"


@contextmanager
def answering(key: str) -> Iterator[None]:
    """Show a question that is raised about the table, and put the chosen answer into the fields.

    The answers are no buttons: a click is sent once, and is lost if the next input cuts its run short.
    """
    offered = st.session_state.setdefault(f"{key}-offered", {})
    taken = st.session_state.setdefault(f"{key}-taken", [])  # each makes way for new pills
    if (label := st.session_state.get(f"{key}-question-{len(taken)}")) in offered:
        for option, value in offered[label].items():
            answers(key, option).append(value)
        taken.append(label)
    try:
        yield
    except Question as question:
        show_error(question)
        if question.answers:
            offered |= question.answers
            own = f"{key}-question-{len(taken)}"
            st.pills(
                "Answer", list(question.answers), format_func=plain, key=own, label_visibility="collapsed"
            )


def answers(key: str, option: str) -> list[Any]:
    """Each makes a new field that starts from it. A browser that lags can miss a value set in the old one."""
    return st.session_state.setdefault(f"{key}-{option}-answers", [])


def forget_answers(key: str, options: Iterable[str]) -> None:
    for option in options:
        answers(key, option).clear()


def text_field(
    place: DeltaGenerator,
    key: str,
    option: str,
    example: str = _GUESSED,
    tip: str | None = None,
    start: str = "",
) -> str:
    """What is typed stays while the field is hidden, as it is half way through a swap of two columns."""
    given = answers(key, option)
    start, own = given[-1] if given else start, f"{key}-{option}-{len(given)}"
    return place.text_input(
        FIELDS[option], start, key=own, placeholder=example, help=tip, persist_state="session"
    ).strip()


def choice_field(
    place: DeltaGenerator,
    label: str,
    key: str,
    option: str,
    names: dict[Any, str],
    guess: Any = None,
    version: str = "",
) -> Any:
    given = answers(key, option)
    start = given[-1] if given and given[-1] in names else guess
    index, own = None if start is None else list(names).index(start), f"{key}-{option}-{len(given)}{version}"
    return place.selectbox(
        label, list(names), index, names.__getitem__, own, placeholder=_GUESSED, persist_state="page"
    )

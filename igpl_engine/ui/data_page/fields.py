"""Fields of the preview that the answer to a question can fill in."""

from collections.abc import Iterable, Mapping
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from igpl_engine.ui.text import FIELDS

_GUESSED = "Found for you"


def answer_with(key: str, answer: Mapping[str, str | int]) -> None:
    for option, value in answer.items():
        answers(key, option).append(value)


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

"""Finishing a step once, and moving on with word of how it went."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple, NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from igpl_engine.ui.session import Session
from igpl_engine.ui.text import plain

OVERVIEW, CHECK, ADD, DATA_SETS = "Overview", "Check the model", "Add data", "Data sets"
KEY = "data-tab"


class Outcome(NamedTuple):
    dataset: str  # the one that every page uses afterwards
    tab: str
    news: str
    details: Sequence[str] = ()


@dataclass
class _Step:
    """A second click starts another run of the page and stops the first at its next call of Streamlit.

    So the outcome of a write is kept here, where it needs no such call.
    """

    number: int = 0
    outcome: Outcome | None = None
    lock: Lock = field(default_factory=Lock)


def finish(write: Callable[[], Outcome], doing: str = "Saving…") -> NoReturn:
    """Write once, however often the button is clicked. `write` must not use Streamlit or the session."""
    step = _step()
    with st.spinner(doing, show_time=True), step.lock:
        step.outcome = step.outcome or write()
    st.rerun()


def form_key(name: str) -> str:
    """A key that changes after each finished step, since that is the only way to empty a file chooser."""
    return f"{name}-{_step().number}"


def move_on(session: Session) -> None:
    """After a finished step: use its data set, empty the forms and open its tab. Call this first."""
    step = _step()
    with step.lock:
        outcome = step.outcome
    if outcome:
        session.choose_dataset(outcome.dataset)
        st.session_state.update({"data_news": outcome, KEY: outcome.tab, "data_step": _Step(step.number + 1)})
        st.rerun()


def show_news(place: DeltaGenerator) -> None:
    if outcome := st.session_state.get("data_news"):
        place.success(
            "  \n".join([f"**{plain(outcome.news)}**", *map(plain, outcome.details)]),
            icon=":material/check_circle:",
        )
        link = "See a list for any of its users"
        place.page_link("app.py", label=link, icon=":material/person_search:", query_params={"for": "user"})
        del st.session_state["data_news"]


def _step() -> _Step:
    return st.session_state.setdefault("data_step", _Step())

"""Finishing a step once, and moving on with word of how it went."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple, NoReturn

import streamlit as st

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
    news: Outcome | None = None  # of the step before
    lock: Lock = field(default_factory=Lock)

    def key(self, name: str) -> str:
        return f"{name}-{self.number}"


def finish(write: Callable[[], Outcome], doing: str = "Saving…") -> NoReturn:
    """Write once, however often the button is clicked. `write` must not use Streamlit or the session."""
    step = _step()
    with st.spinner(doing, show_time=True), step.lock:
        step.outcome = step.outcome or write()
    st.rerun()


def form_key(name: str) -> str:
    """A key that changes after each finished step, since that is the only way to empty a file chooser."""
    return _step().key(name)


def move_on(session: Session) -> Outcome | None:
    """After a finished step: use its data set, empty the forms and open its tab. Call this first.

    Gives the step's outcome until the person moves away. The second of two clicks can start a run at any
    time, so news that was shown only once could be gone before it is seen.
    """
    step = _step()
    with step.lock:
        outcome = step.outcome
    if outcome:
        session.choose_dataset(outcome.dataset)
        following = _Step(step.number + 1, news=outcome)
        st.session_state.update({following.key(KEY): outcome.tab, "data_step": following})
        st.rerun()
    showing = session.dataset_name, st.session_state.get(step.key(KEY))
    if step.news and showing != (step.news.dataset, step.news.tab):
        step.news = None
    return step.news


def show_news(outcome: Outcome) -> None:
    st.success(
        "  \n".join([f"**{plain(outcome.news)}**", *map(plain, outcome.details)]),
        icon=":material/check_circle:",
    )
    link = "See a list for any of its users"
    st.page_link("app.py", label=link, icon=":material/person_search:", query_params={"for": "user"})


def _step() -> _Step:
    return st.session_state.setdefault("data_step", _Step())

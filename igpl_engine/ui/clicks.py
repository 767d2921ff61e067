"""Clicks on cards: how they come from the browser, and how each is saved exactly once."""

from dataclasses import dataclass, field
from threading import Lock
from typing import Any
from uuid import uuid4

import streamlit as st

from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import Mark
from igpl_engine.ui.browser import mount, sent_by
from igpl_engine.ui.ownership import digest
from igpl_engine.ui.session import Session
from igpl_engine.ui.visitor import hide_server_paths

WHY, SKIP, SIMILAR = "why", "skip", "similar"
_RESUME = "resume"  # a tab that the server has forgotten says what it was showing, as other tabs may differ


@dataclass
class Inbox:
    """A new run can start while the last one is still going, so the two share a lock."""

    address: str = field(default_factory=lambda: uuid4().hex)
    saved: int = 0  # the number of the last click that was dealt with
    refusal: dict[str, Any] | None = None  # the last click that could not be saved, and why
    skipped: set[str] = field(default_factory=set)
    similar: tuple[str, str] | None = None  # the data set and item of the last "More like this"
    lock: Lock = field(default_factory=Lock)


def inbox() -> Inbox:
    return st.session_state.setdefault("inbox", Inbox())


def receive_clicks(session: Session) -> None:
    """Save the clicks that came since the last run. Every page does, so leaving at once loses none."""
    box, sent = inbox(), sent_by("outbox") or {}
    # After a restart the browser repeats its last message, which must not undo what was done since.
    clicks = sent["clicks"] if sent.get("to") == box.address else []
    subgraph, has_resumed = None, False
    with box.lock:
        for click in clicks:
            if click["number"] <= box.saved:
                continue
            if click["action"] == WHY:
                subgraph = click["item"]
            elif click["action"] == SKIP:
                box.skipped.add(click["item"])
            elif click["action"] == SIMILAR:
                box.similar = click["dataset"], click["item"]
            elif click["action"] == _RESUME:
                session.choices.set(**{name: click["value"][name] for name in _showing(session)})
                has_resumed = True
            else:
                try:
                    _save(session, click)
                except IgplError as error:
                    box.refusal = {"number": click["number"], "message": hide_server_paths(error.message)}
            box.saved = click["number"]
    if has_resumed:
        st.rerun()
    shelf = f"igpl-clicks-{digest(str(session.folder))}"  # profiles' ids mean nothing in another folder
    mount(
        "outbox",
        address=box.address,
        saved=box.saved,
        refusal=box.refusal,
        shelf=shelf,
        showing=_showing(session),
    )
    if subgraph is not None:
        session.open_subgraph(subgraph)


def _showing(session: Session) -> dict[str, Any]:
    return {name: session.choices.get(name) or "" for name in ("profile_id", "dataset", "model")}


def _save(session: Session, click: dict[str, Any]) -> None:
    """A click names its own profile and data set, as the choice may have changed since."""
    store, profile, mark, key = session.store, click["profile"], click["action"], click["key"]
    if undone := click.get("undoes"):
        store.undo(profile, undone)
        return
    target = profile, session.dataset_for(click["dataset"]), click["item"]
    if click["value"] is None or click["value"] is False:
        store.unmark(*target, mark, key=key)
    elif mark == Mark.RATED:
        store.rate(*target, click["value"], key=key)
    else:
        store.mark(*target, mark, key=key)

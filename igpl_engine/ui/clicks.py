"""Clicks on cards: how they come from the browser, and how each is saved exactly once."""

from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any
from uuid import uuid4

import streamlit as st

from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import Mark
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors
from igpl_engine.ui.visitor import COOKIE

ASSETS = Path(__file__).with_name("assets")
WHY, SKIP = "why", "skip"

mount = st.components.v2.component(
    "igpl_cards", js=(ASSETS / "cards.js").read_text("utf-8"), isolate_styles=False
)


@dataclass
class Inbox:
    """A new run can start while the last one is still going, so the two share a lock."""

    address: str = field(default_factory=lambda: uuid4().hex)
    saved: int = 0  # the number of the last click that was dealt with
    skipped: set[str] = field(default_factory=set)
    lock: Lock = field(default_factory=Lock)


def inbox() -> Inbox:
    return st.session_state.setdefault("inbox", Inbox())


def receive_clicks(session: Session) -> None:
    """Save the clicks that came since the last run. Every page does, so leaving at once loses none."""
    box, sent = inbox(), st.session_state.get("outbox", {}).get("sent") or {}
    # After a restart the browser repeats its last message, which must not undo what was done since.
    clicks = sent["clicks"] if sent.get("to") == box.address else []
    subgraph = None
    with clear_errors(), box.lock:
        for click in clicks:
            if click["number"] <= box.saved:
                continue
            if click["action"] == WHY:
                subgraph = click["item"]
            elif click["action"] == SKIP:
                box.skipped.add(click["item"])
            else:
                try:
                    _save(session, click)
                except IgplError:
                    box.saved = click["number"]  # it is reported once, and never tried again
                    raise
            box.saved = click["number"]
    cookie = session.visitor.secret and {"name": COOKIE, "value": session.visitor.secret}
    data = {"part": "outbox", "address": box.address, "saved": box.saved, "cookie": cookie}
    mount(key="outbox", data=data, on_sent_change=lambda: None)
    if subgraph is not None:
        session.open_subgraph(subgraph)


def _save(session: Session, click: dict[str, Any]) -> None:
    """A click names its own profile and data set, as the choice may have changed since."""
    target, mark = (click["profile"], session.dataset_for(click["dataset"]), click["item"]), click["action"]
    if click["value"] is None or click["value"] is False:
        session.store.unmark(*target, mark)
    elif mark == Mark.RATED:
        session.store.rate(*target, click["value"])
    else:
        session.store.mark(*target, mark)

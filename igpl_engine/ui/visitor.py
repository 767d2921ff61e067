"""Who is at the browser, where their things are kept, and what they may do."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from igpl_engine.runtime import paths
from igpl_engine.ui import ownership
from igpl_engine.ui.browser import mount, sent_by

COOKIE = "igpl_visitor"
_SECRET = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Visitor:
    folder: Path  # holds their profiles, tables, models, jobs and choices
    is_owner: bool = True
    secret: str = ""  # their browser's cookie

    def may(self, permission: str) -> bool:
        return self.is_owner or os.environ.get(permission) == "1"


def greet_visitor() -> None:
    """Find out who this is. A new browser makes up its own secret, so that all its tabs have the same one.

    The run stops here until that secret has come.
    """
    ownership.print_link()
    if "visitor" not in st.session_state:
        offered = (st.context.cookies.get(COOKIE), sent_by("identity"))
        if secret := next((one for one in offered if isinstance(one, str) and _SECRET.fullmatch(one)), None):
            st.session_state.visitor = _recognise(secret)
    visitor = st.session_state.get("visitor")
    mount("identity", cookie=COOKIE, secret=visitor and visitor.secret)
    if visitor is None:
        st.stop()


def current_visitor() -> Visitor:
    return st.session_state.visitor


def hide_server_paths(message: str) -> str:
    visitor = st.session_state.get("visitor")
    if not (visitor and visitor.is_owner):
        own = [visitor.folder] if visitor else []
        for folder in (*own, paths.data_dir(), paths.home(), paths.site_dir()):
            message = message.replace(str(folder.resolve()), "…").replace(str(folder), "…")
    return message


def _recognise(secret: str) -> Visitor:
    browser, token = ownership.digest(secret), st.query_params.pop(ownership.LINK_PARAMETER, None)
    in_private = ownership.is_private(st.get_option, st.context.headers, st.context.ip_address)
    if ownership.is_owner(browser, has_link=bool(token and ownership.use_link(token)), in_private=in_private):
        return Visitor(paths.home(), True, secret)
    if token:
        st.toast(
            "That owner's link no longer works. The app's terminal shows a new one.", duration="infinite"
        )
    return Visitor(paths.home() / "visitors" / browser, False, secret)

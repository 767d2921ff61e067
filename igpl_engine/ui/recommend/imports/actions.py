"""Buttons that change the profile."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from igpl_engine.errors import IgplError
from igpl_engine.ui.text import plain, worded
from igpl_engine.ui.visitor import hide_server_paths


def guarded(action: Callable[[], object]) -> Callable[[], None]:
    """A callback whose failure is shown over the page, as a message in it would move the buttons."""

    def callback() -> None:
        try:
            action()
        except IgplError as error:
            st.toast(plain(hide_server_paths(worded(error))), icon=":material/error:", duration="long")

    return callback


def button(label: str, key: str, action: Callable[[], object], **options: Any) -> None:
    st.button(label, key=key, on_click=guarded(action), wrap=True, **options)

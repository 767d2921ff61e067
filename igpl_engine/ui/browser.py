"""The app's own scripts and styles, which live in `assets`."""

from pathlib import Path
from typing import Any

import streamlit as st

ASSETS = Path(__file__).with_name("assets")


def _joined(pattern: str) -> str:
    return "\n".join(path.read_text("utf-8") for path in sorted(ASSETS.glob(pattern)))


STYLE = f"<style>{_joined('*.css')}</style>"
# The scripts are one module, so they share their top-level names.
_component = st.components.v2.component("igpl", js=_joined("*.js"), isolate_styles=False)


def mount(part: str, key: str | None = None, **data: Any) -> None:
    """Hand `data` to that part of `assets/parts.js`."""
    _component(key=key or part, data={"part": part, **data}, on_sent_change=lambda: None)


def sent_by(part: str) -> Any:
    """What a part last sent back, or None. It can be read before the part is mounted in this run."""
    return st.session_state.get(part, {}).get("sent")

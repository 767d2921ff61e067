"""What a visitor has chosen. It carries across pages and survives a reload."""

import json
from pathlib import Path
from typing import Any

import streamlit as st

from igpl_engine.errors import IgplError
from igpl_engine.writing import write_whole

FORMAT_VERSION = 1


class Choices:
    """Named JSON values. Each tab keeps its own, and a new tab starts from the latest of any."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = self._read()
        self._page, self._visits = "", 0

    def turn_to(self, page: str) -> None:
        """A widget on a new page shows its default unless its key is new too."""
        self._visits += page != self._page
        self._page = page

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def set(self, **values: Any) -> None:
        self._values |= values
        record = {"format_version": FORMAT_VERSION, "choices": self._read() | values}
        write_whole(self._path, json.dumps(record).encode())

    def widget(self, name: str, value: Any) -> dict[str, Any]:
        """Arguments that make a widget show `value` and save a change under `name`.

        As in `st.slider("Hops", 1, 3, **choices.widget("hops", choices.get("hops", 1)))`.
        """
        key = f"choice-{self._visits}-{name}"
        if key not in st.session_state or st.session_state[key] != value:
            st.session_state[key] = value
        return {"key": key, "on_change": lambda: self.set(**{name: st.session_state[key]})}

    def _read(self) -> dict[str, Any]:
        try:
            record = json.loads(self._path.read_text())
            version, values = int(record["format_version"]), dict(record["choices"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}
        if version > FORMAT_VERSION:
            raise IgplError(f"{self._path.name} is from a newer IGPL Explorer. Upgrade, or move it away.")
        return values

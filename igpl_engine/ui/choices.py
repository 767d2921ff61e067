"""What a visitor has chosen. It carries across pages and survives a reload."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from igpl_engine.datasets.named import BUNDLED, FILMS
from igpl_engine.errors import IgplError
from igpl_engine.runtime.writing import write_whole

FORMAT_VERSION = 1
_OLD_FILTERS = ("genres", "without_genres", "years", "min_ratings", "watchlist")


def scoped(name: str, dataset: str | None = None, of: object = None) -> str:
    """The name of a choice that is kept apart for each data set, for each profile, or for both."""
    return name + (f" of {of}" if of is not None else "") + (f" in {dataset}" if dataset else "")


class Choices:
    """Named JSON values. Each tab keeps its own, and a new tab starts from the latest of any."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = self._read()
        self._page, self._visits = "", 0
        self._editions: Counter[str] = Counter()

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

    def widget(
        self, name: str, value: Any, *, labels: object = "", save: Callable[[Any], None] | None = None
    ) -> dict[str, Any]:
        """Arguments that make a widget show `value` and save a change under `name`, or else with `save`.

        As in `st.slider("Hops", 1, 3, **choices.widget("hops", choices.get("hops", 1)))`. A browser knows an
        option by its label, so pass the `labels` of options that can be renamed.
        """
        stem = f"choice-{self._visits}-{name}{labels}"
        # A browser that lags sends what it showed before. That must not pass for a change, so a value
        # that was set elsewhere comes in a new widget, and the old one no longer counts.
        if st.session_state.get(f"{stem}-{self._editions[stem]}", value) != value:
            self._editions[stem] += 1
        edition = self._editions[stem]
        key = f"{stem}-{edition}"
        st.session_state.setdefault(key, value)
        keep = save or (lambda new: self.set(**{name: new}))

        def on_change() -> None:
            if edition == self._editions[stem]:
                keep(st.session_state[key])

        # With `persist_state`, the value is sent in every run until the browser has the widget.
        return {"key": key, "on_change": on_change, "persist_state": "page"}

    def follow_models(self, weights: dict[str, str]) -> None:
        """`weights` has the hash of each model that the visitor trained, by its name.

        What was chosen about a model goes with its weights: to a new name, and never to an heir of the old.
        """
        if (known := self.get("model_weights", {})) == weights:
            return
        new_names = {value: name for name, value in weights.items() if known.get(name) != value}
        moved = {name: new_names.get(value) for name, value in known.items() if weights.get(name) != value}
        chosen, left_out = self.get("model"), [moved.get(name, name) for name in self.get("not_compared", [])]
        self.set(
            model_weights=weights, model=moved.get(chosen, chosen), not_compared=list(filter(None, left_out))
        )

    def adopt_old(self, profiles: Mapping[int, str]) -> None:
        """Version 0.1.0 knew profiles by name, and all had the same filters. Those go to the one in use."""
        old, ids = self._values, {name: number for number, name in profiles.items()}
        owner = ids.get(old.get("profile", ""), next(iter(profiles)))
        new: dict[str, Any] = {"profile_id": owner}
        places = {} if "dataset" in old else {BUNDLED: FILMS}  # the default data set, then and now
        for key, value in old.items():
            name, _, dataset = key.partition(" in ")
            if dataset and name in _OLD_FILTERS:
                new[scoped(name, places.get(dataset, dataset), owner)] = value
        if "discovery" in old:
            new[scoped("discovery", of=owner)] = old["discovery"]
        if "company" in old:
            new[scoped("company", of=owner)] = [ids[name] for name in old["company"] if name in ids]
        if "pair" in old:
            dataset, user, item = old["pair"]
            dataset = places.get(dataset, dataset)
            new |= {scoped("pair_user", dataset): user, scoped("pair_item", dataset): item}
        self.set(**new)

    def _read(self) -> dict[str, Any]:
        try:
            record = json.loads(self._path.read_text())
            version, values = int(record["format_version"]), dict(record["choices"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}
        if version > FORMAT_VERSION:
            raise IgplError(f"{self._path.name} is from a newer IGPL Explorer. Upgrade, or move it away.")
        return values

"""The controls for where, at_most and boost, on whichever columns a data set's items have."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from igpl_engine.core.columns import AVERAGE_RATING, GENRES, IMDB_ID, ITEM, POPULARITY, RUNTIME, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.items import renown
from igpl_engine.core.prepared import derived
from igpl_engine.films.imdb.copies import has_imdb
from igpl_engine.films.imdb.people import ROLES
from igpl_engine.films.kinds import PEOPLE, SERIES, kind_of
from igpl_engine.graph.events import events_of
from igpl_engine.recommend.columns import column_names, column_of, folded
from igpl_engine.recommend.filters import Filters
from igpl_engine.ui.choices import Choices
from igpl_engine.ui.text import plain

CHOICES = ("where", "at_most", "boost")
_OFFERED = 2000  # values in a menu; any other can be typed
_NOT_HERE = (ITEM, TITLE, IMDB_ID, POPULARITY, RUNTIME)
_FACTORS = {"Much less": 0.2, "Less": 0.5, "More": 2.0, "Much more": 5.0}


@derived
def _columns(dataset: Dataset) -> dict[str, bool]:
    """The columns that say something, and whether each holds numbers."""
    items = dataset.items
    names = [name for name in column_names(dataset) if name not in _NOT_HERE]
    names = [name for name in names if name not in items or (items[name].dropna() != "").any()]
    return {name: name in items and items[name].dtype.kind in "iuf" for name in names}


def _menu(dataset: Dataset, name: str) -> list[str]:
    """The values of a column, with those of the best-known items first."""

    def build() -> list[str]:
        column = column_of(dataset, name)
        weights = column.sums(1 + renown(dataset.items, events_of(dataset).item_counts))
        return [column.values[code] for code in np.argsort(-weights, kind="stable")]

    return dataset.prepared.get((_menu, name), build)


def value_meant(dataset: Dataset, name: str, typed: str) -> str:
    """The value that is spelled so or else, as for a surname, the best-known one that holds the text."""
    text = folded(typed)
    holding = [value for value in _menu(dataset, name) if text in folded(value)]
    return min(holding, key=lambda value: folded(value) != text, default=typed)


def label_of(dataset: Dataset, name: str) -> str:
    if name == AVERAGE_RATING and has_imdb(dataset):
        return "IMDb average"
    return "person" if name == PEOPLE and name not in dataset.items else name.replace("_", " ")


def rule_words(dataset: Dataset, filters: Filters) -> list[str]:
    label, words = partial(label_of, dataset), []
    for name, condition in filters.where.items():
        if isinstance(condition, dict):
            ends = {"min": "at least", "max": "at most"}
            words += [f"{label(name)} {ends[end]} {bound:g}" for end, bound in condition.items()]
        else:
            words.append(" or ".join(condition))
    words += [f"{label(name)}: at most {most} of each" for name, most in filters.at_most.items()]
    for factors in filters.boost.values():
        words += [f"{'more' if factor > 1 else 'less'} of {value}" for value, factor in factors.items()]
    return words


@dataclass(frozen=True)
class ColumnRules:
    """`named` gives the name under which a choice is saved. Each is a dict, of the controls that are set."""

    dataset: Dataset
    choices: Choices
    named: Callable[[str], str]

    def read(self) -> dict[str, Any]:
        """The fields of Filters, less what concerns a column that the data set no longer has."""
        where, at_most, boost = map(self._saved, CHOICES)
        rules: dict[str, Any] = {name: {} for name in CHOICES}
        for name, is_numeric in _columns(self.dataset).items() if where or at_most or boost else ():
            ends = {end: bound for end in ("min", "max") if (bound := where.get(f"{end} {name}")) is not None}
            if condition := ends if is_numeric else where.get(f"any {name}"):
                rules["where"][name] = condition
            if at_most.get("column") == name:
                rules["at_most"][name] = at_most.get("most", 2)
            if boost.get("column") == name and (values := boost.get(f"any {name}")):
                rules["boost"][name] = dict.fromkeys(values, _FACTORS[boost.get("factor", "More")])
        return rules

    def show(self) -> None:
        columns, label = _columns(self.dataset), partial(label_of, self.dataset)
        # Genres and years have their own controls, and one box finds a person in any role.
        elsewhere = (GENRES, YEAR, *((SERIES, *ROLES) if PEOPLE in kind_of(self.dataset).columns else ()))
        for name, is_numeric in columns.items():
            title = plain(label(name)[:1].upper() + label(name)[1:])
            if name not in elsewhere and is_numeric:
                with st.container(horizontal=True):
                    for end, words in (("min", "at least"), ("max", "at most")):
                        kept = self._control(
                            "where", f"{end} {name}", None, partial(self._save_end, name, end)
                        )
                        st.number_input(f"{title}, {words}", value=None, step=0.5, placeholder="Any", **kept)
            elif name not in elsewhere:
                self._show_values("where", name, title)
        if not (kinds := [name for name, is_numeric in columns.items() if not is_numeric or name == YEAR]):
            return
        choose = partial(st.selectbox, index=None, format_func=label, placeholder="No rule")
        with st.container(horizontal=True):
            if choose("Limit the places of each", kinds, **self._column_control("at_most", kinds)):
                st.number_input("Places for each", 1, 100, **self._control("at_most", "most", 2))
        kinds = [name for name in kinds if not columns[name]]
        if kinds and (kind := choose("Show more or less of", kinds, **self._column_control("boost", kinds))):
            self._show_values("boost", kind, "Which")
            factor = self._control("boost", "factor", "More")
            st.segmented_control("How much", _FACTORS, required=True, label_visibility="collapsed", **factor)

    def _show_values(self, choice: str, name: str, label: str) -> None:
        chosen = self._saved(choice).get(f"any {name}", [])
        options = list(dict.fromkeys([*_menu(self.dataset, name)[:_OFFERED], *chosen]))

        def save(typed: list[str]) -> None:
            meant = dict.fromkeys(value_meant(self.dataset, name, one) for one in typed)
            self._save(choice, f"any {name}", list(meant))

        kept = self._control(choice, f"any {name}", [], save)
        hint = "A director, writer or actor" if name == PEOPLE else "Choose or type"
        st.multiselect(label, options, placeholder=hint, accept_new_options=True, **kept)

    def _column_control(self, choice: str, columns: list[str]) -> dict[str, Any]:
        chosen, save = self._saved(choice).get("column"), partial(self._save, choice, "column")
        chosen = chosen if chosen in columns else None
        return self.choices.widget(f"{self.named(choice)}-column", chosen, save=save)

    def _control(
        self, choice: str, key: str, default: Any, save: Callable[[Any], None] | None = None
    ) -> dict[str, Any]:
        value = self._saved(choice).get(key, default)
        save = save or partial(self._save, choice, key)
        return self.choices.widget(f"{self.named(choice)}-{key}", value, save=save)

    def _saved(self, choice: str) -> dict[str, Any]:
        return self.choices.get(self.named(choice)) or {}

    def _save(self, choice: str, key: str, value: Any) -> None:
        self.choices.set(**{self.named(choice): self._saved(choice) | {key: value}})

    def _save_end(self, name: str, end: str, value: float | None) -> None:
        """One end that passes the other takes it along."""
        saved = self._saved("where") | {f"{end} {name}": value}
        low, high = saved.get(f"min {name}"), saved.get(f"max {name}")
        if low is not None and high is not None and low > high:
            saved |= {f"min {name}": value, f"max {name}": value}
        self.choices.set(**{self.named("where"): saved})

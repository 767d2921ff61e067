"""Search for an item and pick it."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import streamlit as st

from igpl_engine.core.columns import ITEM
from igpl_engine.core.dataset import Dataset
from igpl_engine.titles.matching import matcher_for
from igpl_engine.titles.search import search
from igpl_engine.ui.words import item_name

_OPTIONS = 30


def search_box(label: str, key: str, **options: Any) -> str:
    """A text box that answers while the person types."""
    options = {"placeholder": label} | options
    return st.text_input(label, key=key, type="search", live="150ms", **options) or ""


def pick_item(
    dataset: Dataset, label: str, key: str, default: str | None = None, *, among: Iterable[str] | None = None
) -> str | None:
    """A search box beside a list of its matches. Gives the picked item's id, or None if nothing fits.

    With no query it offers `default` and then the best-known items. Given `among`, it offers only those,
    and picks none.
    """
    left, right = st.columns([2, 3])
    with left:
        query = search_box(label, f"{key}-query", placeholder="Any part of a title")
    first = [] if default is None or query.strip() else [default]
    is_open = among is not None and not query.strip()
    labels = labels_of(dataset, among or () if is_open else [*first, *search(dataset, query, _OPTIONS)[ITEM]])
    return right.selectbox(
        "Matches",
        list(labels),
        None if is_open else 0,
        format_func=labels.__getitem__,
        key=f"{key}-{dataset.name}-{query if query.strip() else [default]}",
        placeholder="Choose one, or search" if is_open else "Nothing fits. Try fewer words.",
    )


def title_of(dataset: Dataset, item: str) -> str:
    catalogue = matcher_for(dataset)
    return item_name(item, catalogue.titles[catalogue.rows[item]])


def label_of(dataset: Dataset, item: str) -> str:
    """The title, with the year where it is known."""
    title, year = title_of(dataset, item), matcher_for(dataset).reference(item).year
    return f"{title} ({year})" if year else title


def labels_of(dataset: Dataset, items: Iterable[str]) -> dict[str, str]:
    """No two are the same, as a widget tells its options apart by their labels."""
    labels = {item: label_of(dataset, item) for item in items}
    counts = Counter(labels.values())
    return {item: f"{label} · {item}" if counts[label] > 1 else label for item, label in labels.items()}

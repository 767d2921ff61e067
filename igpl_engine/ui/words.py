"""What the app calls things, by the kind of data: films, other rated items, or items with no ratings."""

from dataclasses import dataclass
from typing import NamedTuple

from igpl_engine.core.dataset import Dataset
from igpl_engine.films.kinds import FILMS, kind_of
from igpl_engine.profiles.entries import Mark


class MarkWords(NamedTuple):
    button: str
    done: str  # on the button once it is pressed
    shelf: str  # the list of the items with this mark


@dataclass(frozen=True)
class Words:
    noun: str
    question: str
    give: str  # what a person does to build a history
    history: str
    had: str  # as in "because you had it"
    popular: str
    marks: dict[Mark, MarkWords]


_NOT_INTERESTED = MarkWords("Not interested", "Not interested", "Not interested")
_FILMS = Words(
    "film",
    "What should I watch?",
    "Rate",
    "Your ratings",
    "saw",
    "most liked",
    {
        Mark.WATCHLIST: MarkWords("Watchlist", "Watchlist", "Watchlist"),
        Mark.SEEN: MarkWords("Seen it", "Seen it", "Seen"),
        Mark.DISMISSED: _NOT_INTERESTED,
    },
)
_FOR_LATER = MarkWords("For later", "For later", "Saved for later")
_RATED_ITEMS = Words(
    "item",
    "What should I try?",
    "Rate",
    "Your ratings",
    "tried",
    "most liked",
    {
        Mark.WATCHLIST: _FOR_LATER,
        Mark.SEEN: MarkWords("Tried it", "Tried it", "Tried"),
        Mark.DISMISSED: _NOT_INTERESTED,
    },
)
_UNRATED_ITEMS = Words(
    "item",
    "What should I try?",
    "Add",
    "Your history",
    "had",
    "most popular",
    {
        Mark.SEEN: MarkWords("Add", "Added", "History"),
        Mark.WATCHLIST: _FOR_LATER,
        Mark.DISMISSED: _NOT_INTERESTED,
    },
)


def item_name(item: str, title: str) -> str:
    """An item that has only a number is "Item 13", so that it is not read as a place or a rating."""
    return f"Item {item}" if title == item and item.isdigit() else title


def words_for(dataset: Dataset) -> Words:
    if not dataset.has_ratings:
        return _UNRATED_ITEMS
    return _FILMS if kind_of(dataset) is FILMS else _RATED_ITEMS

"""Users' text on a page. Labels, options of radios and pills, captions and alerts all render Markdown."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from igpl_engine.errors import IgplError
from igpl_engine.ui.visitor import hide_server_paths

# The label of the field that sets each option of the engine.
FIELDS = {
    "user": "User column",
    "item": "Item column",
    "rating": "Rating column",
    "timestamp": "Time column",
    "weight": "Count or quantity column",
    "event": "Event kind column",
    "order": "Order column",
    "basket": "Basket column (the order's id)",
    "title": "Name column",
    "event_weights": "Weights of events",
    "dates": "Dates",
    "encoding": "Encoding",
    "names_columns": "Item ids",
    "scale": "Scale",
    "unrated": "Value that means unrated",
    "guest": "Id that guests share",
    "decimal": "Decimal mark",
    "sheet": "Sheet of a workbook",
    "item_names": "Item names",
}
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Addresses, emoji and icon codes are found after escapes are resolved, so an unseen joiner splits them.
_STILL_ACTIVE = re.compile(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)", re.IGNORECASE)


def plain(text: object) -> str:
    """Markdown that shows this text as it is, on one line. Selectbox options and data frames need none."""
    line = _STILL_ACTIVE.sub("\u2060", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\g<0>", line)


def counted(count: int, noun: str) -> str:
    """As in "1 film" and "2,000 films"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def worded(error: IgplError) -> str:
    """The message, with its option as the label of the app's field for it, if there is one."""
    return f"{error.message} (field: {FIELDS[error.option]})" if error.option in FIELDS else error.message


def show_error(error: IgplError | str) -> None:
    message = worded(error) if isinstance(error, IgplError) else error
    st.error(plain(hide_server_paths(message)), icon=":material/error:")


@contextmanager
def clear_errors(*, stop: bool = False) -> Iterator[None]:
    """`with clear_errors():` shows an IgplError as one message. The page goes on, unless `stop`."""
    try:
        yield
    except IgplError as error:
        show_error(error)
        if stop:
            st.stop()

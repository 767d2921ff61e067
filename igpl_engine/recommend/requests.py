"""Checks on what callers pass, and item ids turned into rows."""

import warnings
from collections.abc import Iterable
from itertools import repeat
from numbers import Integral, Real
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import NAType

from igpl_engine.core.dataset import Dataset
from igpl_engine.core.prepared import derived
from igpl_engine.errors import IgplError, UnknownItemsWarning
from igpl_engine.films.kinds import kind_of
from igpl_engine.reading.ids import as_ids, find_ids

UNKNOWN = "unknown"  # the key in a frame's attrs
_NAMED = 5


class Found(NamedTuple):
    rows: np.ndarray  # -1 for an unknown id
    unknown: tuple[str, ...]

    @property
    def known(self) -> np.ndarray:
        return self.rows[self.rows >= 0]


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or not least <= int(value) < 2**31:
        raise IgplError(f"{name} must be a whole number of {least} or more, not {value!r}.")


def check_page(n: object, offset: object) -> None:
    check_count("n", n)
    check_count("offset", offset, 0)


def id_list(ids: object) -> list[Any]:
    """One id as text counts as a list of one."""
    if isinstance(ids, str):
        return [ids]
    if isinstance(ids, bytes | pd.DataFrame) or not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) != 1:
        raise IgplError(f'Give the items as a list of ids, such as ["2571"], not as {type(ids).__name__}.')
    ids = list(ids)
    for kind in set(map(type, ids)):
        if not issubclass(kind, str | Real | NoneType | NAType):
            raise IgplError(f"An item's id is text or a number, not {kind.__name__}.")
    return ids


@derived
def _item_rows(dataset: Dataset) -> dict[str, int]:
    """A dict answers a short list a hundred times sooner than an index does."""
    return {item: row for row, item in enumerate(dataset.item_ids.tolist())}


def look_up(dataset: Dataset, ids: object) -> Found:
    known, wanted = _item_rows(dataset), id_list(ids)
    rows = np.fromiter(map(known.get, wanted, repeat(-1)), np.int64, len(wanted))
    if not len(missed := np.flatnonzero(rows < 0)):
        return Found(rows, ())
    texts = as_ids([wanted[place] for place in missed])
    rows[missed] = find_ids(dataset.item_ids, texts)
    return Found(rows, tuple(dict.fromkeys(texts[rows[missed] < 0])))


def find_items(dataset: Dataset, ids: object) -> np.ndarray:
    """The rows of items that must exist."""
    rows, unknown = look_up(dataset, ids)
    if unknown:
        raise IgplError(
            f"There is no {kind_of(dataset).noun} with the id {unknown[0]!r} in "
            f"{dataset.name}. Use an id from its items, or let read_profile match titles."
        )
    return rows


def skipped_in_words(unknown: tuple[str, ...]) -> str:
    more = f" and {len(unknown) - _NAMED:,} more" if len(unknown) > _NAMED else ""
    named = ", ".join(repr(one[:100]) for one in unknown[:_NAMED])
    return f"Skipped ids that the data set lacks: {named}{more}."


def reporting(frame: pd.DataFrame, unknown: Iterable[str]) -> pd.DataFrame:
    """For a public call to return: its frame, which now names the ids that were skipped."""
    frame.attrs[UNKNOWN] = skipped = tuple(dict.fromkeys(unknown))
    if skipped:
        warnings.warn(skipped_in_words(skipped), UnknownItemsWarning, stacklevel=4)
    return frame

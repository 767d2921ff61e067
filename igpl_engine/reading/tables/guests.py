"""Guests, whose rows have no user or all have the same one, are not one customer."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.core.columns import BASKET, USER
from igpl_engine.reading.tables.columns import VISITOR, TableColumns

_WORDS = [
    "guest",
    "gast",
    "anonymous",
    "anon",
    "unknown",
    "walk-in",
    "null",
    "none",
    "nan",
    "n/a",
    "\\n",
    "(not set)",
]
_NUMBERS = ["0", "0.0", "-1"]
GUEST_IDS = frozenset(_WORDS + _NUMBERS)
_PREFIX = "guest "


def find_guest(columns: TableColumns, is_shop: bool, known: pd.Index | None) -> str | None:
    """The id that guests share: a word for them, or a 0 with more orders than any customer has.

    A blank counts too where most orders have no customer. In a table that is not a shop's, users are
    often numbered from 0, so that one must stand out further.
    """
    texts, codes = columns.texts[USER]
    lowered = pc.utf8_lower(texts)
    words, numbers = (
        np.flatnonzero(pc.is_in(lowered, pa.array(ids, texts.type))) for ids in (_WORDS, _NUMBERS)
    )
    by = next(filter(columns.texts.get, (VISITOR, BASKET)), None)
    if by == BASKET and columns.equals(USER, "").mean() > 0.5:
        return ""
    if not len(words) + len(numbers):
        return None
    if by:
        codes = pd.unique(codes.astype(np.int64) << 32 | columns.texts[by][1]) >> 32
    counts = np.bincount(codes, minlength=len(texts))
    others = np.delete(counts, [*words, *numbers, *np.flatnonzero(pc.equal(texts, ""))])
    if not len(others):
        return None
    usual = max(
        others.max() * ((1 if by else 2) if is_shop else (3 if by else 5)),
        2 * np.median(others) - 1,
        0 if by else 10,
    )
    found = [*words[counts[words] > 1], *numbers[counts[numbers] > usual]]
    ids = [texts[at].as_py() for at in sorted(found, key=lambda at: -counts[at])]
    return next((one for one in ids if known is None or one not in known), None)


def tell_guests_apart(columns: TableColumns, guest: str | None) -> tuple[np.ndarray, dict[str, int]]:
    """Give each row with no user its order's or visitor's. Gives the rows left, and those filled by role."""
    nobody = columns.equals(USER, "")
    if guest:
        nobody |= columns.equals(USER, guest)
    filled = {}
    # An order's first line may be the only one to name its customer.
    steps = [(BASKET, None), (VISITOR, _PREFIX), *[(BASKET, _PREFIX)] * (guest is not None)]
    for by, prefix in steps:
        if by in columns.texts and nobody.any():
            rows = columns.fill_in(USER, nobody, by, prefix)
            nobody &= ~rows
            filled[by] = int(rows.sum()) if prefix else 0
    return nobody, {by: count for by, count in filled.items() if count}

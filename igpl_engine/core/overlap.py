"""A log keeps every repeat, so an event that reaches a table twice must be known for one and the same."""

import numpy as np
import pandas as pd

from igpl_engine.core.dataset import DAY, RatingArrays, pair_keys
from igpl_engine.core.repeats import settled, shares_a_pair

_TOO_MANY_FOR_CHANCE = 10  # rows


def overlap(
    known: RatingArrays, added: RatingArrays, as_filed: RatingArrays, by_date: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the added rows that the table has already, and of the table's rows that added ones correct.

    With dates, an event is known by its second. With none, it is known by its basket, or as part of a whole
    file. The added rows are on the table's clock, and `as_filed` has them in their file's order.
    """
    rows = np.flatnonzero(shares_a_pair(known, added))
    is_corrected = np.zeros(len(known), bool)
    if by_date:
        ours, theirs = (_numbered(part, part.timestamps) for part in (known.take(rows), added))
        is_known = theirs.isin(ours) & ~_stamped(added)
        rows = rows[_stamped(known)[rows] & ~ours.isin(theirs[is_known])]
        is_corrected[rows] = _is_dated_by(known.take(rows), added.take(~is_known & ~_stamped(added)))
    elif known.baskets is not None and added.baskets is not None and added.baskets.all():
        is_known = _numbered(added, added.baskets).isin(_numbered(known.take(rows), known.baskets[rows]))
    else:
        is_known = np.full(len(added), _was_added(known, added) or _was_added(known, as_filed))
    return is_known, is_corrected


def _stamped(rows: RatingArrays) -> np.ndarray:
    return np.zeros(len(rows), bool) if rows.is_stamped is None else rows.is_stamped


def _identities(rows: RatingArrays) -> pd.DataFrame:
    is_return = False if rows.weights is None else rows.weights < 0
    return pd.DataFrame({"pair": pair_keys(rows), "rating": np.nan_to_num(rows.values, nan=np.inf)}).assign(
        is_return=is_return
    )


def _numbered(rows: RatingArrays, occasions: np.ndarray | None) -> pd.MultiIndex:
    """Two sales on one occasion are the first and the second of it."""
    events = _identities(rows).assign(occasion=occasions)
    return pd.MultiIndex.from_frame(events.assign(nth=events.groupby(list(events)).cumcount()))


def _is_dated_by(stamped: RatingArrays, dated: RatingArrays) -> np.ndarray:
    """Which of the rows that came with no time are among the `dated` ones, each of which stands for one row.

    They are in the same basket or, where a basket is not known, within a day: exports are often in local
    time, or have only dates. Of several, the one with the same weight is meant, and then the nearest.
    """

    def described(rows: RatingArrays) -> pd.DataFrame:
        baskets = 0 if rows.baskets is None else rows.baskets
        weights = 1.0 if rows.weights is None else rows.weights
        return _identities(rows).assign(time=rows.timestamps, basket=baskets, weight=weights).reset_index()

    pairs = described(stamped).merge(described(dated), on=["pair", "rating", "is_return"])
    gap = (pairs["time_x"] - pairs["time_y"]).abs()
    has_baskets = (pairs["basket_x"] != 0) & (pairs["basket_y"] != 0)
    fits = np.where(has_baskets, pairs["basket_x"] == pairs["basket_y"], gap <= DAY)
    pairs = pairs.assign(gap=gap, differs=pairs["weight_x"] != pairs["weight_y"])[fits]
    is_matched, is_used = np.zeros(len(stamped), bool), np.zeros(len(dated), bool)
    for row, other in pairs.sort_values(["differs", "gap"])[["index_x", "index_y"]].to_numpy().tolist():
        if not (is_matched[row] or is_used[other]):
            is_matched[row] = is_used[other] = True
    return is_matched


def _was_added(known: RatingArrays, added: RatingArrays) -> bool:
    """Whether the table has these pairs in a row. Those with a return have moved, so they do not tell."""
    if returns := settled(known, is_rated=False).returns:
        known, added = (part.take(~shares_a_pair(part, returns)) for part in (known, added))
    if not _TOO_MANY_FOR_CHANCE <= len(added) <= len(known):
        return False
    run, table = pair_keys(added), pair_keys(known)
    starts = np.flatnonzero(table[: len(table) - len(run) + 1] == run[0])
    for offset in np.linspace(1, len(run) - 1, 50, dtype=int):
        starts = starts[table[starts + offset] == run[offset]]
    return any(np.array_equal(table[start : start + len(run)], run) for start in starts)

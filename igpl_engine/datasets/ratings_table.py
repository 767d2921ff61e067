"""From a table's rows to ratings, with an account of every row that is left out."""

from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.core.columns import GENRES, ITEM, RATING, TIMESTAMP, TITLE, USER, YEAR
from igpl_engine.core.dataset import Dataset, LoadReport, RatingArrays, Scale, pair_keys
from igpl_engine.datasets.item_names import describe_items, tidy_names
from igpl_engine.datasets.table_options import LARGEST_RATING, ROLES, TableOptions
from igpl_engine.errors import IgplError
from igpl_engine.reading.formats import RawTable, check_rows
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.values import IdColumn, NumberColumn, TimeColumn, as_text

NEEDED = (USER, ITEM, RATING)
_NOT_A_NUMBER = "the rating is not a number"
_TOTALS = {"total", "totals", "grand total", "sum", "average"}


def read_ratings(
    table: RawTable, layout: Layout, options: TableOptions, batches: int | None = None
) -> Dataset:
    """The table, or its first `batches`, as a data set whose scale and catalogue are not settled yet."""
    layout.require(NEEDED, table.name)
    roles = [role for role in (*ROLES, *_item_details(table, layout)) if role in layout.roles]
    reader = _Reader(options)
    for batch in islice(table.batches(layout, [layout.roles[role] for role in roles]), batches):
        reader.add(dict(zip(roles, batch, strict=True)))
        check_rows(table.name, reader.rows)
    check_overlong(table, allowed=reader.rows // 100)
    reader.check(table.name)
    user_ids, users = reader.users.finish()
    item_ids, items = reader.items.finish()
    has_times = TIMESTAMP in roles and reader.clock.unreadable < len(users)
    times = np.frombuffer(reader.times, np.int64) if has_times else None
    read = RatingArrays(users, items, np.frombuffer(reader.values), times)
    arrays = _latest_of_each_pair(read)
    dropped = +(reader.dropped + Counter({"more cells than the table has columns": table.overlong}))
    notes = (*table.notes, *_notes(layout, reader.clock.unreadable))
    report = LoadReport(reader.rows + table.overlong, len(read) - len(arrays), dict(dropped), notes)
    names = tidy_names(pd.concat(reader.details)) if reader.details else None
    return Dataset(table.name, user_ids, describe_items(item_ids, names), arrays, Scale(0, 0), report=report)


def check_overlong(table: RawTable, allowed: int) -> None:
    if table.overlong > allowed:
        raise IgplError(
            f"{table.name} has {table.overlong:,} row(s) with more cells than columns, such as "
            f"{table.overlong_example!r}. Put quotes around cells that hold the separator, "
            "decimal commas included."
        )


class _Reader:
    def __init__(self, options: TableOptions) -> None:
        self.scale, self.unrated = options.declared_scale(), options.unrated_value()
        self.users, self.items = IdColumn(), IdColumn()
        self.numbers, self.clock = NumberColumn(options.decimal), TimeColumn()
        self.values, self.times = bytearray(), bytearray()
        self.details: list[pd.DataFrame] = []
        self.dropped: Counter[str] = Counter()
        self.rows = 0

    def add(self, batch: dict[str, pa.Array]) -> None:
        users, items = as_text(batch[USER]), as_text(batch[ITEM])
        values, no_rating = self.numbers.read(batch[RATING])
        no_user, no_item = (pc.equal(ids, "").to_numpy(zero_copy_only=False) for ids in (users, items))
        keep = ~(no_user & no_item & no_rating)
        self.rows += int(keep.sum())
        faults = {
            "a row of totals": _totals_row(users) | _totals_row(items),
            "no user": no_user,
            "no item": no_item,
            "no rating": no_rating,
            _NOT_A_NUMBER: ~(np.abs(values) <= LARGEST_RATING),
        }
        if self.unrated is not None:
            faults[f"{self.unrated:g} means unrated"] = values == self.unrated
        if scale := self.scale:
            faults[f"outside the scale {scale.low:g} to {scale.high:g}"] = (values < scale.low) | (
                values > scale.high
            )
        for reason, faulty in faults.items():
            self.dropped[reason] += int((keep & faulty).sum())
            keep &= ~faulty
        if not keep.any():
            return
        self.users.add(users.filter(keep))
        self.items.add(items.filter(keep))
        self.values += (values[keep] + 0.0).data  # adding zero turns -0 into 0
        if TIMESTAMP in batch:
            self.times += self.clock.read(batch[TIMESTAMP].filter(keep)).data
        if TITLE in batch:
            first = np.unique(items.dictionary_encode().indices.to_numpy(), return_index=True)[1]
            details = {role: batch[role] for role in (ITEM, TITLE, YEAR, GENRES) if role in batch}
            self.details.append(
                pa.table({role: as_text(details[role].take(first)) for role in details}).to_pandas()
            )

    def check(self, name: str) -> None:
        self.numbers.check_marks()
        unreadable = self.dropped[_NOT_A_NUMBER]
        if unreadable > self.rows - self.dropped.total():
            raise IgplError(
                f"Most ratings in {name} are not numbers, such as {self.numbers.unreadable or 'NaN'!r}. "
                "Write them as plain numbers, or name another column (--rating-column)."
            )
        if not self.values:
            reasons = "; ".join(f"{count:,} dropped: {reason}" for reason, count in (+self.dropped).items())
            raise IgplError(
                f"{name} holds no ratings ({reasons or 'no rows of data'}). Check the file and its columns."
            )


def _item_details(table: RawTable, layout: Layout) -> tuple[str, ...]:
    """A title column names the items only if an item keeps its title. A review's headline does not."""
    if TITLE not in layout.roles:
        return ()
    item, title = layout.roles[ITEM], layout.roles[TITLE]
    pairs = [(row[item], row[title]) for row in table.head[layout.start :] if max(item, title) < len(row)]
    items = len(dict(pairs))
    renamed, repeats = len(set(pairs)) - items, len(pairs) - items
    return () if renamed > max(1, repeats / 2) else (TITLE, YEAR, GENRES)


def _totals_row(ids: pa.Array) -> np.ndarray:
    found = np.zeros(len(ids), bool)
    if len(ids) and ids[-1].as_py().casefold().rstrip(":") in _TOTALS:
        found[-1] = pc.index(ids, ids[-1]).as_py() == len(ids) - 1
    return found


def _latest_of_each_pair(arrays: RatingArrays) -> RatingArrays:
    """Later means by time where there are times, and otherwise further down the table."""
    keys = pair_keys(arrays)
    keys.sort()
    repeated = pa.array(keys[1:][keys[1:] == keys[:-1]])
    del keys
    if not len(repeated):
        return arrays
    rows = np.flatnonzero(pc.is_in(pair_keys(arrays), repeated))
    if arrays.timestamps is not None:
        rows = rows[np.argsort(arrays.timestamps[rows], kind="stable")]
    keep = np.ones(len(arrays), bool)
    keep[rows[pd.Index(pair_keys(arrays.take(rows))).duplicated(keep="last")]] = False
    return arrays.take(keep)


def _notes(layout: Layout, unreadable_times: int) -> list[str]:
    notes = []
    if above := layout.start - layout.has_header:
        notes.append(f"Skipped {above:,} row(s) above the table.")
    if layout.assumed:
        notes.append(f"Assumed that {layout.describe()}. If not, give the order (--columns).")
    if unreadable_times:
        notes.append(f"Kept {unreadable_times:,} rating(s) with no clear time. Write dates as 2024-01-31.")
    return notes

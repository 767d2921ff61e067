"""A table's columns as whole arrays, before any row is left out."""

from collections import defaultdict
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.core.columns import BASKET, ITEM, RATING, TIMESTAMP, WEIGHT, YEAR
from igpl_engine.core.dataset import DAY, NO_TIME
from igpl_engine.reading.headings import ORDER
from igpl_engine.reading.ids import IdColumn
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.raw import RawTable, check_rows
from igpl_engine.reading.values import NumberColumn, TimeColumn, seconds_of_day

TIME_OF_DAY = "time of day"
VISITOR = "visitor"  # a second id of the user, such as an e-mail address or a cookie, which guests have too


class TableColumns:
    """`numbers` has the ratings, weights, times and order. `texts` has each other role's texts and codes."""

    def __init__(
        self,
        table: RawTable,
        layout: Layout,
        decimal: str | None,
        day_first: bool | None,
        batches: int | None,
    ) -> None:
        self.clock = TimeColumn(day_first)
        self.readers = {role: NumberColumn(decimal, role == WEIGHT) for role in (RATING, WEIGHT, ORDER)}
        readers = {role: reader.read for role, reader in self.readers.items()}
        readers |= {TIMESTAMP: self.clock.read, TIME_OF_DAY: seconds_of_day}
        numbers: dict[str, bytearray] = defaultdict(bytearray)  # each grows in place
        texts = {role: IdColumn() for role in layout.roles if role not in readers}
        self.rows = 0
        for batch in islice(table.batches(layout, list(layout.roles.values())), batches):
            check_rows(table.name, self.rows + len(batch[0]))
            self.rows += len(batch[0])
            for role, column in zip(layout.roles, batch, strict=True):
                if role in texts:
                    texts[role].add(column)
                else:
                    numbers[role] += readers[role](column).data
        self.texts = {role: column.written() for role, column in texts.items()}
        self.numbers = {
            role: np.frombuffer(numbers[role], np.int64 if role in (TIMESTAMP, TIME_OF_DAY) else float)
            for role in layout.roles
            if role in readers
        }
        if BASKET in self.texts and not {TIMESTAMP, ORDER} & layout.roles.keys():
            ids, codes = self.texts[BASKET]
            if pc.all(pc.utf8_is_digit(ids)).as_py():  # shops number their orders as they come
                self.numbers[ORDER] = ids.cast(pa.float64()).to_numpy()[codes]
        if TIME_OF_DAY in self.numbers:
            times = self.numbers[TIMESTAMP]
            times += self.numbers.pop(TIME_OF_DAY) * ((times > NO_TIME) & (times % DAY == 0))

    def tell_namesakes_apart(self) -> None:
        """Where titles are the ids, one that comes with several years gets the year, as in "Dune (1984)"."""
        (titles, items), (years, codes) = self.texts[ITEM], self.texts[YEAR]
        both, keys = pd.factorize(items.astype(np.int64) * len(years) + codes)
        owners, named = keys // len(years), pd.Series(years.take(keys % len(years)), dtype="str")
        is_dated = (named != "").to_numpy()
        is_shared = is_dated & (np.bincount(owners, is_dated)[owners] > 1)
        # More than that, and the years are those of the ratings.
        if 0 < is_shared.sum() <= max(2, len(keys) / 5):
            ids = pd.Series(titles.take(owners), dtype="str")
            ids = ids.mask(is_shared, ids + " (" + named + ")")
            self.texts[ITEM] = pa.array(ids.tolist(), titles.type), both

    def fill_in(self, role: str, blank: np.ndarray, by: str, prefix: str | None) -> np.ndarray:
        """Give `blank` rows the id that other rows with their text under `by` have. Gives the rows filled.

        With a `prefix`, a text that goes with no id becomes one itself.
        """
        (texts, codes), (others, other_codes) = self.texts[role], self.texts[by]
        has_other = ~self.equals(by, "")
        known, ids = has_other & ~blank, np.full(len(others), -1, np.int32)
        ids[other_codes[known]] = codes[known]
        if prefix is not None:
            ids = np.where(ids < 0, len(texts) + np.arange(len(others), dtype=np.int32), ids)
            named = pc.utf8_replace_slice(others, 0, 0, prefix)
            texts = pa.concat_arrays([texts, named])
        filled = blank & has_other & (ids[other_codes] >= 0)
        self.texts[role] = texts, np.where(filled, ids[other_codes], codes)
        return filled

    def equals(self, role: str, text: str) -> np.ndarray:
        texts, codes = self.texts[role]
        position = pc.index(texts, pa.scalar(text, texts.type)).as_py()
        return np.zeros(self.rows, bool) if position < 0 else codes == position

    def text(self, role: str, row: int) -> str:
        texts, codes = self.texts[role]
        return texts[codes[row]].as_py()

    def of_each_item(
        self, role: str, items: np.ndarray, kept: slice | np.ndarray, is_chosen: bool
    ) -> pd.Series | None:
        """Each item's first text, if the user chose the column or most items keep their value in it."""
        texts, codes = self.texts[role]
        is_filled = ~self.equals(role, "")[kept]
        owners, codes = items[is_filled], codes[kept][is_filled]
        first = np.full(items.max() + 1, -1)
        first[owners[::-1]] = codes[::-1]
        differs, repeats = first[owners] != codes, len(owners) - (first >= 0).sum()
        changes = len(pd.unique(owners[differs].astype(np.int64) << 32 | codes[differs]))
        if changes > max(1, repeats / 2) and not is_chosen:
            return None
        return pd.Series(pc.if_else(first < 0, "", texts.take(np.maximum(first, 0))), dtype="str")

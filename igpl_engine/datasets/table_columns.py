"""A table's columns as whole arrays, before any row is left out."""

from collections import defaultdict
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.core.columns import RATING, TIMESTAMP, WEIGHT
from igpl_engine.reading.headings import ORDER
from igpl_engine.reading.ids import IdColumn
from igpl_engine.reading.layout import Layout
from igpl_engine.reading.raw import RawTable, check_rows
from igpl_engine.reading.values import NumberColumn, TimeColumn


class TableColumns:
    """`numbers` has the ratings, weights, times and order. `texts` has each other role's texts and codes."""

    def __init__(self, table: RawTable, layout: Layout, decimal: str | None, batches: int | None) -> None:
        self.readers = {role: NumberColumn(decimal) for role in (RATING, WEIGHT, ORDER)}
        readers: dict[str, NumberColumn | TimeColumn] = {**self.readers, TIMESTAMP: TimeColumn()}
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
                    numbers[role] += readers[role].read(column).data
        self.texts = {role: column.written() for role, column in texts.items()}
        self.numbers = {
            role: np.frombuffer(numbers[role], np.int64 if role == TIMESTAMP else float)
            for role in layout.roles
            if role in readers
        }

    def equals(self, role: str, text: str) -> np.ndarray:
        texts, codes = self.texts[role]
        position = pc.index(texts, pa.scalar(text, texts.type)).as_py()
        return np.zeros(self.rows, bool) if position < 0 else codes == position

    def text(self, role: str, row: int) -> str:
        texts, codes = self.texts[role]
        return texts[codes[row]].as_py()

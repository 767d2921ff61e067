"""The one CSV writer, for downloads and the command line."""

import re

import pandas as pd
import pyarrow as pa

from igpl_engine.arguments import public
from igpl_engine.reading.cells import FORMULA

# A cell is quoted if it holds any character of the line end. This one stands in for "\n" while writing, so
# that a spreadsheet which splits lines at semicolons or tabs finds no formula in the middle of a cell.
_LINE_END = "\r\t;\x1e\n"


@public
def to_csv(frame: pd.DataFrame, *, header: bool = True) -> str:
    """The frame as CSV, without its index. Numbers keep every digit, and text never becomes a formula."""
    cells = pd.DataFrame({at: _cells(column).array for at, (_, column) in enumerate(frame.items())})
    names = [_guarded(str(name)) for name in frame.columns] if header else False
    return cells.to_csv(index=False, header=names, lineterminator=_LINE_END).replace(_LINE_END, "\n")


def _cells(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return pd.Series(pa.array(column, from_pandas=True).cast(pa.string()), dtype="str")  # 4, not 4.0
    if column.dtype == "str":
        return column.mask(column.str.match(FORMULA), "'" + column)
    return column.map(lambda cell: cell if pd.api.types.is_number(cell) else _guarded(str(cell)), "ignore")


def _guarded(text: str) -> str:
    return f"'{text}" if re.match(FORMULA, text) else text

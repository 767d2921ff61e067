"""Columns of cells, turned into text, numbers and times, one batch after another."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.core.dataset import NO_TIME
from igpl_engine.core.questions import Question
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import FLAGS, is_unrated, parse_number, parse_rating

LONGEST_CELL = 1_000
UNREADABLE = np.inf
UNREADABLE_TIME = -86_400 * 10**9
CLOCK = r"^([0-2]?[0-9]):([0-5][0-9])(?::([0-5][0-9]))?[.0-9]* ?(?:([ap])m)?$"
_DAY_AND_MONTH = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d{4})"
_SHORT_YEAR = r"^(\d\d?[/.]\d\d?[/.])([0-6]\d)\b"
_HALF_DAY = r"(?i)\d ?[ap]m$"
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Z]\w{2,8})[-/. ]\d\d|[A-Z]\w{2,8} \d\d?, \d{4}|"
    r"(19|20)\d\d[01]\d[0-3]\d$"
)
_EXCEL_1970 = 25_569


def to_arrow(column: pd.Series | pd.Index) -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):  # such as numbers and text together
        cells = (int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in column)
        texts = [str(cell).encode(errors="backslashreplace") for cell in cells]
        array = pa.array(texts, pa.string(), mask=np.asarray(column.isna()))
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def as_text(column: pa.Array) -> pa.Array:
    """Stripped text, empty where there is no value. Whole numbers have no decimal point."""
    if pa.types.is_dictionary(column.type):
        check_length(as_text(column.dictionary))
        column = column.dictionary_decode()
    try:
        if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
            column = pc.binary_join(column.cast(pa.list_(pa.string())), "|")
        elif pa.types.is_floating(column.type):
            whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**62))
            integers = column.cast(pa.int64(), safe=False).cast(pa.string())
            column = pc.if_else(pc.is_nan(column), "", pc.if_else(whole, integers, column.cast(pa.string())))
        return pc.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("")
    except pa.ArrowException as error:
        raise IgplError(
            f"A column holds values of type {column.type}. Convert it to text or numbers."
        ) from error


def distinct_texts(column: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """`as_text` of each distinct cell, and each row's position among them."""
    if not (pa.types.is_integer(column.type) or column.type in (pa.string(), pa.large_string())):
        column = as_text(column)
    encoded = column.dictionary_encode(null_encoding="encode")
    return as_text(encoded.dictionary), encoded.indices.to_numpy()


def check_length(texts: pa.Array) -> None:
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > LONGEST_CELL:
        raise IgplError(
            f"An id, title or rating is longer than {LONGEST_CELL:,} bytes. Check the columns' roles."
        )


def check_quotes(texts: pa.Array) -> None:
    """Two stray quotes join all the rows between them into one cell."""
    broken = texts.filter(pc.match_substring_regex(texts, r"[\r\n]"))
    if len(broken):
        raise IgplError(
            f'The cell {broken[0].as_py()[:40]!r} spans lines. Remove the stray quote (") or line break.'
        )


class NumberColumn:
    """Reads numbers, and watches for a comma or point that could separate either decimals or thousands.

    Ratings never reach the thousands, so only among `counts` is a lone 1.200 in doubt.
    """

    def __init__(self, decimal: str | None = None, counts: bool = False) -> None:
        self._decimal, self._counts = decimal, counts
        self._doubtful: dict[str, str] = {}
        self._decimal_marks: set[str] = set()
        self._out_of: float | None = None  # the first "4/5" sets it, and a later "8/10" is 4 too
        self.unreadable = ""  # an example

    @property
    def decimal(self) -> str | None:
        """The decimal mark, if it was given or the numbers have shown it."""
        return self._decimal or min(self._decimal_marks, default=None)

    def read(self, column: pa.Array) -> np.ndarray:
        """The numbers: NaN for a blank or a word such as "n/a", and UNREADABLE for anything else."""
        kind = column.type
        if pa.types.is_integer(kind) or pa.types.is_float64(kind) or pa.types.is_boolean(kind):
            return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if self.decimal != ",":
            try:
                texts = column if kind == pa.string() else as_text(column)
                if pc.min(pc.binary_length(texts)).as_py() == 0:
                    texts = pc.if_else(pc.equal(texts, ""), None, texts)
                numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
                if self._counts and not self.decimal and not pa.types.is_floating(kind):
                    self._watch_points(texts.filter(pc.match_substring(texts, ".")))
                return numbers
            except pa.ArrowInvalid:
                pass
        texts, codes = distinct_texts(column)
        check_quotes(texts)
        return np.array([self._parse(text) for text in texts.to_pylist()], float)[codes]

    def check_marks(self) -> None:
        """A decimal mark must prove itself, as in 3,5. Among ratings, a point is one unless commas are."""
        proven = self._decimal_marks or ({"."} if not self._counts else set())
        for mark, text in self._doubtful.items():
            if mark not in proven or len(proven) > 1:
                other, number = "." if mark == "," else ",", text.replace(mark, "")
                raise Question(
                    f"The number {text} could have decimals or thousands. Say which is the decimal mark.",
                    "decimal",
                    {
                        f"It is {number}": {"decimal": other},
                        f"It is {int(number) / 1000:g}": {"decimal": mark},
                    },
                )

    def _watch_points(self, texts: pa.Array) -> None:
        if len(texts) and pc.all(pc.match_substring_regex(texts, f"^{_THOUSANDS.pattern}$")).as_py():
            self._doubtful.setdefault(".", texts[0].as_py())
        elif len(texts):
            self._decimal_marks.add(".")

    def _parse(self, text: str) -> float | None:
        if is_unrated(text):
            return None
        if self._decimal and _THOUSANDS.fullmatch(text):
            return parse_number(text.replace("," if self._decimal == "." else ".", ""))
        parsed = parse_rating(FLAGS.get(text.lower(), text))
        if parsed is None:
            self.unreadable = self.unreadable or text[:40]
            return UNREADABLE
        (number, scale), marks = parsed, re.findall("[.,]", text)
        if _THOUSANDS.fullmatch(text):
            self._doubtful.setdefault(marks[0], text)
        elif len(marks) == 1:
            self._decimal_marks.add(marks[0])
        if scale is None:
            return number
        self._out_of = self._out_of or scale.high
        return number * self._out_of / scale.high


class TimeColumn:
    """Reads seconds since 1970 from dates, Excel's day numbers, or counts of seconds down to nanoseconds."""

    def __init__(self, day_first: bool | None = None) -> None:
        self.day_first = day_first  # learned from the first date that shows it
        self.unclear = ""  # a date such as 01/02/2024 that was left unread before then
        self.unreadable = ""  # an example
        self._excel_days: bool | None = None

    def read(self, column: pa.Array) -> np.ndarray:
        """int64 seconds, with NO_TIME where a cell is blank, and UNREADABLE_TIME where it is not clear."""
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            return column.cast(pa.timestamp("s"), safe=False).cast(pa.int64()).fill_null(NO_TIME).to_numpy()
        first = [text for text in as_text(column[:100]).to_pylist() if text]
        is_text = 2 * sum(parse_number(text) is None for text in first) >= len(first)
        seconds = self._dates(column) if is_text else self._counts(NumberColumn(".").read(column))
        is_missing = np.isnan(seconds)
        times = np.where(is_missing, NO_TIME, seconds).astype(np.int64)
        if len(rows := np.flatnonzero(is_missing)):
            texts, codes = distinct_texts(column.take(rows))
            is_written = np.array(
                [not is_unrated(text) and text.strip("0-: ") != "" for text in texts.to_pylist()]
            )
            times[rows[is_written[codes]]] = UNREADABLE_TIME
            self.unreadable = self.unreadable or next(iter(texts.filter(is_written).to_pylist()), "")[:40]
        return times

    def _counts(self, numbers: np.ndarray) -> np.ndarray:
        seconds = np.where(np.abs(numbers) < 1e20, numbers, np.nan)
        some = seconds[:: len(seconds) // 1000 + 1]
        if not len(some := some[some > 0]):
            return seconds
        low, high = np.quantile(some, [0.1, 0.9], method="nearest")
        for digits, form in ((1, "%Y%m%d"), (1e6, "%Y%m%d%H%M%S")):
            if 19_000_101 * digits <= low <= high < 21_000_000 * digits:
                texts, codes = distinct_texts(pa.array(seconds))
                times = pd.to_datetime(pd.Series(texts, dtype="str"), format=form, errors="coerce", utc=True)
                if times.notna().to_numpy()[codes].mean() > 0.5 * np.mean(seconds > 0):
                    return _seconds(times)[codes]
        if self._excel_days is None:
            self._excel_days = bool(low > _EXCEL_1970 and high < 60_000)  # to 2064
        if self._excel_days:
            return np.round(
                (np.where((seconds > 0) & (seconds < 1e6), seconds, np.nan) - _EXCEL_1970) * 86_400
            )
        for _ in ("milliseconds", "microseconds", "nanoseconds"):
            if not (fine := np.abs(seconds) > 1e11).any():
                break
            seconds[fine] /= 1000
        return seconds

    def _dates(self, column: pa.Array) -> np.ndarray:
        written, codes = distinct_texts(column)
        texts = pd.Series(written, dtype="str").str.replace(_SHORT_YEAR, r"\g<1>20\2", regex=True)
        if self.day_first is None and (local := texts.str.match(_DAY_AND_MONTH)).any():
            parts = texts[local].str.extract(_DAY_AND_MONTH)
            if (parts[1] == ".").any() or (parts[0].astype(int) > 12).any():
                self.day_first = True
            elif (parts[2].astype(int) > 12).any():
                self.day_first = False
            else:
                self.unclear = written[int(local.argmax())].as_py()
        if self.day_first is not None:  # otherwise 01/02/2024 stays unread
            order = r"\4-\3-\1" if self.day_first else r"\4-\1-\3"
            texts = texts.str.replace(_DAY_AND_MONTH, order, regex=True)
        seconds = _seconds(
            pd.to_datetime(texts.str.removesuffix(" UTC"), format="ISO8601", errors="coerce", utc=True)
        )
        left = texts[np.isnan(seconds)]
        has_month = left.str.contains(r"\d{4}") & left.str.contains("[A-Za-z]{3}")
        worded = left[has_month | (left.str.match(r"\d{4}-") & left.str.contains(_HALF_DAY))]
        with warnings.catch_warnings(action="ignore"):  # about time zones that pandas does not know
            seconds[worded.index] = _seconds(
                pd.to_datetime(worded, format="mixed", errors="coerce", utc=True)
            )
        return seconds[codes]


def seconds_of_day(column: pa.Array) -> np.ndarray:
    """For a column of times such as 14:30 beside one of dates. It is 0 where a cell holds no such time."""
    texts, codes = distinct_texts(column)
    parts = pd.Series(texts, dtype="str").str.lower().str.extract(CLOCK)
    hours, minutes, seconds = parts[[0, 1, 2]].astype(float).fillna(0).to_numpy().T
    hours = np.where(parts[3].isna(), hours, hours % 12 + 12 * (parts[3] == "p"))
    return (3600 * hours + 60 * minutes + seconds).astype(np.int64)[codes]


def are_dates(cells: list[str]) -> bool:
    return 2 * sum(bool(_DATE.match(cell)) for cell in cells) > len(cells)


def are_times(cells: list[str]) -> bool:
    return 2 * sum(bool(_DATE.match(cell)) or (parse_number(cell) or 0) >= 1e8 for cell in cells) > len(cells)


def _seconds(times: pd.Series) -> np.ndarray:
    whole = times.dt.tz_localize(None).to_numpy().astype("datetime64[s]")
    return np.where(np.isnat(whole), np.nan, whole.astype(np.int64))

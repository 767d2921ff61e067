"""Columns of cells, turned into ids, numbers and times, one batch after another."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from igpl_engine.data.export import unguard
from igpl_engine.errors import IgplError
from igpl_engine.reading.cells import parse_number

LONGEST_CELL = 1_000
NO_TIME = 0
_DAY_AND_MONTH = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d{4})"
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def as_text(column: pa.Array) -> pa.Array:
    """Stripped text, empty where there is no value. Whole numbers have no decimal point."""
    if pa.types.is_dictionary(column.type):
        check_length(as_text(column.dictionary))
        column = column.dictionary_decode()
    try:
        if pa.types.is_floating(column.type):
            whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**62))
            integers = column.cast(pa.int64(), safe=False).cast(pa.string())
            column = pc.if_else(pc.is_nan(column), "", pc.if_else(whole, integers, column.cast(pa.string())))
        return pc.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("")
    except pa.ArrowException as error:
        raise IgplError(
            f"A column holds values of type {column.type}. Convert it to text or numbers."
        ) from error


def check_length(texts: pa.Array) -> None:
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > LONGEST_CELL:
        raise IgplError(
            f"An id, title or rating is longer than {LONGEST_CELL:,} bytes. Check the columns' roles."
        )


def clean_ids(ids: pa.Array) -> pa.Array:
    """Ids with their accents composed, and without the ".0" that pandas gives a whole column of numbers."""
    check_length(ids)
    _check_quotes(ids)
    if pc.all(pc.match_substring_regex(ids, r"^(\d+\.0)?$")).as_py():
        return pc.utf8_slice_codeunits(ids, 0, -2)
    if (
        pc.any(pc.starts_with(ids, "'")).as_py()
        and not pc.any(pc.match_substring_regex(ids, "^[=+@-]")).as_py()
    ):
        ids = pa.array(map(unguard, ids.to_pylist()), ids.type)  # a CSV that this product wrote
    return pc.utf8_normalize(ids, "NFC")


def id_order(ids: pa.Array) -> np.ndarray:
    """The order that sorts ids, so that 2 comes before 10."""
    keys = pa.table({"length": pc.binary_length(ids), "id": ids})
    return pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]).to_numpy()


class IdColumn:
    """Gathers batches of ids, and gives them dense positions at the end."""

    def __init__(self) -> None:
        self._codes = bytearray()  # grows in place, where joining arrays would need the memory twice
        self._dictionaries = [pa.array([], pa.large_string())]
        self._known = 0

    def add(self, ids: pa.Array) -> None:
        encoded = ids.dictionary_encode()
        self._codes += (encoded.indices.to_numpy() + np.int32(self._known)).data
        self._dictionaries.append(encoded.dictionary)
        self._known += len(encoded.dictionary)

    def finish(self) -> tuple[pd.Index, np.ndarray]:
        written = pa.concat_arrays(self._dictionaries).dictionary_encode()
        cleaned = clean_ids(written.dictionary).dictionary_encode()
        order = id_order(cleaned.dictionary)
        positions = np.argsort(order).astype(np.int32)[cleaned.indices.to_numpy()][written.indices.to_numpy()]
        codes = positions[np.frombuffer(self._codes, np.int32)]
        self._codes, self._dictionaries = bytearray(), []
        return pd.Index(cleaned.dictionary.take(order), dtype="str"), codes


class NumberColumn:
    """Reads numbers, and watches for a comma or point that could separate either decimals or thousands."""

    def __init__(self, decimal: str | None = None) -> None:
        self._decimal = decimal
        self._doubtful: dict[str, str] = {}
        self._decimal_marks: set[str] = set()
        self.unreadable = ""  # an example

    def read(self, column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, NaN where there is none, and where the cell is blank."""
        if (
            pa.types.is_integer(column.type)
            or pa.types.is_float64(column.type)
            or pa.types.is_boolean(column.type)
        ):
            numbers = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            return numbers, np.isnan(numbers)
        texts = as_text(column)
        blank = pc.equal(texts, "")
        try:
            if self._decimal == "," or "," in self._decimal_marks:
                raise pa.ArrowInvalid
            numbers = pc.if_else(blank, None, texts).cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            encoded = texts.dictionary_encode()
            _check_quotes(encoded.dictionary)
            distinct = np.array([self._parse(text) for text in encoded.dictionary.to_pylist()], float)
            numbers = distinct[encoded.indices.to_numpy()]
        return numbers, blank.to_numpy(zero_copy_only=False)

    def check_marks(self) -> None:
        """A point is a decimal one unless commas are. A comma must prove itself, as in 3,5."""
        doubtful = self._doubtful.get("." if "," in self._decimal_marks else ",")
        if doubtful:
            raise IgplError(
                f"The rating {doubtful} could have decimals or thousands. "
                "Say which mark starts the decimals (--decimal , or --decimal .)."
            )

    def _parse(self, text: str) -> float | None:
        if self._decimal and _THOUSANDS.fullmatch(text):
            return parse_number(text.replace("," if self._decimal == "." else ".", ""))
        number = parse_number(text)
        marks = re.findall("[.,]", text)
        if number is None:
            self.unreadable = self.unreadable or text[:40]
        elif _THOUSANDS.fullmatch(text):
            self._doubtful[marks[0]] = text
        elif len(marks) == 1:
            self._decimal_marks.add(marks[0])
        return number


class TimeColumn:
    """Reads seconds since 1970 from dates, Excel's day numbers, or counts of seconds down to nanoseconds."""

    def __init__(self) -> None:
        self._day_first: bool | None = None
        self._excel_days: bool | None = None
        self.unreadable = 0

    def read(self, column: pa.Array) -> np.ndarray:
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            column = column.cast(pa.timestamp("s"), safe=False).cast(pa.int64())
            self.unreadable += column.null_count
            return column.fill_null(NO_TIME).to_numpy()
        seconds, blank = NumberColumn(".").read(column) if not _is_dates(column) else self._dates(column)
        seconds = np.where(np.abs(seconds) < 1e20, seconds, np.nan)
        known = seconds[~np.isnan(seconds)]
        if self._excel_days is None and len(known):
            self._excel_days = bool(known.min() > 25_569 and known.max() < 60_000)  # 1970 to 2064
        if self._excel_days:
            seconds = np.round((seconds - 25_569) * 86_400)
        for _ in ("milliseconds", "microseconds", "nanoseconds"):
            if (fine := np.abs(seconds) > 1e11).any():
                seconds[fine] /= 1000
        missing = blank | np.isnan(seconds)
        self.unreadable += int(missing.sum())
        return np.where(missing, NO_TIME, seconds).astype(np.int64)

    def _dates(self, column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        encoded = as_text(column).dictionary_encode()
        texts = pd.Series(encoded.dictionary, dtype="str")
        if self._day_first is None and (local := texts.str.match(_DAY_AND_MONTH)).any():
            parts = texts[local].str.extract(_DAY_AND_MONTH)
            if (parts[1] == ".").any() or (parts[0].astype(int) > 12).any():
                self._day_first = True
            elif (parts[2].astype(int) > 12).any():
                self._day_first = False
        if self._day_first is not None:  # otherwise 01/02/2024 stays unread, and is counted
            texts = texts.str.replace(
                _DAY_AND_MONTH, r"\4-\3-\1" if self._day_first else r"\4-\1-\3", regex=True
            )
        times = pd.to_datetime(texts.str.removesuffix(" UTC"), format="ISO8601", errors="coerce", utc=True)
        if (worded := times.isna() & texts.str.contains(r"\d{4}") & texts.str.contains("[A-Za-z]{3}")).any():
            with warnings.catch_warnings(action="ignore"):  # about time zones that pandas does not know
                times = times.dt.as_unit("s")
                times[worded] = pd.to_datetime(
                    texts[worded], format="mixed", errors="coerce", utc=True
                ).dt.as_unit("s")
        whole = times.dt.tz_localize(None).to_numpy().astype("datetime64[s]")
        seconds = np.where(np.isnat(whole), np.nan, whole.astype(np.int64))[encoded.indices.to_numpy()]
        return seconds, np.isnan(seconds)


def _is_dates(column: pa.Array) -> bool:
    first = [text for text in as_text(column[:100]).to_pylist() if text]
    return 2 * sum(parse_number(text) is None for text in first) > len(first)


def _check_quotes(texts: pa.Array) -> None:
    """Two stray quotes join all the rows between them into one cell."""
    broken = texts.filter(pc.match_substring_regex(texts, r"[\r\n]"))
    if len(broken):
        raise IgplError(
            f'The cell {broken[0].as_py()[:40]!r} spans lines. Remove the stray quote (") or line break.'
        )

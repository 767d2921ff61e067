import gzip
import io
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from igpl_engine import IgplError, load_dataset
from igpl_engine.data.table import preview_table
from igpl_engine.reading import cells, raw
from igpl_engine.reading.formats import open_table
from igpl_engine.reading.sources import as_source
from igpl_engine.reading.tables.loading import read_pairs

seeded = settings(
    max_examples=100, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
TABLE = pd.DataFrame({"user": ["a", "b"], "item": ["x", "y"], "rating": [1, 2.5], "time": [10**9, 10**9]})
PIECES = [
    *',;\t|" \n\r\0é-',
    "::",
    "user",
    "item",
    "rating",
    "date",
    "title",
    "1",
    "2,5",
    "1e400",
    "99",
    "31.02.2024",
]


def packed(content, name="ratings.csv", method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def workbook(*cells):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [list(TABLE), *TABLE.to_numpy().tolist()]:
        book.active.append(row)
    for address in cells:
        book.active[address] = "stray"
    book.save(data)
    return data.getvalue()


CSV = TABLE.to_csv(index=False).encode()
VALID = [CSV, packed(CSV), gzip.compress(CSV, mtime=0), TABLE.to_parquet(), workbook()]


def read_every_way(source):
    """Anything but an IgplError fails the test."""
    preview = preview_table(source)
    with suppress(IgplError):
        assert {"user", "item"} <= set(read_pairs(source))
    with suppress(IgplError):
        assert len(load_dataset(TABLE, item_names=source).items) >= 2
    try:
        dataset = load_dataset(source)
    except IgplError:
        assert preview.problem
    else:
        report, values = dataset.report, dataset.arrays.rated().values
        assert report.rows == len(dataset.events) + report.duplicates + sum(report.dropped.values())
        assert not len(values) or dataset.scale.low == values.min() < values.max() == dataset.scale.high


@pytest.mark.slow
@seeded
@given(st.binary(max_size=200) | st.lists(st.sampled_from(PIECES), max_size=40).map("".join).map(str.encode))
def test_any_bytes(data):
    read_every_way(data)


@pytest.mark.slow
@seeded
@given(st.sampled_from(VALID), st.floats(0, 1), st.binary(min_size=1, max_size=3), st.booleans())
def test_damaged_files(data, place, noise, cut):
    at = int(place * len(data))
    read_every_way(data[:at] + noise + (b"" if cut else data[at + len(noise) :]))


CELLS = st.sampled_from(
    [*PIECES, None, 1, 2, 3.5, np.nan, np.inf, 10**30, True, b"\xff", (1,), pd.Timestamp(0), "\ud800"]
)


@pytest.mark.slow
@seeded
@given(st.lists(st.tuples(*[CELLS] * 5), max_size=5), st.booleans())
def test_any_cells(rows, as_file):
    frame = pd.DataFrame(rows, columns=["user", "item", "rating", "date", "title"], dtype=object)
    text = "\n".join(",".join(map(str, row)) for row in [frame.columns, *rows])
    read_every_way(text.encode(errors="replace") if as_file else frame)


def cells_without_addresses():
    cell = "<c><v>1</v></c>"
    data = io.BytesIO(packed("", "xl/workbook.xml"))
    with zipfile.ZipFile(data, "a") as archive:
        archive.writestr("xl/sheet.xml", f'<sheetData><row>{cell * 999}</row><row r="999999">{cell}</row>')
    return data.getvalue()


def repeated_text():
    long = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 100_000])
    data = io.BytesIO()
    pyarrow.parquet.write_table(
        pa.table({"user": long, "item": long, "rating": np.ones(100_000)}), data, store_schema=False
    )
    return data.getvalue()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: packed(b"1,2,3\n" * 10_000_000), "once unpacked"),
        (lambda: gzip.compress(b"\n" * 1_000_000) * 1000, "once unpacked|empty"),
        (lambda: packed(CSV, method=zipfile.ZIP_BZIP2), "Unzip it"),
        (lambda: b"1" * 20_000_000, "columns|line longer"),
        (lambda: CSV + b"1" * 20_000_000, "line longer"),
        (lambda: b"1," * 50_000, "columns"),
        (lambda: workbook("XFD1048576"), "stray cells"),
        (cells_without_addresses, "stray cells"),
        (repeated_text, "longer than"),
    ],
)
def test_bombs_are_refused_in_little_memory(make, message):
    data = make()
    tracemalloc.start()
    with pytest.raises(IgplError, match=message):
        load_dataset(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60_000_000


def test_too_many_rows(monkeypatch):
    monkeypatch.setattr(raw, "MAX_ROWS", 1_000)
    frame = pd.DataFrame({"user": range(1_001), "item": 1, "rating": np.arange(1_001) % 5 + 1})
    for source in frame, frame.to_parquet(), frame.to_csv().encode(), (frame.to_csv() * 9).encode():
        with pytest.raises(IgplError, match="limit of 1,000 rows"):
            load_dataset(source)
    assert len(load_dataset(frame[:1_000].to_csv().encode()).ratings) == 1_000


def test_a_zip_member_is_bounded():
    member = as_source(packed(b"x" * 2_000_000), limit=1_000_000).members()["ratings.csv"]
    with pytest.raises(IgplError, match="limit of 1 MB"):
        open_table(member)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("4,5", 4.5),
        (" −3 ", -3),
        ("５", 5),
        ("1.234,5", 1234.5),
        ("1 234", 1234),
        ("nan", None),
        ("1_0", None),
    ],
)
def test_numbers(text, number):
    assert cells.parse_number(text) == number

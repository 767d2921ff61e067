"""A file that is cut or changed at any byte gives its whole result or an error, where its format can tell."""

import gzip
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from igpl_engine import IgplError, load_dataset, read_profile
from tests.reading.test_table import workbook, zipped

FRAME = pd.DataFrame({"user": list("aabbcc"), "item": [1, 2, 1, 3, 2, 3], "rating": [1, 2, 3, 4, 5, 2.5]})
CSV = FRAME.to_csv(index=False).encode()
JSON_LINES = FRAME.to_json(orient="records", lines=True).encode()
PLACES = 150


def parquet_with_checksums():
    data = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(FRAME), data, write_page_checksum=True)
    return data.getvalue()


CHECKED = {
    "gzip": gzip.compress(CSV, mtime=0),
    "gzipped json lines": gzip.compress(JSON_LINES, mtime=0),
    "zip": zipped({"ratings.csv": CSV}),
    "xlsx": workbook(Ratings=FRAME),
}
CLOSED = {**CHECKED, "parquet": FRAME.to_parquet(), "json": FRAME.to_json(orient="records").encode()}


def places(data):
    return np.random.default_rng(0).permutation(len(data))[:PLACES].tolist()


def changed(data, at):
    return data[:at] + bytes([data[at] ^ np.random.default_rng(at).integers(1, 256)]) + data[at + 1 :]


def assert_whole_or_refused(versions):
    whole, refused = load_dataset(CSV).events, 0
    for data in versions:
        try:
            assert load_dataset(data).events.equals(whole), data
        except IgplError:
            refused += 1
    assert refused


@pytest.mark.parametrize("form", CLOSED)
def test_a_cut_table(form):
    assert len(load_dataset(CLOSED[form]).events) == len(FRAME)
    assert_whole_or_refused(CLOSED[form][:at] for at in places(CLOSED[form]))


@pytest.mark.parametrize("form", CHECKED)
def test_a_changed_table(form):
    assert_whole_or_refused(changed(CHECKED[form], at) for at in places(CHECKED[form]))


@pytest.mark.slow
def test_a_changed_zip_never_loses_its_second_file():
    data = zipped({"shop.csv": CSV, "items.csv": "item,title\n1,Kettle"})
    for at in range(data.index(b"PK\x01\x02"), len(data)):
        with suppress(IgplError):
            assert load_dataset(changed(data, at)).items["title"][0] == "Kettle"


def test_changed_pages_of_parquet_with_checksums():
    data = parquet_with_checksums()
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    value = data.index(np.float64(2.5).tobytes()[-3:], 0, footer)
    assert_whole_or_refused(changed(data, at) for at in range(value, value + 3))


def test_json_lines_cut_within_a_line():
    within = [at for at in range(len(JSON_LINES)) if JSON_LINES[at - 1] not in b"}\n"]
    assert_whole_or_refused(JSON_LINES[:at] for at in within[::2])


def test_a_cut_or_changed_profile(bundled):
    text = b"title,rating\nAlien,4\nToy Story,2\nJumanji,5\n"
    whole = read_profile(text, bundled).ratings
    for data in gzip.compress(text, mtime=0), zipped({"ratings.csv": text}):
        for version in (version for at in range(4, len(data)) for version in (data[:at], changed(data, at))):
            with suppress(IgplError):
                assert read_profile(version, bundled).ratings == whole

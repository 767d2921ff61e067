"""A packed table loads whole or not at all."""

import gzip
import io
import zipfile
from pathlib import Path

import pytest

from igpl_engine import IgplError, load_dataset
from igpl_engine.reading.sources import as_source

TEXT = ("user,item,rating\n" + "".join(f"{n % 997},{n},{n % 5 + 1}\n" for n in range(200_000))).encode()


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.csv", content)
    return buffer.getvalue()


def test_a_gzip_that_is_cut_short_is_refused():
    with pytest.raises(IgplError):
        load_dataset(Path(__file__).parent / "tables" / "cut-short.csv.gz")


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_a_damaged_archive_is_refused(pack):
    packed = bytearray(pack(TEXT))
    assert len(load_dataset(bytes(packed)).ratings) == 200_000
    packed[len(packed) * 9 // 10] ^= 0x55
    with pytest.raises(IgplError):
        load_dataset(bytes(packed))


def test_ctrl_c_is_not_swallowed():
    with pytest.raises(KeyboardInterrupt), as_source(gzip.compress(TEXT)).unpacked().open():
        raise KeyboardInterrupt

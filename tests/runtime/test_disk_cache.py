import errno

import numba
import pytest

from igpl_engine.runtime.disk_cache import keep_on_disk


def doubled(value):
    return 2 * value


def is_compiled_afresh(folder):
    """Call the kernel as a new process would."""
    dispatcher = numba.njit(doubled)
    keep_on_disk(dispatcher, folder)
    assert dispatcher(21) == 42
    return not dispatcher.stats.cache_hits


def flip_a_byte(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [flip_a_byte, lambda content: content[:20], lambda content: b""])
def test_a_damaged_file_is_compiled_again_once(suffix, damage, tmp_path):
    assert [is_compiled_afresh(tmp_path) for _ in range(2)] == [True, False]
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [is_compiled_afresh(tmp_path) for _ in range(2)] == [True, False]


def test_a_folder_that_cannot_be_made_means_no_cache_anywhere(tmp_path):
    (tmp_path / "file").touch()
    assert all(is_compiled_afresh(tmp_path / "file" / "cache") for _ in range(2))


def test_a_disk_that_fills_up_costs_only_the_cache(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.replace", full)
        assert is_compiled_afresh(tmp_path)
    assert [is_compiled_afresh(tmp_path) for _ in range(2)] == [True, False]

import pytest

from igpl_engine import IgplError
from igpl_engine.runtime.writing import write_whole, written_whole


@pytest.mark.parametrize(
    ("fault", "raised"), [(OSError(28, "No space left"), IgplError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, fault, raised):
    target = tmp_path / "new" / "file"
    write_whole(target, b"old")
    with pytest.raises(raised), written_whole(target) as draft:
        draft.write_bytes(b"half")
        raise fault
    assert [path.read_bytes() for path in target.parent.iterdir()] == [b"old"]


def test_a_folder_appears_only_when_it_is_full(tmp_path):
    with written_whole(tmp_path / "folder") as draft:
        draft.mkdir()
        (draft / "file").write_text("all")
        assert not (tmp_path / "folder").exists()
    assert (tmp_path / "folder" / "file").read_text() == "all"

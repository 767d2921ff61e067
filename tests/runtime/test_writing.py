import os
import stat
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from igpl_engine import IgplError
from igpl_engine.runtime import writing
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


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (100, b"old")])
def test_windows_is_asked_again_while_a_scanner_holds_the_file(tmp_path, monkeypatch, refusals, content):
    write_whole(tmp_path / "file", b"old")
    replace, pauses = Path.replace, []

    def held(source, target):
        if len(pauses) < refusals:
            raise PermissionError(13, "The file is used by another process")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(writing, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(writing, "time", SimpleNamespace(sleep=pauses.append))
    with nullcontext() if content == b"new" else pytest.raises(IgplError, match="another process"):
        write_whole(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]


def test_a_draft_lies_in_an_ordinary_folder(tmp_path):
    """On Windows, a file keeps the permissions of the folder that it was made in."""
    (tmp_path / "ordinary").mkdir()
    with written_whole(tmp_path / "file") as draft:
        draft.touch()
        assert draft.parent.stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_macos_is_asked_to_reach_the_disk(tmp_path, monkeypatch):
    fcntl, asked = pytest.importorskip("fcntl"), []
    monkeypatch.setattr(writing, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(
        fcntl, "fcntl", lambda file, what: asked.append((stat.S_ISDIR(os.fstat(file).st_mode), what))
    )
    write_whole(tmp_path / "file", b"new")
    assert asked == [(False, 51), (True, 51)]

import io
import json
from pathlib import Path

import pytest

import igpl_engine as engine
from igpl_engine.data.library import Library
from igpl_engine.datasets.named import NAMED


def listed(igpl):
    return {row["name"]: row for row in json.loads(igpl("datasets", "--format", "json").out)}


def test_the_list_has_size_last_year_and_terms(igpl, tmp_path, monkeypatch):
    monkeypatch.setenv("IGPL_DATA_DIR", str(tmp_path))
    rows = listed(igpl)
    assert list(rows) == [*NAMED, "imdb"]
    assert list(rows["bundled"].values()) == ["bundled", 100_004, 2016, "installed", NAMED["bundled"].terms]
    assert (rows["flixster"]["last_year"], rows["flixster"]["status"]) == (None, "not installed")
    assert "is not ml-100k" in igpl("datasets", "install", "ml-100k", "shop.csv", status=2).err


def test_a_table_is_saved_added_to_and_deleted(igpl):
    Path("own.csv").write_text("x,ann,4\ny,ann,-1\nx,bob,2\n")
    Path("new.csv").write_text("what,who,stars\nz,cy,3\n")
    save = ("datasets", "save", "own", "own.csv", "--columns", "item,user,rating", "--unrated=-1")
    assert "1 row(s) have no rating" in igpl(*save).err
    igpl("datasets", "add", "own", "new.csv", "--user-column", "who", "--item-column", "what")
    igpl(*save, status=2)
    assert engine.load_dataset("own").ratings.values.tolist() == [
        ["ann", "x", 4],
        ["bob", "x", 2],
        ["cy", "z", 3],
    ]
    igpl(*save, "--overwrite")
    assert listed(igpl)["own"]["ratings"] == 3  # with the unrated row
    igpl("datasets", "delete", "own")
    assert "own" not in listed(igpl)


def test_an_addition_is_tried_made_exported_and_undone(igpl):
    Path("own.csv").write_text("user,item,rating\nann,x,4\nbob,x,2\n")
    Path("new.csv").write_text("user,item,rating\nann,x,3\ncy,z,9\n")
    Path("names.csv").write_text("item,title\nx,Kettle\n")
    igpl("datasets", "save", "own", "own.csv")
    assert "(option: --scale)" in igpl("datasets", "add", "own", "new.csv", status=2).err
    add = ("datasets", "add", "own", "new.csv", "--scale", "1..10")
    tried = igpl(*add, "--dry-run").err
    assert "New users: 1 (cy)." in tried and "replaced: 1." in tried and "becomes 1 to 10" in tried
    assert listed(igpl)["own"]["ratings"] == 2
    igpl(*add)
    igpl("datasets", "add", "own", "names.csv", "--items")
    igpl("datasets", "export", "own", "out.csv")
    assert Path("out.csv").read_text() == "user,item,rating\nbob,x,2\nann,x,3\ncy,z,9\n"
    igpl("datasets", "export", "own", "out.csv", "--items", "--overwrite")
    assert "x,Kettle" in Path("out.csv").read_text()
    assert "would take back the addition of 2 rating(s)" in igpl("datasets", "undo", "own").err
    igpl("datasets", "undo", "own")
    assert engine.load_dataset("own").scale.high == 4
    assert "1 row(s)" in igpl("datasets", "forget", "own", "ann").err
    assert engine.load_dataset("own").ratings.values.tolist() == [["bob", "x", 2]]


@pytest.mark.parametrize(("answer", "status", "ratings"), [("n\n", 1, 2), ("y\n", 0, 3)])
def test_a_terminal_is_asked_first(igpl, monkeypatch, answer, status, ratings):
    Library().save("own", engine.load_dataset(b"ann,x,4\nbob,x,2\n"))
    Path("new.csv").write_text("cy,x,3\n")
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    monkeypatch.setattr("igpl_engine.cli.datasets._can_ask", lambda yes: not yes)
    assert "New users: 1" in igpl("datasets", "add", "own", "new.csv", status=status).err
    assert listed(igpl)["own"]["ratings"] == ratings

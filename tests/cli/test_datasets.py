import json
from pathlib import Path

import igpl_engine as engine
from igpl_engine.datasets.named import NAMED


def listed(igpl):
    return {row["name"]: row for row in json.loads(igpl("datasets", "--format", "json").out)}


def test_the_list_has_size_last_year_and_terms(igpl, tmp_path, monkeypatch):
    monkeypatch.setenv("IGPL_DATA_DIR", str(tmp_path))
    rows = listed(igpl)
    assert list(rows) == list(NAMED)
    assert list(rows["bundled"].values()) == ["bundled", 100_004, 2016, "installed", NAMED["bundled"].terms]
    assert (rows["flixster"]["last_year"], rows["flixster"]["status"]) == (None, "not installed")
    assert "is not ml-100k" in igpl("datasets", "install", "ml-100k", "shop.csv", status=2).err


def test_a_table_is_saved_added_to_and_deleted(igpl):
    Path("own.csv").write_text("x,ann,4\ny,ann,-1\nx,bob,2\n")
    Path("new.csv").write_text("what,who,stars\nz,cy,3\n")
    save = ("datasets", "save", "own", "own.csv", "--columns", "item,user,rating", "--unrated=-1")
    assert "Dropped 1: -1 means unrated" in igpl(*save).err
    igpl("datasets", "add", "own", "new.csv", "--user-column", "who", "--item-column", "what")
    igpl(*save, status=2)
    assert engine.load_dataset("own").ratings.values.tolist() == [
        ["ann", "x", 4],
        ["bob", "x", 2],
        ["cy", "z", 3],
    ]
    igpl(*save, "--overwrite")
    assert listed(igpl)["own"]["ratings"] == 2
    igpl("datasets", "delete", "own")
    assert "own" not in listed(igpl)

import pytest

from igpl_engine import IgplError
from igpl_engine.networks.library import list_models
from igpl_engine.networks.trained import add_model, delete_model, rename_model


@pytest.fixture
def folder(tmp_path):
    for text in ("first", "second"):
        add_model(lambda path, text=text: path.write_text(text), "mine", tmp_path / "models")
    return tmp_path / "models"


def own(folder):
    return {name: path.read_text() for name, path in list_models(folder).items() if path.parent == folder}


def test_renaming_and_deleting_touch_one_model(folder):
    assert rename_model("mine-1", " Thé v1.2 ", folder) == "Thé v1.2"
    rename_model("mine-2", "Mine-2", folder)
    assert own(folder) == {"Thé v1.2": "first", "Mine-2": "second"}
    delete_model("Thé v1.2", folder)
    assert own(folder) == {"Mine-2": "second"}


@pytest.mark.parametrize(
    "name", ["mine-2", "MINE-2", "igmc", "IGPL+", "", "../up", "a/b", "nul", "x" * 61, "a."]
)
def test_a_name_that_is_taken_or_unusable_changes_nothing(name, folder):
    with pytest.raises(IgplError, match=r"already|cannot be"):
        rename_model("mine-1", name, folder)
    assert own(folder) == {"mine-1": "first", "mine-2": "second"}


@pytest.mark.parametrize("change", [delete_model, lambda name, folder: rename_model(name, "new", folder)])
def test_only_listed_models_of_ones_own_can_be_changed(change, folder):
    with pytest.raises(IgplError, match="comes with"):
        change("igmc", folder)
    for name in ("gone", "../models/mine-1"):
        with pytest.raises(IgplError, match=r"no trained model.*Choose mine-1, mine-2"):
            change(name, folder)

import errno
from pathlib import Path

import pytest

from igpl_engine.data.library import Library
from igpl_engine.errors import Cancelled, IgplError
from igpl_engine.networks.library import read_card
from igpl_engine.training import steps
from igpl_engine.training.recipe import make_recipe
from igpl_engine.training.retrain import retrain
from tests.builders import random_dataset


@pytest.fixture(params=["igpl-plus", "igmc"])
def run(request, tmp_path):
    library = Library(tmp_path / "tables")
    library.save("mine", random_dataset(0))
    arguments = {
        "dataset": "mine",
        "library": str(library.root),
        "recipe": make_recipe(request.param, {"epochs": 2}).model_dump(mode="json"),
        "start": None,
        "device": "cpu",
        "models": str(tmp_path / "models"),
    }

    def run(should_stop=lambda: False, reports=None):
        name = retrain(arguments, ([] if reports is None else reports).append, should_stop)["model"]
        return read_card(tmp_path / "models" / f"{name}.safetensors")

    return run


def left_behind(folder):
    return sorted(path.suffix for path in (folder / "models").rglob("*") if path.suffix)


@pytest.mark.slow
def test_cancel_is_honoured_whenever_it_comes(run, tmp_path):
    asked = []
    run(lambda: asked.append(1))
    for late in (1, 2, 3):  # while the model is written, validated, and in the last step
        answers = iter([False] * (len(asked) - late))
        with pytest.raises(Cancelled):
            run(lambda answers=answers: next(answers, True))
        assert left_behind(tmp_path) == [".safetensors"]


@pytest.mark.slow
def test_a_disk_that_fills_up_loses_only_the_steps_since_the_last_save(run, tmp_path, monkeypatch):
    whole, reports, write = run(), [], Path.write_bytes

    def write_while_there_is_room(path, content):
        if reports and reports[-1]["fraction"] > 0.6:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(steps, "_SAVE_SECONDS", 0)
        patch.setattr(Path, "write_bytes", write_while_there_is_room)
        with pytest.raises(IgplError, match=r"safetensors: No space left.*The run is saved"):
            run(reports=reports)
    assert left_behind(tmp_path) == [".safetensors", ".training"]
    reports.clear()
    assert run(reports=reports).weights_hash == whole.weights_hash
    assert reports[0]["fraction"] > 0.5
    assert left_behind(tmp_path) == [".safetensors"] * 2

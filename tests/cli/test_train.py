import json
import signal
from pathlib import Path

import pytest

from igpl_engine.errors import IgplError
from igpl_engine.networks.library import read_card
from igpl_engine.networks.model import Model
from igpl_engine.training.recipe import PapersRecipe, make_recipe, paper_recipe, recipe_from
from igpl_engine.training.state import RunState

TRAIN = ("train", "--dataset", "shop.csv", "--epochs", 1)


def shown_recipe(igpl, *arguments):
    lines = igpl("train", "--show-recipe", *arguments).out.splitlines()[1:]
    return dict(line.split()[:2] for line in lines)


def card_of(outcome):
    return read_card(Path(outcome.out.strip()))


@pytest.mark.slow
def test_the_command_of_the_model_cards(igpl):
    outcome = igpl(*TRAIN, "--architecture", "igmc", "--seed", 3, "--out", "new/mine.safetensors")
    assert outcome.out == "new/mine.safetensors\n"
    assert recipe_from(card_of(outcome).recipe) == make_recipe("igmc", {"epochs": 1, "seed": 3})


@pytest.mark.slow
def test_models_get_fresh_names_that_other_commands_take(igpl):
    first = card_of(igpl(*TRAIN))
    assert card_of(igpl(*TRAIN, "--start", "igpl-plus-shop-1")).started_from == first.weights_hash
    names = [model["name"] for model in json.loads(igpl("models", "--format", "json").out)]
    assert names == ["igpl-plus", "igmc", "igpl", "igpl-plus-shop-1", "igpl-plus-shop-2"]
    igpl("recommend", "mine.csv", "--model", names[-1])


def test_a_file_is_replaced_only_when_asked(igpl):
    Path("taken").write_text("precious")
    assert "--overwrite" in igpl(*TRAIN, "--out", "taken", status=2).err
    assert Path("taken").read_text() == "precious"
    assert card_of(igpl(*TRAIN, "--out", "taken", "--overwrite")).data.name == "shop"


def test_every_setting_that_is_shown_can_be_set(igpl):
    paper = shown_recipe(igpl, "--architecture", "igmc", "--paper")
    assert list(paper) == list(PapersRecipe.model_fields)
    assert paper["epochs"] == str(float(paper_recipe("igmc", "bundled").epochs))
    assert paper != shown_recipe(igpl, "--architecture", "igmc")
    assert shown_recipe(igpl, *(f"--set={name}={value}" for name, value in paper.items())) == paper


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_resumes_to_the_same_model(igpl, igpl_home, monkeypatch, stop):
    command, update, steps = (*TRAIN, "--batch-size", 32), RunState.update, []

    def counted(state, *arguments):
        update(state, *arguments)
        if not state.path:  # the mixer, which follows the network
            return
        steps.append(state.step)
        if len(steps) == 2:
            signal.raise_signal(stop)

    monkeypatch.setattr(RunState, "update", counted)
    assert "same command resumes" in igpl(*command, status=130).err
    resumed = card_of(igpl(*command))
    assert steps == list(range(1, resumed.steps + 1))
    assert not any((igpl_home / "unfinished").iterdir())
    assert resumed.weights_hash == card_of(igpl(*command)).weights_hash


@pytest.mark.slow
def test_a_full_disk_at_the_end_loses_no_step(igpl, igpl_home, monkeypatch):
    def full(model, path, save=Model.save):
        if path.suffix == ".safetensors":
            raise IgplError(f"Cannot write {path}: No space left on device.")
        save(model, path)

    with monkeypatch.context() as patch:
        patch.setattr(Model, "save", full)
        assert "No space left on device. The run is saved" in igpl(*TRAIN, status=2).err
    with monkeypatch.context() as patch:
        patch.delattr(RunState, "update")  # no step is taken again
        resumed = card_of(igpl(*TRAIN))
    assert not any((igpl_home / "unfinished").iterdir())
    assert resumed.weights_hash == card_of(igpl(*TRAIN)).weights_hash


@pytest.mark.slow
def test_models_are_renamed_and_deleted(igpl):
    trained = card_of(igpl(*TRAIN))
    igpl("models", "rename", "igpl-plus-shop-1", "Autumn shop")
    listed = json.loads(igpl("models", "--format", "json").out)[-1]
    assert (listed["name"], read_card(Path(listed["path"]))) == ("Autumn shop", trained)
    igpl("models", "delete", "Autumn shop")
    assert "Autumn" not in igpl("models", "list").out
    assert "no trained model" in igpl("models", "delete", "Autumn shop", status=2).err

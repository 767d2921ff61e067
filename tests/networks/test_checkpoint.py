import json

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import igpl_engine as igpl
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.networks.library import CARD_KEY, find_model, list_models, trained_models_dir

SHIPPED = find_model("igpl-plus")


def with_card(path, change):
    with safe_open(SHIPPED, "pt") as file:
        card = json.loads(file.metadata()[CARD_KEY])
    save_file(load_file(SHIPPED), path, {CARD_KEY: json.dumps(card | change)})


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_shipped_checkpoint_and_its_card_say_the_same(name, bundled):
    path, card = find_model(name), igpl.load_model(name).card
    assert path.stat().st_size < 5_000_000
    text = path.with_suffix(".md").read_text()
    assert card.design.architecture == name and card.weights_hash in text
    if card.mixes:
        assert all(f"`{table}`" in text for table in card.recipe.get("tables", ()))
        return
    assert card.data.fingerprint == bundled.fingerprint
    assert f"{card.validation['rmse']:.3f}" in text
    assert f"--epochs {card.recipe['epochs']:g} " in text


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_text("not a model"),
        lambda path: path.write_bytes(SHIPPED.read_bytes()[:-100]),
        lambda path: path.write_bytes(SHIPPED.read_bytes()[:-4] + b"\1\2\3\4"),
        lambda path: save_file(load_file(SHIPPED), path),
        lambda path: with_card(path, {"design": {"architecture": "other"}}),
        lambda path: with_card(path, {"members": 2}),
        lambda path: with_card(path, {"format_version": "one"}),
    ],
)
def test_a_damaged_checkpoint_gets_one_message(damage, tmp_path):
    damage(tmp_path / "bad.safetensors")
    with pytest.raises(igpl.IgplError, match=r"bad\.safetensors is damaged"):
        igpl.load_model(tmp_path / "bad.safetensors")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with_card(tmp_path / "new.safetensors", {"format_version": 99})
    with pytest.raises(igpl.IgplError, match="Upgrade"):
        igpl.load_model(tmp_path / "new.safetensors")


def test_trained_models_are_found_by_name():
    igpl.load_model().save(trained_models_dir() / "mine.safetensors")
    assert list(list_models()) == [*ARCHITECTURES, "mine"]
    assert igpl.load_model("mine").card == igpl.load_model().card
    with pytest.raises(igpl.IgplError, match="Choose igpl-plus, igmc, igpl, mine"):
        igpl.load_model("yours")

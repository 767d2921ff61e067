import time
from pathlib import Path
from typing import Annotated

import typer

import igpl_engine as igpl
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.hashing import reserve
from igpl_engine.networks.design import DEFAULT_MODEL, Card, TrainingData
from igpl_engine.networks.learned import LearnedPairs
from igpl_engine.networks.model import Model, weights_hash
from igpl_engine.training.recipe import make_recipe
from scripts.shipped.curriculum import BUNDLED, TABLES
from scripts.shipped.stages import collect_lessons, train_mixer, train_network

_RESERVED = 0.1  # of the bundled ratings, so that `igpl evaluate` has some that the model never met
_NETWORK_STEPS, _MIXER_STEPS = 24_000, 12_000


def main(
    folder: Annotated[Path, typer.Argument(help="Where the tables lie.")],
    out: Path = Path("models/igpl-plus.safetensors"),
    without: Annotated[list[str] | None, typer.Option(help="A table to leave out, to test on it.")] = None,
    seed: int = 0,
    device: str = "auto",
) -> None:
    if unknown := set(without or ()) - set(TABLES):
        raise typer.BadParameter(f"{min(unknown)} is not one of {', '.join(TABLES)}.")
    began, bundled = time.perf_counter(), reserve(igpl.load_dataset(), _RESERVED)
    tables = {BUNDLED: bundled.with_split(bundled.arrays)}
    tables |= {name: _load(folder, name) for name in TABLES if name not in (without or ())}
    settings = {"epochs": 1, "min_steps": _NETWORK_STEPS, "seed": seed, "validation": 0}
    recipe = make_recipe(DEFAULT_MODEL, settings)
    network = train_network(tables, recipe)
    mixer = train_mixer(collect_lessons(tables, network, seed, device), _MIXER_STEPS, seed)
    card = Card(
        product_version=igpl.__version__,
        design=recipe.design,
        shape=network.shape,
        ranks=True,
        mixes=True,
        weights_hash=weights_hash([network], mixer),
        recipe=recipe.model_dump(mode="json") | {"tables": list(tables)},
        data=TrainingData(
            name=f"{len(tables)} public tables",
            ratings=sum(len(table.arrays) for table in tables.values()),
            users=sum(len(table.user_ids) for table in tables.values()),
            items=sum(len(table.items) for table in tables.values()),
            fingerprint="",
        ),
        validation={},
        steps=_NETWORK_STEPS + _MIXER_STEPS,
        seconds=time.perf_counter() - began,
    )
    Model(card, (network,), LearnedPairs().with_events(*tables.values()), mixer).save(out)


def _load(folder: Path, name: str) -> Dataset:
    items = TABLES[name]
    return igpl.load_dataset(folder / f"{name}.csv.gz", item_names=folder / items if items else None)


typer.run(main)

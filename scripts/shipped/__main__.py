import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

import safetensors.numpy
import safetensors.torch
import typer
from torch import nn
from tqdm import tqdm

import igpl_engine as igpl
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.hashing import reserve
from igpl_engine.core.held_out import HeldOut
from igpl_engine.core.learned import Learned, Source
from igpl_engine.networks.design import DEFAULT_MODEL, Card, TrainingData
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.model import Model, weights_hash
from igpl_engine.networks.network import Network
from igpl_engine.runtime.writing import write_whole
from igpl_engine.training.lists.examples import Examples
from igpl_engine.training.lists.objective import fit_mixer
from igpl_engine.training.lists.teaching import new_mixer
from igpl_engine.training.recipe import make_recipe
from igpl_engine.training.start import starting_network
from scripts.shipped.curriculum import BUNDLED, FIRST_LESSONS, LESSONS, TABLES, TESTED
from scripts.shipped.stages import collect_lesson, train_network

_RESERVED = 0.1  # of the bundled ratings, so that `igpl evaluate` has some that the model never met
_NETWORK_STEPS, _ROUGH_STEPS, _MIXER_STEPS, _LAST_STEPS = 18_000, 800, 12_000, 8000
_RECIPE = make_recipe(DEFAULT_MODEL, {"epochs": 1, "min_steps": _NETWORK_STEPS, "validation": 0})

Module = TypeVar("Module", bound=nn.Module)


def main(
    folder: Annotated[Path, typer.Argument(help="Where the tables lie.")],
    work: Annotated[Path, typer.Argument(help="Keeps each stage, and the models that lack a tested table.")],
    out: Path = Path("models/igpl-plus.safetensors"),
) -> None:
    began, bundled = time.perf_counter(), reserve(igpl.load_dataset(), _RESERVED)
    tables = {BUNDLED: bundled.with_split(bundled.arrays)} | {name: _load(folder, name) for name in TABLES}
    blank = starting_network(tables[BUNDLED], _RECIPE, None)
    network = _kept(work / "network", blank, partial(train_network, tables, _RECIPE))

    def rough() -> Mixer:
        first = [
            collect_lesson(tables[one.table], one, 0, network, new_mixer(0), 2000) for one in FIRST_LESSONS
        ]
        return fit_mixer(new_mixer(0), first, _ROUGH_STEPS, 0.003, 0)

    chooser, examples = _kept(work / "rough", new_mixer(0), rough), []
    for number, lesson in enumerate(tqdm(LESSONS, "Lessons", mininterval=20)):
        if not (path := work / f"lesson-{number}").exists():
            made = collect_lesson(tables[lesson.table], lesson, number, network, chooser)
            write_whole(path, safetensors.numpy.save(made._asdict()))
        examples.append(Examples(**safetensors.numpy.load_file(path)))

    def teach(mixer: Mixer, without: Collection[str], steps: int, rate: float) -> Mixer:
        chosen = [
            (one, made) for one, made in zip(LESSONS, examples, strict=True) if one.table not in without
        ]
        return fit_mixer(mixer, [made for one, made in chosen for _ in range(one.weight)], steps, rate, steps)

    tested = [name for group in TESTED for name in group]
    base = _kept(work / "mixer", new_mixer(0), lambda: teach(new_mixer(0), tested, _MIXER_STEPS, 0.004))
    for without in ((), *TESTED):
        learned = {name: table for name, table in tables.items() if name not in without}
        model = _model(
            network, teach(base, without, _LAST_STEPS, 0.003), learned, time.perf_counter() - began
        )
        model = _with_figures(model)
        model.save(work / f"without-{without[0]}.safetensors" if without else out)


def _with_figures(model: Model) -> Model:
    """Measured on the bundled ratings that were kept back."""
    table = igpl.evaluate(igpl.load_dataset(), model, users=1000).table
    figures = table[table["method"] == model.label].set_index("metric")["value"].to_dict()
    return replace(model, card=model.card.model_copy(update={"validation": figures}))


def _load(folder: Path, name: str) -> Dataset:
    items = TABLES[name]
    return igpl.load_dataset(folder / f"{name}.csv.gz", item_names=folder / items if items else None)


def _kept(path: Path, blank: Module, make: Callable[[], Module]) -> Module:
    if not path.exists():
        weights = {name: value.clone() for name, value in make().state_dict().items()}
        write_whole(path, safetensors.torch.save(weights))
    blank.load_state_dict(safetensors.torch.load_file(path))
    return blank


def _model(network: Network, mixer: Mixer, tables: dict[str, Dataset], seconds: float) -> Model:
    card = Card(
        product_version=igpl.__version__,
        design=_RECIPE.design,
        shape=network.shape,
        ranks=True,
        mixes=True,
        signals=mixer.columns,
        weights_hash=weights_hash([network], mixer),
        recipe=_RECIPE.model_dump(mode="json") | {"tables": list(tables)},
        data=TrainingData(
            name=f"{len(tables)} public tables",
            ratings=sum(len(table.arrays) for table in tables.values()),
            users=sum(len(table.user_ids) for table in tables.values()),
            items=sum(len(table.items) for table in tables.values()),
            fingerprint="",
        ),
        validation={},
        steps=_NETWORK_STEPS + _MIXER_STEPS + _LAST_STEPS,
        seconds=seconds,
    )
    sources = (
        Source.of(table, HeldOut(pairs=_RESERVED if name == BUNDLED else 0)) for name, table in tables.items()
    )
    return Model(card, (network,), Learned(sources=tuple(sources)), mixer)


typer.run(main)

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
import safetensors.torch
import typer
from torch import nn
from tqdm import tqdm

import igpl_engine as igpl
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.learned import Learned
from igpl_engine.networks.design import DEFAULT_MODEL, Card, TrainingData
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.model import Model, weights_hash
from igpl_engine.networks.network import Network
from igpl_engine.runtime.writing import write_whole, written_whole
from igpl_engine.training.mixer.examples import Examples
from igpl_engine.training.mixer.loop import new_mixer
from igpl_engine.training.mixer.objective import fit_mixer
from igpl_engine.training.recipe import make_recipe
from igpl_engine.training.start import starting_network
from scripts.shipped.curriculum import DRAWS, FIRST_DRAWS
from scripts.shipped.stages import collect, train_network
from scripts.shipped.tables import BUNDLED, TABLES, load

_NETWORK_STEPS, _ROUGH_STEPS, _MIXER_STEPS = 18_000, 800, 24_000
_RECIPE = make_recipe(DEFAULT_MODEL, {"epochs": 1, "min_steps": _NETWORK_STEPS, "validation": 0})

Module = TypeVar("Module", bound=nn.Module)


def main(
    folder: Annotated[Path, typer.Argument(help="Where the tables lie.")],
    work: Annotated[Path, typer.Argument(help="Keeps each stage, so that a stopped run goes on.")],
    out: Path = Path("models/igpl-plus.safetensors"),
) -> None:
    began, loaded = time.perf_counter(), {name: load(folder, name) for name in TABLES}
    tables = {name: table for name, (table, _) in loaded.items()}
    blank = starting_network(tables[BUNDLED], _RECIPE, None)
    network = _kept(work / "network", blank, partial(train_network, tables, _RECIPE))

    def rough() -> Mixer:
        first = [collect(tables[one.table], one, 0, network, new_mixer(0), 2000) for one in FIRST_DRAWS]
        return fit_mixer(new_mixer(0), first, _ROUGH_STEPS, 0.003, 0)

    chooser, examples = _kept(work / "rough", new_mixer(0), rough), []
    for number, draw in enumerate(tqdm(DRAWS, "Examples", mininterval=20)):
        make = partial(collect, tables[draw.table], draw, number, network, chooser)
        examples.append(_kept_examples(work / f"draw-{number}", make))

    def mixer() -> Mixer:
        weighted = [made for draw, made in zip(DRAWS, examples, strict=True) for _ in range(draw.weight)]
        return fit_mixer(new_mixer(0), weighted, _MIXER_STEPS, 0.004, 0)

    model = _model(network, _kept(work / "mixer", new_mixer(0), mixer), tables, time.perf_counter() - began)
    _with_figures(
        replace(model, learned=Learned(sources=tuple(source for _, source in loaded.values())))
    ).save(out)


def _with_figures(model: Model) -> Model:
    """Measured on the bundled ratings that were kept back."""
    table = igpl.evaluate(igpl.load_dataset(), model, users=1000, tasks="new").table
    figures = table[table["method"] == model.label].set_index("metric")["value"].to_dict()
    return replace(model, card=model.card.model_copy(update={"validation": figures}))


def _kept(path: Path, blank: Module, make: Callable[[], Module]) -> Module:
    if not path.exists():
        weights = {name: value.clone() for name, value in make().state_dict().items()}
        write_whole(path, safetensors.torch.save(weights))
    blank.load_state_dict(safetensors.torch.load_file(path))
    return blank


def _kept_examples(folder: Path, make: Callable[[], Examples]) -> Examples:
    """Mapped from the disk, as all of them together take 7 GB."""
    if not folder.exists():
        with written_whole(folder) as draft:
            draft.mkdir()
            for name, column in make()._asdict().items():
                np.save(draft / f"{name}.npy", column)
    return Examples(*(np.load(folder / f"{name}.npy", mmap_mode="r") for name in Examples._fields))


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
        steps=_NETWORK_STEPS + _MIXER_STEPS,
        seconds=seconds,
    )
    return Model(card, (network,), Learned(), mixer)


if __name__ == "__main__":
    typer.run(main)

"""Each kind of work on the CPU and on a GPU, which decides what `device="auto"` takes."""

from collections.abc import Callable, Iterator
from functools import partial

import torch

import igpl_engine as igpl
from benchmarks.generated import generate
from benchmarks.timing import duration, median_seconds, random_profiles, seconds, show
from igpl_engine.runtime.devices import CPU, choose_device
from igpl_engine.signals.signals import Signals, built_in
from igpl_engine.signals.store import Preparation
from igpl_engine.training.recipe import make_recipe

_STEPS = 150


def main() -> None:
    if choose_device(gains=True) == CPU:
        print("\nThere is no GPU to compare with.")
        return
    rows = ((name, [work(device) for device in ("cpu", "cuda")]) for name, work in _tasks())
    show(
        f"The CPU against an {torch.cuda.get_device_name()}",
        ["Work", "CPU", "GPU", "Ratio"],
        ([name, duration(cpu), duration(gpu), f"{cpu / gpu:.2f}×"] for name, (cpu, gpu) in rows),
    )


def _tasks() -> Iterator[tuple[str, Callable[[str], float]]]:
    bundled = igpl.load_dataset()
    for device in ("cpu", "cuda"):
        _signals(generate(300_000), device)  # compiles the kernels, and starts CUDA's libraries
    yield "Signals, bundled", partial(_signals, bundled)
    for millions in (1, 8):
        yield f"Signals, {millions} million ratings", partial(_signals, generate(millions * 10**6))
    for name in ("igpl-plus", "igmc"):
        model = igpl.load_model(name)
        yield f"{model.label}, a top 10", partial(_list, bundled, model)
        yield f"{model.label}, 20,000 predictions", partial(_predictions, bundled, model)
    for name, batch in (("igpl-plus", 64), ("igmc", 50), ("igpl", 50), ("igmc", 1000)):
        label = igpl.load_model(name).label
        yield f"{label}, a training step of {batch:,} ratings", partial(_step, bundled, name, batch)


def _signals(dataset: igpl.Dataset, device: str) -> float:
    return seconds(Signals, dataset.with_split(dataset.arrays), built_in(), Preparation(device))


def _list(dataset: igpl.Dataset, model: igpl.Model, device: str) -> float:
    return median_seconds(
        igpl.Recommender(dataset, model, device).recommend, random_profiles(dataset, 50, 21)
    )


def _predictions(dataset: igpl.Dataset, model: igpl.Model, device: str) -> float:
    return median_seconds(igpl.Recommender(dataset, model, device).predict, [dataset.ratings[::5]] * 3)


def _step(dataset: igpl.Dataset, architecture: str, batch: int, device: str) -> float:
    epochs = min(_STEPS * batch / len(dataset.arrays), 0.3)
    settings = {"epochs": epochs, "batch_size": batch, "validation": 0}
    if architecture == "igpl-plus":
        settings["signals"] = False
    card = igpl.train(dataset, recipe=make_recipe(architecture, settings), device=device).card
    return card.seconds / card.steps

"""igpl train: a model of one's own."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated, get_origin

import typer
from typer import Option

from igpl_engine.cli.options import (
    DEFAULT_MODEL,
    DatasetOption,
    DeviceOption,
    Fields,
    OverwriteOption,
    open_dataset,
    open_model,
    table_options,
    text_option,
    with_options,
)
from igpl_engine.cli.output import INTERRUPTED, announce_compiling, progress_bar, say, show
from igpl_engine.errors import IgplError
from igpl_engine.runtime.paths import home
from igpl_engine.runtime.writing import check_writable

if TYPE_CHECKING:
    from igpl_engine.core.dataset import Dataset
    from igpl_engine.networks.design import Card
    from igpl_engine.networks.model import Model
    from igpl_engine.training.progress import Progress
    from igpl_engine.training.recipe import Recipe

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"


def recipe_options(
    architecture: Annotated[str | None, text_option("NAME", "igpl-plus (the default), igmc or igpl.")] = None,
    epochs: Annotated[float | None, text_option("N", "Passes over the ratings.")] = None,
    minutes: Annotated[float | None, text_option("N", "A time budget, which the schedule fits.")] = None,
    seed: Annotated[int | None, text_option("N", "Fixes the random draws.")] = None,
    batch_size: Annotated[int | None, text_option("N", "Ratings in a step.")] = None,
    learning_rate: Annotated[float | None, text_option("RATE", "Adam's largest step size.")] = None,
) -> None:
    """The main fields of Recipe. --set reaches them all."""


@with_options(main_settings=recipe_options, table=table_options)
def train(
    *,
    dataset: DatasetOption = None,
    main_settings: Fields,
    assignments: Annotated[
        list[str] | None, text_option("NAME=VALUE", "Any setting of --show-recipe. Repeatable.", "--set")
    ] = None,
    paper: Annotated[bool, Option("--paper", help="Use the published recipe of igmc or igpl.")] = False,
    start: Annotated[str | None, text_option("NAME|PATH", "Go on from this model, not from scratch.")] = None,
    show_recipe: Annotated[bool, Option("--show-recipe", help="Print every setting, and stop.")] = False,
    out: Annotated[Path | None, text_option("FILE", "[default: a new name among `igpl models`]")] = None,
    overwrite: OverwriteOption = False,
    device: DeviceOption = "auto",
    table: Fields,
) -> None:
    """Train a model, and print its path. Ctrl-C saves the run, and the same command resumes it."""
    from igpl_engine.networks.library import find_model, read_card, trained_models_dir
    from igpl_engine.networks.trained import add_model
    from igpl_engine.training.saved_runs import model_stem, saved_run

    settings = main_settings | dict(map(_parse_setting, assignments or []))
    first = read_card(find_model(start)) if start else None
    data = open_dataset(dataset, table)
    recipe = _make_recipe(settings, data, first, paper)
    if show_recipe:
        _show_recipe(recipe)
        return
    out, stem = out and out.expanduser(), model_stem(recipe, data)
    check_writable(out or trained_models_dir() / stem, overwrite or not out)
    run = saved_run(home() / "unfinished", recipe, data, first)
    check_writable(run, overwrite=True)

    def keep(model: "Model") -> None:
        nonlocal out
        if out and (overwrite or not out.exists()):  # the name may have been taken in the meantime
            model.save(out)
        else:
            out = add_model(model.save, stem)

    model = _train(data, recipe, open_model(start) if start else None, device, run, keep)
    figures = ", ".join(f"{name.upper()} {value:.4f}" for name, value in model.card.validation.items())
    say(f"Trained for {model.card.seconds:,.0f} s. Validation: {figures or 'nothing was held out'}.")
    if model.card.is_unchanged:
        say("It was no better on held-out events, so this model has the starting weights.")
    print(out, flush=True)


def _parse_setting(text: str) -> tuple[str, object]:
    """Recipe turns text into numbers and truth values itself, so only "none" and lists need reading."""
    from igpl_engine.training.recipe import Recipe

    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise IgplError(f"Write a setting as NAME=VALUE, like --set cap=50, not {text!r}.")
    name, is_none = name.replace("-", "_"), value.lower() == "none"
    if name in Recipe.model_fields and get_origin(Recipe.model_fields[name].annotation) is tuple:
        parts = (
            value.split(",") if name == "features" else value.replace(",", " ").split()
        )  # names have spaces
        return name, [] if is_none else [part.strip() for part in parts if part.strip()]
    return name, None if is_none else value


def _make_recipe(settings: Fields, dataset: "Dataset", first: "Card | None", paper: bool) -> "Recipe":
    from igpl_engine.training.recipe import check_architecture, make_recipe, paper_recipe

    design = first.design if first else None
    architecture = settings.get("architecture", design.architecture if design else DEFAULT_MODEL)
    if design:
        check_architecture(architecture, design, "starting model")
    if paper:
        return paper_recipe(architecture, dataset.name, settings)
    return make_recipe(architecture, settings, design)


def _show_recipe(recipe: "Recipe") -> None:
    import pandas as pd

    rows = []
    for name, value in recipe:
        spelled = ",".join(map(str, value)) or "none" if isinstance(value, tuple) else str(value).lower()
        rows.append((name, spelled, type(recipe).model_fields[name].description))
    show(pd.DataFrame(rows, columns=["setting", "value", "meaning"]))


def _train(
    dataset: "Dataset",
    recipe: "Recipe",
    start: "Model | None",
    device: str,
    saved: Path,
    keep: Callable[["Model"], None],
) -> "Model":
    from igpl_engine.errors import Cancelled
    from igpl_engine.training import loop

    announce_compiling()
    try:
        with _stop_on_signal() as should_stop, _reporting() as on_progress:
            say(f"{'Resuming' if saved.exists() else 'Training'} {recipe.architecture} on {dataset.name}.")
            return loop.train(
                dataset,
                recipe=recipe,
                start=start,
                device=device,
                on_progress=on_progress,
                should_stop=should_stop,
                resume=saved,
                keep=keep,
            )
    except Cancelled:
        fate = "is saved, and the same command resumes it" if saved.exists() else "could not be saved"
        say(f"Stopped. The run {fate}.")
        raise typer.Exit(INTERRUPTED) from None


@contextmanager
def _reporting() -> Iterator[Callable[["Progress"], None]]:
    validation = ""
    with progress_bar("Training", total=1.0, bar_format=_BAR) as bar:

        def report(now: "Progress") -> None:
            nonlocal validation
            if now.validation_rmse is not None:
                validation = f", validation {now.validation_rmse:.4f}"
            figures = (
                f"epoch {now.epoch:.1f}, RMSE {now.training_rmse:.4f}{validation}"
                if now.training_rmse
                else "lists"
            )
            bar.set_postfix_str(f"{bar.format_interval(now.seconds_left)} left, {figures}", refresh=False)
            bar.update(now.fraction - bar.n)

        yield report


@contextmanager
def _stop_on_signal() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C or SIGTERM asks the loop to stop after its step. A second acts at once."""
    asked = Event()

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def ask(*_: object) -> None:
        asked.set()
        restore()

    before = {number: signal.signal(number, ask) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield asked.is_set
    finally:
        restore()

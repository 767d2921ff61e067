"""Training as a background job, whose model joins a folder under a name that nothing else has."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from igpl_engine.data.library import Library
from igpl_engine.datasets.named import NAMED, load_named
from igpl_engine.errors import Cancelled
from igpl_engine.networks.trained import add_model
from igpl_engine.runtime.jobs import Job, Record, list_jobs, start_job
from igpl_engine.training.recipe import Recipe, recipe_from
from igpl_engine.training.saved_runs import model_stem, saved_run

if TYPE_CHECKING:
    from igpl_engine.networks.model import Model

_WORK = f"{__name__}:retrain"


def start_retraining(
    jobs: Path, dataset: str, library: Library, recipe: Recipe, start: Path | None, device: str, models: Path
) -> Job:
    """`dataset` is a named data set or a table of the library, and `start` a checkpoint to go on from."""
    arguments = {
        "dataset": dataset,
        "library": str(library.root),
        "recipe": recipe.model_dump(mode="json"),
        "start": str(start) if start else None,
        "device": device,
        "models": str(models),
    }
    return start_job(jobs, _WORK, arguments)


def latest_retraining(jobs: Path) -> Job | None:
    return next((job for job in list_jobs(jobs) if job.request["work"] == _WORK), None)


def retrain(arguments: Record, report: Callable[[Record], None], should_stop: Callable[[], bool]) -> Record:
    """The job's `Work`. It reports `Progress`, and gives the new model's name.

    Tuning that was no better gives "unchanged" instead, and adds no model. A run that got little of the
    processor also gives a "caution".

    After a failure, such as a full disk, the same training goes on from its last save.
    """
    from igpl_engine.networks.checkpoint import load_model
    from igpl_engine.training.loop import train

    name, folder = arguments["dataset"], Path(arguments["models"])
    library = Library(arguments["library"])
    dataset = load_named(name) if name in NAMED and name not in library else library.open(name)
    recipe, result = recipe_from(arguments["recipe"]), dict[str, object]()
    start = load_model(Path(arguments["start"])) if arguments["start"] else None
    run = saved_run(folder / "unfinished", recipe, dataset, start.card if start else None)

    def keep(model: "Model") -> None:
        if model.card.caution:
            result["caution"] = model.card.caution
        if model.card.is_unchanged:
            result["unchanged"] = True
            return
        path = add_model(model.save, model_stem(recipe, dataset), folder)
        if should_stop():  # asked while it was being written
            path.unlink()
            raise Cancelled("Training was cancelled.")
        result["model"] = path.stem

    try:
        train(
            dataset,
            recipe=recipe,
            start=start,
            device=arguments["device"],
            on_progress=lambda progress: report(asdict(progress)),
            should_stop=should_stop,
            resume=run,
            keep=keep,
        )
    except Cancelled:  # in the app that means "never mind", and not "later"
        run.unlink(missing_ok=True)
        raise
    return result

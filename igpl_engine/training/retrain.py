"""Training as a background job, whose model joins a folder under a name that nothing else has."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import count
from pathlib import Path

from filelock import FileLock

from igpl_engine.data.library import Library
from igpl_engine.datasets.named import NAMED, load_named
from igpl_engine.jobs import Job, Record, list_jobs, start_job
from igpl_engine.networks.library import SUFFIX
from igpl_engine.training.recipe import Recipe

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
    """The job's `Work`. It reports `Progress`, and gives the new model's name."""
    from igpl_engine.networks.checkpoint import load_model
    from igpl_engine.training.loop import train

    name, folder = arguments["dataset"], Path(arguments["models"])
    model = train(
        load_named(name) if name in NAMED else Library(Path(arguments["library"])).open(name),
        recipe=Recipe(**arguments["recipe"]),
        start=load_model(Path(arguments["start"])) if arguments["start"] else None,
        device=arguments["device"],
        on_progress=lambda progress: report(asdict(progress)),
        should_stop=should_stop,
    )
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        paths = (folder / f"{model.architecture}-{name}-{number}{SUFFIX}" for number in count(1))
        path = next(path for path in paths if not path.exists())
        model.save(path)
    return {"model": path.stem}

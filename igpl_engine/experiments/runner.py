"""Carry out an experiment's runs that have no current record."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from filelock import Timeout

from igpl_engine.core.columns import GENRES as GENRES_COLUMN
from igpl_engine.core.dataset import Dataset
from igpl_engine.data.library import Library
from igpl_engine.data.loading import load_dataset
from igpl_engine.datasets.named import NAMED
from igpl_engine.errors import Cancelled, IgplError
from igpl_engine.experiments import splits
from igpl_engine.experiments.checkpoints import claim
from igpl_engine.experiments.plans import BENCHMARKS, GENRES, ROUNDED_FLIXSTER, Choice, check_choice, plan
from igpl_engine.experiments.recipes import trained_on
from igpl_engine.experiments.runs import SHIPPED, Record, Run, own_name, own_results, read_record
from igpl_engine.experiments.trial import Trial
from igpl_engine.writing import write_whole

# A quick run tests at most this many. Every benchmark's split fits, so its RMSE compares with a full run's.
QUICK_RATINGS, QUICK_USERS = 20_000, 25
_WAIT_SECONDS = _REPORT_SECONDS = 1.0


@dataclass(frozen=True)
class Step:
    """Where an experiment stands."""

    run: Run
    done: int
    total: int
    fraction: float  # of this run's training, and then of its lists
    record: Record | None = None  # once the run has finished


def prepare(name: str, choice: Choice, given: Mapping[str, Dataset], device: str = "auto") -> list[Trial]:
    """The chosen runs with their data: the lowest seed first, and then the cheapest."""

    @cache
    def load(source: str) -> Dataset:
        return given[source] if source in given else load_dataset(source)

    @cache
    def split(source: str, percentage: int = 100, fold: int | None = None, sampled: bool = False) -> Dataset:
        if fold is not None:
            return splits.without_fold(
                splits.all_ratings(load(source)), fold, QUICK_USERS if sampled else None
            )
        whole = splits.with_test(load(source))
        if sampled and whole.test_arrays:
            whole = whole.with_split(whole.arrays, splits.sample(whole.test_arrays, QUICK_RATINGS))
        return whole if percentage == 100 else splits.oldest(whole, percentage)

    sources = [source for source in BENCHMARKS if not choice.datasets or NAMED[source].installed]
    trials = []
    for run in plan(name, choice, sources):
        dataset = load(run.dataset)
        if name == "ablations" and run.variant == GENRES and (dataset.items[GENRES_COLUMN] == "").all():
            continue
        part = (int(run.variant) if name == "sparsity" else 100, run.fold, run.quick)
        training = split(trained_on(run), *part)
        if run.variant == ROUNDED_FLIXSTER:
            training = splits.rounded_up(training)
        trial = Trial(run, training, split(run.dataset, *part), choice.shortlist, device)
        trial.check_size()
        if run.method != SHIPPED or trial.model.card.data.fingerprint != dataset.fingerprint:
            trials.append(trial)
    if not trials:
        raise IgplError(
            "That leaves nothing to run: the shipped model is not tested on people that it was trained on, "
            "and the genres variant needs genres. Choose other methods, variants or data."
        )
    return sorted(trials, key=lambda trial: (trial.run.seed, trial.effort))


def run_experiment(
    name: str,
    choice: Choice | None = None,
    *,
    datasets: list[Dataset] | None = None,
    folder: Path | None = None,
    device: str = "auto",
    on_step: Callable[[Step], None] = lambda step: None,
) -> list[Record]:
    """The record of each chosen run, made now unless `folder` holds one with the same recipe and data.

    `datasets` are loaded data sets to run on, besides the names or paths in the choice.
    Runs that another process with the same IGPL_HOME has begun are left to it, and awaited at the end.
    """
    choice, folder = choice or Choice(), folder or own_results()
    check_choice(name, choice)
    loaded = [*map(load_dataset, choice.datasets), *(datasets or [])]
    given = {own_name(dataset): dataset for dataset in loaded}
    if any(given[own_name(dataset)].fingerprint != dataset.fingerprint for dataset in loaded):
        raise IgplError(
            "Two of these data sets have the same name. Rename one, or run them into two folders."
        )
    waiting = prepare(name, replace(choice, datasets=list(given)), given, device)
    total, records = len(waiting), list[Record]()
    while waiting:
        for trial in list(waiting):

            def report(fraction: float, run: Run = trial.run) -> None:
                on_step(Step(run, len(records), total, fraction))

            trial.on_step = report
            try:
                records.append(_record_of(trial, folder))
            except Timeout:
                continue
            waiting.remove(trial)
            on_step(Step(trial.run, len(records), total, 0.0, records[-1]))
        time.sleep(_WAIT_SECONDS if waiting else 0)
    return records


def _record_of(trial: Trial, folder: Path) -> Record:
    path = trial.run.path(folder)
    trial.on_step(0.0)
    try:
        with claim(path):
            record = read_record(path)
            if not (record and trial.matches(record)):
                path.parent.mkdir(parents=True, exist_ok=True)  # a bad folder shows before the training
                record = _twin(trial, folder) or trial.measure()
                write_whole(path, f"{record.model_dump_json(indent=1)}\n".encode())
            return record
    except Timeout:
        raise
    except OSError as error:
        raise IgplError(f"Cannot write {error.filename}: {error.strerror}. Choose another folder.") from None


def _twin(trial: Trial, folder: Path) -> Record | None:
    """Another experiment's record of the very same run, as sparsity at 100% is the benchmark."""
    paths = sorted(folder.glob(f"*/{trial.run.method}.{trial.run.dataset}.*.json"))
    twin = next(filter(trial.matches, filter(None, map(read_record, paths))), None)
    return twin and twin.model_copy(update={"run": trial.run})


def experiment_job(
    arguments: dict[str, Any], report: Callable[[dict[str, Any]], None], should_stop: Callable[[], bool]
) -> dict[str, Any]:
    """A background job's work. `dataset` is a named data set, or else a table in the folder `library`."""
    reported = 0.0

    def on_step(step: Step) -> None:
        nonlocal reported
        if should_stop():
            raise Cancelled("The experiment was stopped.")
        if step.record or time.monotonic() - reported > _REPORT_SECONDS:
            report({"run": str(step.run), "done": step.done, "total": step.total, "fraction": step.fraction})
            reported = time.monotonic()

    source = arguments["dataset"]
    dataset = load_dataset(source) if source in NAMED else Library(arguments["library"]).open(source)
    records = run_experiment(
        arguments["experiment"],
        Choice(methods=arguments["methods"], quick=arguments["quick"]),
        datasets=[dataset],
        folder=Path(arguments["folder"]),
        device=arguments["device"],
        on_step=on_step,
    )
    return {"runs": len(records)}

"""Carry out an experiment's runs that have no current record."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from filelock import Timeout

from igpl_engine.core.columns import GENRES as GENRES_COLUMN
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.repeats import joined
from igpl_engine.data.library import Library
from igpl_engine.data.loading import load_dataset
from igpl_engine.datasets.named import NAMED, load_named
from igpl_engine.errors import Cancelled, IgplError
from igpl_engine.evaluation.splits import Split, by_time, given_test, some_baskets
from igpl_engine.evaluation.tasks import TASKS
from igpl_engine.experiments import protocols
from igpl_engine.experiments.kept import claim
from igpl_engine.experiments.plans import (
    BENCHMARKS,
    EXPERIMENTS,
    GENRES,
    REVEALED,
    ROUNDED_FLIXSTER,
    Choice,
    check_choice,
    is_seen,
    plan,
)
from igpl_engine.experiments.recipes import method_for, trained_on
from igpl_engine.experiments.runs import Record, Run, own_name, own_results, read_record
from igpl_engine.experiments.trial import Trial
from igpl_engine.methods.method import RATINGS
from igpl_engine.methods.registry import method_label
from igpl_engine.networks.checkpoint import load_model
from igpl_engine.runtime.writing import write_whole

# A quick run tests at most this many. Every benchmark's split fits, so its RMSE compares with a full run's.
QUICK_RATINGS, QUICK_USERS = 20_000, 25
_LEARNED = "{} may have learned from {}, so it is not tested there."
_WAIT_SECONDS = _REPORT_SECONDS = 1.0


@dataclass(frozen=True)
class Step:
    """Where an experiment stands."""

    run: Run
    done: int
    total: int
    fraction: float  # of this run's training, and then of its lists
    record: Record | None = None  # once the run has finished


def prepare(
    name: str,
    choice: Choice,
    given: Mapping[str, Dataset],
    device: str = "auto",
    on_skip: Callable[[str], None] = lambda reason: None,
) -> list[Trial]:
    """The chosen runs with their data: the lowest seed first, and then the cheapest.

    A method that cannot run on some data is left out there, unless it was chosen by name.
    """
    sources = [source for source in BENCHMARKS if not choice.datasets or NAMED[source].installed]
    skipped: dict[str, str] = {}
    trials = _trials(name, choice, given, sources, device, skipped, is_strict=bool(choice.methods))
    if not trials:
        raise IgplError(
            f"That leaves nothing to run. {' '.join(skipped)} Choose other methods, variants or data."
        )
    for reason in skipped:
        on_skip(reason)
    return sorted(trials, key=lambda trial: (trial.run.seed, trial.effort))


def _trials(
    name: str,
    choice: Choice,
    given: Mapping[str, Dataset],
    sources: list[str],
    device: str,
    skipped: dict[str, str],
    is_strict: bool = False,
) -> list[Trial]:
    """`skipped` receives a sentence on each run that is left out, with its method."""

    @cache
    def load(source: str) -> Dataset:
        if source not in (*given, *NAMED) and source not in Library():
            raise IgplError(f"{name} runs on your own tables, such as {source}. Give one.", "dataset")
        return given[source] if source in given else load_dataset(source)

    @cache
    def divided(source: str, percentage: int, fold: int | None) -> tuple[Dataset, dict[str, Split]]:
        return _divide(name, load(source), percentage, fold, choice.quick)

    checkpoint = load_model(choice.model) if choice.model else None
    exact, trials = name == "new-users" and not choice.shortlist, []
    for dataset, method_name in product(choice.datasets, choice.methods or EXPERIMENTS[name].methods):
        if is_seen(dataset, method_name, choice):
            skipped[_LEARNED.format(method_label(method_name), dataset)] = method_name
    for run in plan(name, choice, sources):
        if (
            name == "ablations"
            and run.variant == GENRES
            and (load(run.dataset).items[GENRES_COLUMN] == "").all()
        ):
            skipped[f"The genres variant needs genres, which {run.dataset} lacks."] = run.method
            continue
        part = int(run.variant) if name == "sparsity" else 100, run.fold
        training = divided(trained_on(run), *part)[0]
        if run.variant == ROUNDED_FLIXSTER:
            training = protocols.rounded_up(training)
        method = method_for(run, len(training.arrays), checkpoint, exact, device)
        trial = Trial(run, method, training, *divided(run.dataset, *part))
        if is_strict:
            method.check(training, trial.output)
        if obstacle := method.obstacle(training):
            skipped[f"{method.label} {obstacle}, so it is left out on {run.dataset}."] = run.method
        elif trial.is_tainted(load(run.dataset)):
            label = run.model_copy(update={"variant": ""}).label
            skipped[_LEARNED.format(label, run.dataset)] = run.method
        else:
            trials.append(trial)
    return trials


def _divide(
    name: str, dataset: Dataset, percentage: int, fold: int | None, quick: bool
) -> tuple[Dataset, dict[str, Split]]:
    """The graph with all test events as its test split, and the split of each of the experiment's columns."""
    if fold is not None:
        whole = protocols.without_fold(protocols.all_ratings(dataset), fold, QUICK_USERS if quick else None)
        return whole, {revealed: protocols.newcomers(whole, revealed) for revealed in REVEALED}
    if EXPERIMENTS[name].output != RATINGS:
        split = _list_split(name, dataset)
        tested = split.hidden if split.revealed is None else joined(split.revealed, split.hidden)
        return split.known.with_split(split.known.arrays, tested), {"": split}
    if not dataset.has_ratings:
        raise IgplError(
            f"{name} measures predicted ratings, and {dataset.name} has none. Try clicks or by-time."
        )
    whole = protocols.with_test(dataset)
    if quick and whole.test_arrays:
        whole = whole.with_split(whole.arrays, protocols.sample(whole.test_arrays, QUICK_RATINGS))
    whole = whole if percentage == 100 else protocols.oldest(whole, percentage)
    return whole, {"": given_test(whole)}


def _list_split(name: str, dataset: Dataset) -> Split:
    task, whole = EXPERIMENTS[name].task, protocols.all_ratings(dataset)
    if task != "cold" and (obstacle := TASKS[task].obstacle(whole)):
        raise IgplError(f"{dataset.name} {obstacle}, so {name} cannot run on it.", "dataset")
    if task in ("again", "basket"):
        is_timed = whole.arrays.timestamps is not None
        return protocols.after_day_334(whole, dataset.name) if is_timed else some_baskets(whole)
    if name in ("clicks", "sessions"):
        return (protocols.clicks if name == "clicks" else protocols.sessions)(dataset)
    return (by_time if name == "by-time" else protocols.new_items)(whole)


def runnable(name: str, dataset: Dataset) -> tuple[list[str], list[str]]:
    """The methods that can run this experiment on the data set, and why the usual ones that cannot do not."""
    experiment, source, reasons = EXPERIMENTS[name], own_name(dataset), dict[str, str]()
    try:
        choice = Choice([source], experiment.possible_methods, quick=True)
        trials = _trials(name, choice, {source: dataset}, [], "cpu", reasons)
        if trials and experiment.output != RATINGS:
            _ = trials[0].cases
    except IgplError as error:
        return [], [error.message]
    able = list(dict.fromkeys(trial.run.method for trial in trials))
    return able, [reason for reason, method in reasons.items() if method in experiment.methods]


def run_experiment(
    name: str,
    choice: Choice | None = None,
    *,
    datasets: list[Dataset] | None = None,
    folder: Path | None = None,
    device: str = "auto",
    on_step: Callable[[Step], None] = lambda step: None,
    on_skip: Callable[[str], None] = lambda reason: None,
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
    waiting = prepare(name, replace(choice, datasets=list(given)), given, device, on_skip)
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
            vars(trial).pop("fitted", None)  # which can take gigabytes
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

    source, library = arguments["dataset"], Library(arguments["library"])
    dataset = load_named(source) if source in NAMED and source not in library else library.open(source)
    skipped: list[str] = []
    records = run_experiment(
        arguments["experiment"],
        Choice(methods=arguments["methods"], quick=arguments["quick"]),
        datasets=[dataset],
        folder=Path(arguments["folder"]),
        device=arguments["device"],
        on_step=on_step,
        on_skip=skipped.append,
    )
    return {"runs": len(records), "skipped": skipped}

"""Should this model be trusted on this data? Figures on events that it never learned, beside rivals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from igpl_engine.arguments import public
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.held_out import MOST_HIDDEN, MOST_USERS
from igpl_engine.core.watching import OnProgress, OnStep
from igpl_engine.errors import IgplError
from igpl_engine.evaluation import splits, verdict
from igpl_engine.evaluation.cases import ListCases, rating_cases
from igpl_engine.evaluation.hiding import Hiding
from igpl_engine.evaluation.measuring import FEWEST_CASES, MOST_CASES, Measurer, Samples
from igpl_engine.evaluation.splits import Split
from igpl_engine.evaluation.tasks import TASKS
from igpl_engine.evaluation.verdict import ENOUGH_CASES, NDCG, NO_VERDICT, RMSE, Comparison, compare
from igpl_engine.methods.method import LISTS, NEW, Method
from igpl_engine.methods.networks import Checkpoint, NetworkMethod
from igpl_engine.methods.registry import baselines_for, make_method
from igpl_engine.networks.model import Model
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.tables.loading import read_unsettled
from igpl_engine.reading.tables.options import TableOptions

SPLITS = ("random", "time", "last", "test")
_ENOUGH_RATINGS, _USERS_OF_SLOW_MODELS = 200, 50
_CASES_TIMES_EVENTS = 1e9  # a list costs more on large data
_LARGE, _RATINGS_OF_LARGE = 1_000_000, 5000  # and so does a predicted rating
_COLUMNS = ["method", "metric", "value", "low", "high", "task"]


@dataclass(frozen=True, eq=False)
class Answer:
    """How the model did at one task."""

    task: str
    table: pd.DataFrame  # method, metric (ndcg or rmse), value, the 95% interval as low and high, and task
    split: str  # what was hidden
    ratings: int  # whose predictions were judged
    users: int  # or baskets, whose lists were judged
    left_out: int  # hidden events that the model may have learned from
    settings: dict[str, dict[str, Any]]  # what the validation part chose for each rival
    comparisons: list[Comparison]
    outcome: str  # better, level, worse or none
    too_sparse: bool
    verdict: str

    @property
    def basis(self) -> str:
        counts = f"{self.ratings:,} ratings and " * bool(self.ratings)
        counts += f"the lists of {self.users:,} {TASKS[self.task].noun}"
        left_out = f" Left out {self.left_out:,} events that the model may have learned from."
        return f"Measured on {self.split}: {counts}.{left_out * bool(self.left_out)}"


@dataclass(frozen=True, eq=False)
class Evaluation(Answer):
    """`table`, `outcome` and `verdict` are of all the tasks, and the other fields of the first."""

    tasks: dict[str, Answer]
    advice: str  # the verdict's last sentence
    notes: tuple[str, ...]  # tasks that were not asked, and what became of the rows of a test table


@public
def evaluate(
    dataset: Dataset,
    model: Model | Method | None = None,
    *,
    tasks: str | Sequence[str] = (),
    split: str | None = None,
    test: Dataset | TableLike | None = None,
    methods: Sequence[str | Method] = (),
    users: int | None = None,
    seed: int = 0,
    device: str = "auto",
    on_progress: OnProgress | None = None,
) -> Evaluation:
    """NDCG@10 for each task and, where there are ratings, RMSE, for a model or any method, and its rivals.

    `tasks` are keys of `TASKS`: by default, all that the table supports. `split` is one of `SPLITS`: by
    default the test split or `test` table if there is one, and else the one that suits each task.
    `methods` join the rivals. Lists are judged for at most `users` people, or for as many as it takes.
    """
    if (users or 0) < 0 or seed < 0:
        raise IgplError("The number of users and the seed must be 0 or more.")
    if not isinstance(dataset, Dataset) or not isinstance(model, Model | Method | None):
        raise IgplError("evaluate takes the results of load_dataset and load_model, in that order.")
    added = [make_method(one) if isinstance(one, str) else one for one in methods]
    subject = model if isinstance(model, Method) else _as_method(model, device)
    table, (dataset, notes) = dataset, _with_test(dataset, split, test)
    asked = _asked(dataset, [tasks] if isinstance(tasks, str) else tasks, subject)
    for method in (subject, *added):
        method.check(dataset)
    memory = [one.learned(table) for one in (subject, *added) if isinstance(one, NetworkMethod)]
    hiding = Hiding(dataset, table, memory, seed, of_everyone=(users or 0) > MOST_USERS)
    if users is None and isinstance(subject, Checkpoint) and not subject.start.card.ranks:
        users = _USERS_OF_SLOW_MODELS
    affordable = int(np.clip(_CASES_TIMES_EVENTS / max(len(dataset.arrays), 1), FEWEST_CASES, MOST_CASES))
    chosen = split or ("test" if dataset.test_arrays else None)
    found = {
        name: hiding.cases(name, chosen, bool(tasks), affordable if users is None else users)
        for name in asked
    }
    cases, unasked = _worth_asking(
        {name: one for name, one in found.items() if one is not None}, bool(tasks), users
    )

    judge, answers = _Judge(subject, added, hiding, users), dict[str, Answer]()
    for name, people in cases.items():

        def report(share: float) -> None:
            if on_progress:
                on_progress(round(100 * (len(answers) + share) / len(cases)), 100)

        answers[name] = judge.answer(name, people, report)
    return _together(answers, (*notes, *unasked))


class _Judge:
    def __init__(self, subject: Method, added: list[Method], hiding: Hiding, users: int | None) -> None:
        self.subject, self.added, self.hiding, self.users = subject, added, hiding, users
        self.measurer = Measurer()

    def answer(self, name: str, people: ListCases, on_step: OnStep) -> Answer:
        task, split, subject = TASKS[name], people.split, self.subject
        methods, is_learned = (
            [subject, *self.added, *self._rivals(name, split)],
            self.hiding.is_learned(split),
        )
        if is_learned:
            methods = [one for one in methods if not isinstance(one, NetworkMethod)]
        most = MOST_HIDDEN if len(split.known.arrays) <= _LARGE else _RATINGS_OF_LARGE
        pairs = rating_cases(split, most) if name == NEW else None
        samples, settings = self.measurer.measure(task, methods, people, pairs, self.users is None, on_step)
        counts = {
            metric: max((len(one.values) for one in samples[metric].values()), default=0)
            for metric in samples
        }
        enough = {NDCG: counts[NDCG] >= ENOUGH_CASES, RMSE: _informed(split) >= _ENOUGH_RATINGS}
        comparisons = [
            compare(metric, others.pop(subject.label), others)
            for metric in samples
            if len(others := dict(samples[metric])) > 1 and subject.label in others and enough[metric]
        ]
        wants_lists = LISTS in subject.outputs and (self.users is None or self.users >= ENOUGH_CASES)
        too_sparse = not is_learned and (not comparisons or (wants_lists and not enough[NDCG]))
        if not self.hiding.is_complete:
            words = verdict.UNKNOWN_PAST
        elif is_learned:
            words = verdict.LEARNED
        elif too_sparse:
            words = verdict.too_few(counts[RMSE], counts[NDCG], task.noun)
        else:
            words = ""
        comparisons = [] if words else comparisons
        return Answer(
            name,
            _table(name, samples, subject.label),
            split.name,
            counts[RMSE],
            counts[NDCG],
            len(split.ignored or ()),
            settings,
            comparisons,
            verdict.outcome_of(one.outcome for one in comparisons),
            too_sparse,
            words or " ".join(map(str, comparisons)),
        )

    def _rivals(self, task: str, split: Split) -> list[Method]:
        taken = {method.name for method in (self.subject, *self.added)}
        rivals = baselines_for(split.known, task)
        return [one for one in rivals if one.name not in taken and not one.is_redundant(split.known)]


def _asked(dataset: Dataset, tasks: Sequence[str], subject: Method) -> list[str]:
    for name in tasks:
        if name not in TASKS:
            raise IgplError(f"There is no task {name!r}. Choose from {', '.join(TASKS)}.", "tasks")
        if obstacle := TASKS[name].obstacle(dataset):
            raise IgplError(f"{dataset.name} {obstacle}, so it cannot be asked the task {name}.", "tasks")
        if name != NEW:
            subject.check(dataset, LISTS)
    if tasks or LISTS not in subject.outputs:
        return list(dict.fromkeys(tasks or [NEW]))
    return [name for name, task in TASKS.items() if not task.obstacle(dataset)]


def _worth_asking(
    cases: dict[str, ListCases], is_chosen: bool, users: int | None
) -> tuple[dict[str, ListCases], list[str]]:
    """Of the default tasks, those with enough cases for a verdict, and a note on each of the others."""
    fewest = max(min(ENOUGH_CASES, ENOUGH_CASES if users is None else users), 1)
    kept = {
        name: people
        for name, people in cases.items()
        if is_chosen or len(people) >= fewest or (name == NEW and people.split.known.has_ratings)
    } or {NEW: cases[NEW]}
    notes = [
        f"{TASKS[name].title}: not asked, as only {len(people)} {TASKS[name].noun} could be judged."
        for name, people in cases.items()
        if name not in kept and users != 0
    ]
    return kept, notes


def _together(answers: dict[str, Answer], notes: tuple[str, ...]) -> Evaluation:
    first, outcome = next(iter(answers.values())), verdict.outcome_of(one.outcome for one in answers.values())
    titled = [f"{TASKS[name].title}: {one.verdict}" for name, one in answers.items()]
    advice = "" if outcome == NO_VERDICT else verdict.ADVICE[outcome]
    if advice and any(one.outcome == NO_VERDICT for one in answers.values()):
        advice += " That rests only on the tasks that have a verdict."
    words = "\n".join([*titled, advice]) if len(answers) > 1 else f"{first.verdict} {advice}"
    table = pd.concat([one.table for one in answers.values()], ignore_index=True)
    whole = replace(first, table=table, outcome=outcome, verdict=words.strip())
    return Evaluation(**vars(whole), tasks=answers, advice=advice, notes=notes)


def _table(task: str, samples: Samples, subject: str) -> pd.DataFrame:
    """For each metric, the subject and then its rivals from the best on."""
    rows = [
        (label, metric, *one.interval(), task)
        for metric, by_label in samples.items()
        for label, one in sorted(
            by_label.items(),
            key=lambda pair: (pair[0] != subject, pair[1].value * (1 if pair[1].root else -1)),
        )
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _as_method(model: Model | None, device: str) -> Checkpoint:
    method = Checkpoint(model, device=device)
    method.label = method.start.label
    return method


def _with_test(
    dataset: Dataset, split: str | None, test: Dataset | TableLike | None
) -> tuple[Dataset, tuple[str, ...]]:
    if split not in (None, *SPLITS):
        raise IgplError(f"There is no split {split!r}. Choose from {', '.join(SPLITS)}.", "split")
    if test is None:
        return dataset, ()
    if split not in (None, "test"):
        raise IgplError(f"A table of test events is its own split, so it does not go with {split}.", "split")
    table = test if isinstance(test, Dataset) else read_unsettled(test, TableOptions(), dataset)
    both = splits.with_test_table(dataset, table)
    notes = [f"{table.name}: {' '.join(table.report.lines())}"] if table.report else []
    if twice := len(dataset.arrays) - len(both.arrays):
        notes.append(
            f"{twice:,} test pairs are in {dataset.name} too, and were taken out of it for this test."
        )
    return both, tuple(notes)


def _informed(split: Split) -> int:
    """The hidden ratings whose user and item both have events."""
    rated, known = split.hidden.rated(), split.known.arrays
    return int(np.count_nonzero(np.isin(rated.users, known.users) & np.isin(rated.items, known.items)))

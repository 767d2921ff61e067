"""Should this model be trusted on this data? Figures on events that it never learned, beside baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from igpl_engine.arguments import public
from igpl_engine.core.dataset import Dataset
from igpl_engine.core.held_out import MOST_HIDDEN
from igpl_engine.core.watching import OnProgress, OnStep, unwatched
from igpl_engine.errors import IgplError
from igpl_engine.evaluation import splits
from igpl_engine.evaluation.cases import list_cases, rating_cases, rating_errors
from igpl_engine.evaluation.intervals import Sample
from igpl_engine.evaluation.splits import Split
from igpl_engine.evaluation.tuning import best_settings, validation_cases, with_settings
from igpl_engine.evaluation.verdict import NDCG, NO_VERDICT, RMSE, Comparison, compare, conclude
from igpl_engine.methods.method import LISTS, RATINGS, Method
from igpl_engine.methods.networks import Checkpoint, NetworkMethod
from igpl_engine.methods.registry import baselines_for, make_method
from igpl_engine.networks.learned import Memory
from igpl_engine.networks.model import Model
from igpl_engine.reading.sources import TableLike
from igpl_engine.reading.tables.loading import read_unsettled
from igpl_engine.reading.tables.options import TableOptions

SPLITS = ("random", "time", "last", "test")
_ENOUGH_RATINGS, _ENOUGH_USERS = 200, 30  # with fewer, the intervals themselves cannot be trusted
_FEWEST_USERS, _MOST_USERS, _USERS_OF_SLOW_MODELS, _VALIDATION_USERS = 200, 3000, 50, 500
_USERS_TIMES_EVENTS = 1e9  # a list costs more on large data
_LARGE, _RATINGS_OF_LARGE = 1_000_000, 5000  # and so does a predicted rating
_WANTED_ERROR = 0.07  # the standard error of the best baseline's NDCG, as a share of it


@dataclass(frozen=True, eq=False)
class Evaluation:
    table: pd.DataFrame  # method, metric (ndcg or rmse), value, and the 95% interval as low and high
    split: str  # what was hidden
    ratings: int  # whose predictions were judged
    users: int  # whose lists were judged
    left_out: int  # hidden events that the model may have learned from
    settings: dict[str, dict[str, Any]]  # what the validation part chose for each baseline
    comparisons: list[Comparison]
    outcome: str  # better, level, worse or none
    too_sparse: bool
    verdict: str
    notes: tuple[str, ...]  # what became of the rows of a test table

    @property
    def basis(self) -> str:
        counts = f"{self.ratings:,} ratings and " * bool(self.ratings) + f"the lists of {self.users:,} users"
        left_out = f" Left out {self.left_out:,} events that the model may have learned from."
        return f"Measured on {self.split}: {counts}.{left_out * bool(self.left_out)}"


@public
def evaluate(
    dataset: Dataset,
    model: Model | Method | None = None,
    *,
    split: str | None = None,
    test: Dataset | TableLike | None = None,
    methods: Sequence[str | Method] = (),
    users: int | None = None,
    seed: int = 0,
    device: str = "auto",
    on_progress: OnProgress | None = None,
) -> Evaluation:
    """NDCG@10 and, where there are ratings, RMSE, for a model or any other method, and for the baselines.

    `split` is one of `SPLITS`: by default "test" if there is a test split or a `test` table, else "random".
    `methods` join the baselines. Lists are judged for at most `users` people, or for as many as it takes.
    """
    if (users or 0) < 0 or seed < 0:
        raise IgplError("The number of users and the seed must be 0 or more.")
    if not isinstance(dataset, Dataset) or not isinstance(model, Model | Method | None):
        raise IgplError("evaluate takes the results of load_dataset and load_model, in that order.")
    added = [make_method(one) if isinstance(one, str) else one for one in methods]
    subject = model if isinstance(model, Method) else _as_method(model, device)
    dataset, notes = _with_test(dataset, split, test)
    memory = _memory_of([subject, *added], dataset)
    whole, parts = _split(dataset, split or ("test" if dataset.test_arrays else "random"), seed, memory)
    for method in (subject, *added):
        method.check(parts.known)
    taken = {method.name for method in added} | ({subject.name} if model is subject else set())
    rivals = [*added, *(one for one in baselines_for(parts.known) if one.name not in taken)]
    rivals = [one for one in rivals if one in added or not one.is_redundant(parts.known)]

    def report(done: float) -> None:
        if on_progress:
            on_progress(round(100 * done), 100)

    samples, settings = _measure(subject, rivals, parts, users, seed, report)
    judged = _judged(samples, subject.label)
    enough = {NDCG: judged[NDCG] >= _ENOUGH_USERS, RMSE: _informed(parts) >= _ENOUGH_RATINGS}
    comparisons = [
        compare(metric, others.pop(subject.label), others)
        for metric in samples
        if len(others := dict(samples[metric])) > 1 and subject.label in others and enough[metric]
    ]
    wants_lists = LISTS in subject.outputs and (users is None or users >= _ENOUGH_USERS)
    too_sparse = not comparisons or (wants_lists and not enough[NDCG])
    if not all(one.complete for one in memory):
        outcome, verdict, comparisons = NO_VERDICT, _UNKNOWN_PAST, []
    elif too_sparse:
        learned = sum(one.share_known(dataset) for one in memory) > 0.5
        outcome, verdict, comparisons = NO_VERDICT, _too_few(judged, learned), []
        baselines = [one for one in rivals if not isinstance(one, NetworkMethod)]
        if learned and parts.ignored and baselines:
            parts, verdict = whole, f"{verdict} The figures are those of the baselines alone."
            samples, settings = _measure(baselines[0], baselines[1:], whole, users, seed, unwatched)
            judged = _judged(samples)
    else:
        outcome, verdict = conclude(comparisons)
    rows = [(label, metric, *one.interval()) for metric in samples for label, one in samples[metric].items()]
    table = pd.DataFrame(rows, columns=["method", "metric", "value", "low", "high"])
    counts = judged[RMSE], judged[NDCG], len(parts.ignored or ())
    return Evaluation(table, parts.name, *counts, settings, comparisons, outcome, too_sparse, verdict, notes)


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


def _memory_of(methods: Sequence[Method], dataset: Dataset) -> list[Memory]:
    return [method.learned(dataset) for method in methods if isinstance(method, NetworkMethod)]


def _split(dataset: Dataset, kind: str, seed: int, memory: list[Memory]) -> tuple[Split, Split]:
    """The split, and the same without the hidden events that a model may have learned from."""
    learned = np.any([np.zeros(len(dataset.arrays), bool), *(one.may_know(dataset) for one in memory)], 0)
    if kind == "random":
        whole = parts = splits.at_random(dataset, seed, ~learned if learned.any() else None)
    else:
        whole = {"time": splits.by_time, "last": splits.last_events, "test": splits.given_test}[kind](dataset)
        is_known = any(one.overlap(dataset, whole.hidden) for one in memory)
        parts = whole.ignoring(
            np.full(len(whole.hidden), is_known) if whole.rows is None else learned[whole.rows]
        )
    if not parts.known.arrays:
        raise IgplError(
            f"That leaves no events of {dataset.name} to learn from. Split it another way.", "split"
        )
    return whole, parts


def _measure(
    subject: Method,
    rivals: list[Method],
    split: Split,
    users: int | None,
    seed: int,
    report: OnStep,
) -> tuple[dict[str, dict[str, Sample]], dict[str, dict[str, Any]]]:
    """Each metric's sample for each method, the subject's first, and the settings that tuning chose."""
    events = len(split.known.arrays)
    affordable = int(np.clip(_USERS_TIMES_EVENTS / events, _FEWEST_USERS, _MOST_USERS))
    if users is None and isinstance(subject, Checkpoint) and not subject.start.card.ranks:
        users = _USERS_OF_SLOW_MODELS
    people, pairs = (
        list_cases(split, affordable if users is None else users, seed),
        rating_cases(split, MOST_HIDDEN if events <= _LARGE else _RATINGS_OF_LARGE),
    )
    validation = validation_cases(split, _VALIDATION_USERS) if people or pairs else None
    samples: dict[str, dict[str, Sample]] = {NDCG: {}, RMSE: {}}
    settings = {}
    for done, method in enumerate([*rivals, subject]):
        report(done / len(rivals or [0]) / 2)
        if method is subject and users is None:
            people = people.first(_users_needed(list(samples[NDCG].values())))
        lists, rates = people and LISTS in method.outputs, pairs and RATINGS in method.outputs
        if not (lists or rates):
            continue
        (settings[method.label],) = best_settings(method, [validation])
        fitted = with_settings(method, settings[method.label]).fitted(split.known)
        if rates:
            samples[RMSE][method.label] = rating_errors(fitted, pairs)
        if lists:
            on_step = (lambda share: report((1 + share) / 2)) if method is subject else unwatched
            samples[NDCG][method.label] = people.judge(fitted, on_step).ndcg
    samples[NDCG] = {label: sample.first(len(people)) for label, sample in samples[NDCG].items()}
    ordered = {
        metric: dict(sorted(by_label.items(), key=lambda entry: entry[0] != subject.label))
        for metric, by_label in samples.items()
    }
    return ordered, {label: chosen for label, chosen in settings.items() if chosen}


def _judged(samples: dict[str, dict[str, Sample]], label: str | None = None) -> dict[str, int]:
    """For each metric, the cases that one method, or else any, was judged on."""
    return {
        metric: max((len(one.values) for own, one in by_label.items() if label in (own, None)), default=0)
        for metric, by_label in samples.items()
    }


def _users_needed(baselines: list[Sample]) -> int:
    """Where hits are rare, it takes many more users to tell two methods apart."""
    best = max(baselines, key=lambda sample: sample.value, default=None)
    if not best or not best.value:
        return _MOST_USERS
    return max(int((best.values.std() / best.value / _WANTED_ERROR) ** 2), _FEWEST_USERS)


def _informed(split: Split) -> int:
    """The hidden ratings whose user and item both have events."""
    rated, known = split.hidden.rated(), split.known.arrays
    return int(np.count_nonzero(np.isin(rated.users, known.users) & np.isin(rated.items, known.items)))


_UNKNOWN_PAST = (
    "There is no verdict. This model, or one that it started from, was saved by 0.1.0 with no account of its "
    "training pairs, so it may have learned from the hidden ones. Train it again from a shipped model."
)


def _too_few(judged: dict[str, int], learned: bool) -> str:
    counts = (
        f"{judged[RMSE]:,} ratings and " * bool(judged[RMSE])
        + f"the lists of {judged[NDCG]:,} users could be judged"
    )
    needed = f"It takes about {_ENOUGH_USERS} users."
    if learned:
        return f"There is no verdict: the model learned from this data, so only {counts}. {needed}"
    return f"There is no verdict: the data is too sparse to tell, as only {counts}. {needed}"

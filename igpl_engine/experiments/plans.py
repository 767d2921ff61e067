"""Which runs make up each experiment. Nothing here imports torch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from igpl_engine.data.library import usable_name
from igpl_engine.errors import IgplError
from igpl_engine.experiments import hooks
from igpl_engine.experiments.runs import SHIPPED, TEN_RATINGS, TUNED, WHOLE_HISTORY, Run
from igpl_engine.methods.method import LISTS, NEW, RATINGS
from igpl_engine.methods.networks import Checkpoint
from igpl_engine.methods.registry import make_method, method_names
from igpl_engine.networks.design import ARCHITECTURES

BENCHMARKS = ("flixster", "douban", "yahoo_music", "ml-100k")
CLICKS = ("gowalla", "ml-1m-clicks", "amazon-beauty", "amazon-sports")
SESSIONS = ("diginetica-sessions", "retailrocket-sessions")
GROCERY, RETAIL = "complete-journey", "online-retail"
HAVE_TESTS = (*BENCHMARKS, *CLICKS, *SESSIONS)
SMALL = "ml-latest-small"
ROUNDED_FLIXSTER = "flixster-rounded"
PERCENTAGES = ("20", "40", "60", "80", "100")
FOLDS = 5
REVEALED = {"5": "5 ratings", "10": "10 ratings", "80%": "80% of ratings"}
UNCHANGED, GENRES = "unchanged", "genres"
SEEN_BY_SHIPPED = (SMALL, "bundled")  # two editions with many of the same people
_BENCHMARK_SEEDS = (0, 1, 2)
_PLUS, _ON_RATINGS = "igpl-plus", ("igpl-plus", "igmc", "igpl", "gc-mc", "damped-biases")
HALVES = ("signals-alone", "subgraph-alone")
_THREE_WAYS = (SHIPPED, TUNED, "scratch")
_ON_LISTS = (SHIPPED, TUNED, "ease", "als", "most-liked")
# The papers give GC-MC side information on their other data sets, so it is compared on ML-100K alone.
# EASE's inverse is too large for the other click sets.
_ONLY_ON = {
    "gc-mc": ("ml-100k",),
    "ease": (SMALL, "ml-100k", "ml-1m-clicks"),
    **dict.fromkeys(HALVES, ("ml-100k",)),
}
_ROUNDED_TRANSFERS = {("igpl", "douban")}  # as in the IGPL paper


class Experiment(NamedTuple):
    title: str
    datasets: tuple[str, ...]
    methods: tuple[str, ...]  # unless others are chosen: any with the experiment's output may run
    output: str = RATINGS
    repeated: tuple[str, ...] = ()  # the methods that run with three seeds
    task: str = NEW  # of the evaluator
    metrics: tuple[str, ...] = ("ndcg", "recall", "coverage")  # of its lists

    @property
    def possible_methods(self) -> list[str]:
        """Those that are worth offering."""
        others = (
            one.name
            for one in map(make_method, method_names())
            if self.output in one.outputs and one.tasks & {self.task, NEW} and one.name != "scratch"
        )
        return list(dict.fromkeys([*self.methods, *others]))


EXPERIMENTS = {
    "benchmark": Experiment("Benchmark", (*BENCHMARKS, SMALL), _ON_RATINGS, repeated=(_PLUS,)),
    "sparsity": Experiment("Sparsity", ("ml-100k",), _ON_RATINGS),
    "transfer": Experiment("Transfer", BENCHMARKS, (SHIPPED, TUNED, *_ON_RATINGS[:3])),
    "new-users": Experiment(
        "New users", (SMALL, "ml-100k"), (*_ON_RATINGS[:3], SHIPPED, *HALVES, "ease", "most-liked"), LISTS
    ),
    "clicks": Experiment("Clicks", CLICKS, _ON_LISTS, LISTS),
    "by-time": Experiment(
        "By time", (RETAIL, "movietweetings-100k"), (*_ON_LISTS, "recently-popular"), LISTS
    ),
    "next-basket": Experiment(
        "Next basket",
        (GROCERY, RETAIL),
        (*_THREE_WAYS, "most-bought", "most-bought-lately"),
        LISTS,
        task="again",
    ),
    "baskets": Experiment(
        "Bought together", (GROCERY, RETAIL), (*_THREE_WAYS, "same-basket"), LISTS, task="basket"
    ),
    "sessions": Experiment(
        "Sessions",
        SESSIONS,
        (*_THREE_WAYS, "transitions", "own-items"),
        LISTS,
        task="next",
        metrics=("hr", "mrr", "coverage"),
    ),
    "new-items": Experiment(
        "New items", ("ml-2023",), (*_THREE_WAYS, "popularity", "shared-attributes"), LISTS, task="cold"
    ),
    "ablations": Experiment("Ablations", ("flixster", SMALL), (_PLUS, "igmc")),
}


class Ablation(NamedTuple):
    label: str
    settings: dict[str, Any]


_UNCHANGED, _GENRES = Ablation("Unchanged", {}), Ablation("With genres", {"genres": True})
ABLATIONS = {
    "igmc": {
        UNCHANGED: _UNCHANGED,
        "gcn": Ablation("Plain GCN, not R-GCN", {"layer": "gcn"}),
        "sort-pooling": Ablation("SortPooling readout", {"readout": "sort"}),
        "sum-pooling": Ablation("Sum pooling readout", {"readout": "sum"}),
        "mean": Ablation("Mean of neighbours, not sum", {"aggregation": "mean"}),
        "two-hops": Ablation("2 hops, cap 100", {"hops": 2, "cap": 100}),
        "no-edge-dropout": Ablation("No edge dropout", {"edge_dropout": 0}),
        "no-penalty": Ablation("No rating penalty", {"rating_penalty": 0}),
        GENRES: _GENRES,
    },
    "igpl-plus": {
        UNCHANGED: _UNCHANGED,
        "no-rounds": Ablation("No message rounds", {"rounds": 0}),
        "no-likeness": Ablation("No likeness", {"likeness": False}),
        "no-degrees": Ablation("No degrees or biases", {"degrees": False}),
        "no-votes": Ablation("No learned votes", {"votes": False}),
        "no-ranking": Ablation("No ranking loss", {"ranking_rows": 0}),
        GENRES: _GENRES,
    },
}


@dataclass(frozen=True)
class Choice:
    """The part of an experiment to run. An empty field means the experiment's own."""

    datasets: Sequence[str] = ()
    methods: Sequence[str] = ()
    variants: Sequence[str] = ()
    seeds: Sequence[int] = ()
    folds: Sequence[int] = ()
    quick: bool = False
    shortlist: bool = False  # new users: rank the app's shortlist instead of every item
    model: str = ""  # a checkpoint's name or path, in place of the shipped one


def check_choice(name: str, choice: Choice) -> None:
    """Refuse a mistyped name before any data is read."""
    _check("experiment", [name], EXPERIMENTS)
    able = (method for method in method_names() if EXPERIMENTS[name].output in make_method(method).outputs)
    _check(f"{name} method", choice.methods, able)
    if choice.folds and name != "new-users":
        raise IgplError("Only new-users has folds. Leave the fold out.")
    if choice.model and not any(map(_has_checkpoint, choice.methods or EXPERIMENTS[name].methods)):
        raise IgplError(
            f"A checkpoint stands in for the methods {SHIPPED} and {TUNED}. Choose one.", "method"
        )
    _check("fold", choice.folds, range(FOLDS))
    if not all(0 <= seed < 2**31 for seed in choice.seeds):
        raise IgplError(f"A seed must be from 0 to {2**31 - 1}.")


def plan(name: str, choice: Choice | None = None, sources: Sequence[str] = BENCHMARKS) -> list[Run]:
    """An experiment's runs. `sources` are the data sets that a transfer may be trained on."""
    choice = choice or Choice()
    check_choice(name, choice)
    experiment = EXPERIMENTS[name]
    datasets = choice.datasets or experiment.datasets
    sources = list(dict.fromkeys([*sources, *datasets]))
    cases = [
        (dataset, method, variant)
        for dataset, method in product(datasets, choice.methods or experiment.methods)
        for variant in _variants(name, dataset, method, sources, choice)
    ]
    _check(f"{name} variant", choice.variants, dict.fromkeys(variant for *_, variant in cases if variant))
    folds: Sequence[int | None] = [None]
    if name == "new-users":
        folds = choice.folds or range(1 if choice.quick else FOLDS)
    runs = (
        Run(
            experiment=name,
            dataset=dataset,
            method=method,
            variant=variant,
            seed=seed,
            fold=fold,
            quick=choice.quick,
            model=usable_name(Path(choice.model).stem) if choice.model and _has_checkpoint(method) else "",
        )
        for dataset, method, variant in cases
        if not choice.variants or variant in choice.variants
        for seed, fold in product(_seeds(name, method, choice), folds)
    )
    return list(dict.fromkeys(runs))


def _variants(name: str, dataset: str, method: str, sources: list[str], choice: Choice) -> Iterator[str]:
    if is_seen(dataset, method, choice):
        return
    if name == "sparsity":
        yield from PERCENTAGES
    elif name == "transfer" and method in ARCHITECTURES:
        yield from (one for one in sources if one == dataset or not {one, dataset} <= {*SEEN_BY_SHIPPED})
        if (method, dataset) in _ROUNDED_TRANSFERS and "flixster" in sources:
            yield ROUNDED_FLIXSTER
    elif name == "new-items":
        yield from (WHOLE_HISTORY, TEN_RATINGS)
    elif name == "ablations":
        variants = ABLATIONS.get(method, [UNCHANGED])
        if dataset == SMALL and not choice.variants:
            yield from (one for one in variants if one in (UNCHANGED, GENRES))
        else:
            yield from (one for one in variants if one != GENRES or dataset != "flixster")
    elif choice.datasets or dataset in _ONLY_ON.get(method, [dataset]):
        yield ""


def is_seen(dataset: str, method: str, choice: Choice) -> bool:
    """Whether the method starts from the shipped model, and that has learned from these very people."""
    return _has_checkpoint(method) and dataset in SEEN_BY_SHIPPED and not choice.model


def _has_checkpoint(method: str) -> bool:
    return isinstance(make_method(method), Checkpoint)


@cache
def is_seeded(method: str) -> bool:
    return method in method_names() and hooks.is_seeded(make_method(method))


def _seeds(name: str, method: str, choice: Choice) -> Sequence[int]:
    if not is_seeded(method):
        return [0]
    repeated = method in EXPERIMENTS[name].repeated and not choice.quick
    return choice.seeds or (_BENCHMARK_SEEDS if repeated else [0])


def _check(kind: str, given: Iterable[object], known: Iterable[object]) -> None:
    known = list(known)
    for value in given:
        if value not in known:
            advice = f"Choose from {', '.join(map(str, known))}" if known else "Leave it out"
            raise IgplError(f"There is no {kind} {value!r}. {advice}.")

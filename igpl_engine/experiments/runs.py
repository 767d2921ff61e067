"""What a run is, and the record that a finished one leaves. Nothing here imports torch."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from igpl_engine.core.dataset import Dataset
from igpl_engine.data.library import usable_name
from igpl_engine.datasets.named import NAMED
from igpl_engine.errors import IgplError
from igpl_engine.methods.registry import method_label
from igpl_engine.runtime import paths
from igpl_engine.settings import Settings

FORMAT_VERSION = 2
SHIPPED_RESULTS = Path(__file__).parent / "results"
SHIPPED, TUNED = "shipped", "tuned"
WHOLE_HISTORY, TEN_RATINGS = "whole-history", "ten-ratings"  # the variants of new-items


class Run(Settings):
    """One method, trained once and tested on one data set."""

    experiment: str
    dataset: str
    method: str
    variant: str = ""  # the percentage kept, the data set trained on, or the ablation
    seed: int = 0
    fold: int | None = None
    quick: bool = False
    model: str = ""  # the name of a checkpoint that stands in for the shipped one

    @property
    def label(self) -> str:
        label = method_label(self.method)
        label = f"{label.removesuffix(' as shipped')} [{self.model}]" if self.model else label
        return f"{label}, given ten ratings" if self.variant == TEN_RATINGS else label

    def __str__(self) -> str:
        parts = [self.label, self.dataset, self.variant * (self.variant != TEN_RATINGS), f"seed {self.seed}"]
        return ", ".join(filter(None, [*parts, "" if self.fold is None else f"fold {self.fold}"]))

    def path(self, folder: Path) -> Path:
        fold = "" if self.fold is None else f"fold{self.fold}"
        parts = [
            self.method,
            self.dataset,
            self.variant,
            self.model,
            f"seed{self.seed}",
            fold,
            "quick" * self.quick,
        ]
        return folder / self.experiment / f"{'.'.join(filter(None, parts))}.json"


class Record(Settings):
    format_version: int = FORMAT_VERSION
    product_version: str
    run: Run
    recipe: dict[str, Any]  # all that decides the result besides the data
    probe: tuple[float, ...] = ()  # how the method behaved on a tiny table; version 1 has none
    data_hash: str  # of the training and the test ratings
    metrics: dict[str, float]
    chosen: dict[str, Any]  # what validation data measured or picked
    seconds: float  # training, even where a kept checkpoint spared it, and testing

    def follows(self, recipe: dict[str, Any]) -> bool:
        """A setting that only one side has is left to the probe, so adding one need not make all stale."""
        return all(
            self.recipe.get(name, value) == value for name, value in json.loads(json.dumps(recipe)).items()
        )

    @property
    def headline(self) -> str:
        main = (name for name in self.metrics if name.startswith(("rmse", "ndcg", "hr", "mrr")))
        return ", ".join(f"{name} = {self.metrics[name]:.4f}" for name in main)


def own_name(dataset: Dataset) -> str:
    """What records call a data set. A user's file never passes for a benchmark of the same name."""
    is_named = dataset.name in NAMED and dataset.report is None
    return dataset.name if is_named else usable_name(dataset.name)


def own_results() -> Path:
    return paths.home() / "experiments"


def read_record(path: Path) -> Record | None:
    """None where the file is missing or damaged: that run has yet to be made."""
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] <= FORMAT_VERSION:
            return Record(**fields)
    except (IgplError, OSError, ValueError, KeyError, TypeError):
        return None
    raise IgplError(f"{path.name} was saved by a newer IGPL Explorer. Upgrade to read it.")


def read_records(folder: Path, experiment: str) -> list[Record]:
    return list(filter(None, map(read_record, sorted((folder / experiment).glob("*.json")))))


def remove_records(folder: Path, runs: Iterable[Run]) -> int:
    """Delete the records of these runs, and say how many there were."""
    paths = [path for run in runs if (path := run.path(folder)).is_file()]
    try:
        for path in paths:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise IgplError(f"Cannot delete {error.filename}: {error.strerror}.") from None
    return len(paths)

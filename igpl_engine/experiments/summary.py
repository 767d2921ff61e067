"""Records as a tidy table, with a row for each planned figure, made or not. Nothing here imports torch."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from igpl_engine.core.metrics import TOP
from igpl_engine.experiments.plans import (
    ABLATIONS,
    BENCHMARKS,
    EXPERIMENTS,
    FOLDS,
    GROCERY,
    PERCENTAGES,
    REVEALED,
    ROUNDED_FLIXSTER,
    is_seeded,
    plan,
)
from igpl_engine.experiments.runs import SHIPPED_RESULTS, Record, Run, read_records
from igpl_engine.methods.method import RATINGS

LIST_METRICS = {"ndcg": "NDCG", "recall": "Recall", "hr": "HR", "mrr": "MRR", "coverage": "Coverage"}
MEASURED, YOURS, YOURS_QUICK, PUBLISHED = "measured", "your run", "your quick run", "published"
NOT_RUN = "not yet run"

_KEYS = ["dataset", "method", "label", "variant", "quick"]
_COLUMNS = [
    *_KEYS,
    "metric",
    "revealed",
    "top",
    "mean",
    "lowest",
    "highest",
    "margin",
    "seeds",
    "folds",
    "shortlist",
]
_DATASET_LABELS = {
    "flixster": "Flixster",
    "douban": "Douban",
    "yahoo_music": "YahooMusic",
    "ml-100k": "ML-100K",
    "gowalla": "Gowalla",
    "ml-1m-clicks": "ML-1M",
    "amazon-beauty": "Beauty",
    "amazon-sports": "Sports",
    "diginetica-sessions": "Diginetica",
    "retailrocket-sessions": "RetailRocket",
    GROCERY: "Complete Journey",
    ROUNDED_FLIXSTER: "Flixster, rounded up",
}


def summarise(records: Sequence[Record], planned: Sequence[Run] = ()) -> pd.DataFrame:
    """The mean and the range over seeds and folds. A planned figure with no run has 0 seeds and no mean."""
    stood_in = {(one.run.dataset, one.run.method) for one in records if one.run.model}
    groups: dict[tuple, list[Record]] = {
        _case(run): [] for run in planned if (run.dataset, run.method) not in stood_in
    }
    for record in sorted(records, key=_place):
        groups.setdefault(_case(record.run), []).append(record)
    rows = []
    for (experiment, *keys), group in groups.items():
        counts = len({one.run.seed for one in group}), len({one.run.fold for one in group} - {None})
        shortlist = experiment == "new-users" and any(one.recipe.get("shortlist") for one in group)
        for metric, revealed in _figures_of(experiment):
            values = [one.metrics[f"{metric} {revealed}".strip()] for one in group] or [np.nan]
            spread = round(sum(values) / len(values), 6), min(values), max(values)
            first = group[0].metrics if group else {}
            top = 0 if metric == "rmse" else int(first.get("top", TOP if revealed else 0))
            margin = first.get(f"margin of {metric}", np.nan) if len(group) == 1 and top else np.nan
            rows.append([*keys, metric, revealed, top, *spread, margin, *counts, shortlist])
    return pd.DataFrame(rows, columns=_COLUMNS)


def _figures_of(experiment: str) -> list[tuple[str, str]]:
    if EXPERIMENTS[experiment].output == RATINGS:
        return [("rmse", "")]
    return list(product(EXPERIMENTS[experiment].metrics, REVEALED if experiment == "new-users" else [""]))


def figures(experiment: str, own: Path | None = None, shipped: Path = SHIPPED_RESULTS) -> pd.DataFrame:
    """The shipped figures and then those of the folder `own`, told apart by the column origin."""
    frame = summarise(read_records(shipped, experiment), plan(experiment)).assign(origin=MEASURED)
    if records := own and read_records(own, experiment):
        yours = summarise(records)
        frame = pd.concat([frame, yours.assign(origin=yours["quick"].map({False: YOURS, True: YOURS_QUICK}))])
    return frame.drop(columns="quick").reset_index(drop=True)


def dataset_label(name: str) -> str:
    return _DATASET_LABELS.get(name, name)


def ablation_label(row: pd.Series) -> str:
    known = ABLATIONS.get(row["method"], {}).get(row["variant"])
    return known.label if known else row["variant"]


def metric_label(metric: str, top: int) -> str:
    return LIST_METRICS[metric] + (f"@{top}" if top and metric != "coverage" else "")


def number(value: float, folds: int = 0) -> str:
    """Enough digits to tell methods apart, on any rating scale. A mean over folds is less exact."""
    return f"{value:.3f}" if folds else f"{value:.4f}" if value < 10 else f"{value:.2f}"


def basis(row: pd.Series) -> str:
    """What a mean is taken over, as in "3 seeds" or "2 of 5 folds"."""
    parts = []
    if row["folds"]:
        parts.append(f"{FOLDS} folds" if row["folds"] == FOLDS else f"{row['folds']} of {FOLDS} folds")
    if is_seeded(row["method"]):
        parts.append(f"{row['seeds']} seed{'s' if row['seeds'] > 1 else ''}")
    if row["shortlist"]:
        parts.append("shortlist")
    return ", ".join(parts)


def in_words(row: pd.Series) -> str:
    """As in "0.8661 (0.8655–0.8670, 3 seeds)", or "0.1597 ± 0.0021" for the lists of one run."""
    if not row["seeds"]:
        return NOT_RUN
    mean, lowest, highest = (number(row[column], row["folds"]) for column in ("mean", "lowest", "highest"))
    if not np.isnan(row["margin"]):
        return f"{mean} ± {number(row['margin'])}"
    notes = ", ".join(
        filter(None, [max(row["seeds"], row["folds"]) > 1 and f"{lowest}–{highest}", basis(row)])
    )
    return f"{mean} ({notes})" if notes else mean


def _place(record: Record) -> tuple[int, int]:
    """Methods and variants in their usual order, whichever finished first."""
    method, variant = record.run.method, record.run.variant
    variants = [*PERCENTAGES, *BENCHMARKS, *ABLATIONS.get(method, ()), variant]
    return [*EXPERIMENTS[record.run.experiment].methods, method].index(method), variants.index(variant)


def _case(run: Run) -> tuple:
    return (run.experiment, *(getattr(run, key) for key in _KEYS))

"""Figures as tables of text, for the app. Nothing here imports torch."""

from functools import partial

import pandas as pd

from igpl_engine.core.metrics import TOP
from igpl_engine.experiments.plans import EXPERIMENTS, REVEALED
from igpl_engine.experiments.published import published
from igpl_engine.experiments.summary import (
    MEASURED,
    ablation_label,
    dataset_label,
    in_words,
    metric_label,
)
from igpl_engine.methods.method import LISTS

_NONE = "–"  # a cell that is no part of the experiment


def measured_table(experiment: str, frame: pd.DataFrame) -> pd.DataFrame:
    """A frame from `figures`, with a row for each method."""
    origins = (" (" + frame["origin"] + ")").where(frame["origin"] != MEASURED, "")
    rows = {"Method": frame["label"] + origins}
    columns = datasets = frame["dataset"].map(dataset_label)
    if experiment == "sparsity":
        rows, columns = {"Data": datasets, **rows}, frame["variant"] + "%"
    elif experiment == "transfer":
        rows["Trained on"] = frame["variant"].map(dataset_label).replace("", _NONE)
    elif experiment == "ablations":
        rows["Change"] = frame.apply(ablation_label, axis=1)
    elif experiment == "new-users":
        rows = {"Metric": frame["metric"].map(partial(metric_label, top=TOP)), "Data": datasets, **rows}
        columns = frame["revealed"].map(REVEALED)
    elif EXPERIMENTS[experiment].output == LISTS:
        rows = {"Metric": frame["metric"].map(partial(metric_label, top=0)), **rows}
        columns = _at_top(datasets, frame.groupby("dataset")["top"].transform("max"))
    return _spread_out(rows, columns, frame.apply(in_words, axis=1))


def published_table(experiment: str) -> pd.DataFrame:
    frame = published(experiment)
    rows = {"Method": frame["method"], "Source": frame["source"]}
    if experiment == "transfer":
        rows["Trained on"] = frame["variant"].map(dataset_label)
    columns = frame["dataset"].map(dataset_label)
    if EXPERIMENTS[experiment].output == LISTS:
        rows = {"Metric": frame["metric"].map(partial(metric_label, top=0)), **rows}
        columns = _at_top(columns, frame["top"])
    table = _spread_out(rows, columns, frame["value"].map(as_published))
    return table[[*table.columns.drop("Source"), "Source"]]


def as_published(value: float) -> str:
    """With no digit that its source does not give."""
    return str(value).ljust(6 if value < 0.6 else 5 if value < 10 else 0, "0")


def _at_top(datasets: pd.Series, tops: pd.Series) -> pd.Series:
    return datasets + (" @" + tops.astype(str)).where(tops > 0, "")


def _spread_out(rows: dict[str, pd.Series], columns: pd.Series, cells: pd.Series) -> pd.DataFrame:
    """A pivot table in which everything keeps the order of its first appearance."""
    lines: dict[tuple[str, ...], dict[str, str]] = {}
    for *labels, column, cell in zip(*rows.values(), columns, cells, strict=True):
        lines.setdefault(tuple(labels), dict(zip(rows, labels, strict=True)))[column] = cell
    table = pd.DataFrame(lines.values(), columns=list(dict.fromkeys([*rows, *columns]))).fillna(_NONE)
    return table.sort_values(list(rows)[:2], key=lambda labels: labels.factorize()[0], ignore_index=True)

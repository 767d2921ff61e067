"""An experiment's stored results: the shipped ones, and the visitor's own beside them."""

from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from igpl_engine.data.export import to_csv
from igpl_engine.experiments.plans import EXPERIMENTS
from igpl_engine.experiments.published import published
from igpl_engine.experiments.runs import own_name
from igpl_engine.experiments.summary import LIST_METRICS, NOT_RUN, PUBLISHED, dataset_label, figures
from igpl_engine.experiments.tables import measured_table, published_table
from igpl_engine.methods.method import LISTS
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.runtime.jobs import Job
from igpl_engine.ui.experiments import charts
from igpl_engine.ui.experiments.words import METRICS, WORDS
from igpl_engine.ui.plots.theme import CONFIG
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import plain


def results_folder(session: Session) -> Path:
    return session.folder / "experiments"


def choose_experiment(session: Session) -> str:
    titles = {name: experiment.title for name, experiment in EXPERIMENTS.items()}
    chosen = session.choices.get("experiment")
    name = st.segmented_control(
        "Experiment",
        titles,
        format_func=titles.__getitem__,
        required=True,
        label_visibility="collapsed",
        **session.choices.widget("experiment", chosen if chosen in titles else "benchmark"),
    )
    return str(name)


def show_results(session: Session, name: str, finished: Job | None) -> None:
    """The charts open on the `finished` run, whatever was picked while it ran."""
    ran, turn = (finished.request["arguments"], finished.folder.name) if finished else ({}, "")
    frame, others = figures(name, results_folder(session)), published(name)
    st.markdown(WORDS[name].shows)
    if name == "transfer":
        wanted = next((one for one in ran.get("methods", ()) if one in ARCHITECTURES), "igpl-plus")
        method = _pick("Model", ARCHITECTURES, wanted, turn)
        st.caption(METRICS["rmse"])
        _draw(charts.transfer_chart(frame, method, others), "transfer")
    else:
        _show_by_dataset(name, frame, others, ran.get("label") or own_name(session.dataset), turn)

    with st.expander("Protocol"):
        st.markdown(WORDS[name].protocol)
    with st.expander("All figures"):
        st.caption(
            "Measured: the mean, then the range and the number of seeds or folds, or ± the 95% margin."
        )
        st.dataframe(measured_table(name, frame), hide_index=True, height="content")
        if not others.empty:
            st.caption("Published by others, and not measured here. \\* Uses side information.")
            st.dataframe(published_table(name), hide_index=True, height="content")
    rows = frame.assign(method=frame["label"], status=NOT_RUN).drop(columns="label")
    rows.loc[rows["seeds"] > 0, "status"] = "finished"
    quoted = others.rename(columns={"value": "mean"}).assign(origin=PUBLISHED)
    st.download_button(
        "Download CSV",
        to_csv(rows if others.empty else pd.concat([rows, quoted], ignore_index=True)),
        f"{name}.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )


def _show_by_dataset(name: str, frame: pd.DataFrame, others: pd.DataFrame, current: str, turn: str) -> None:
    """Own runs on a shipped data set join its chart. Those on other data get a chart beside it."""
    shipped = EXPERIMENTS[name].datasets
    own = [dataset for dataset in frame["dataset"].unique() if dataset not in shipped]
    with st.container(horizontal=True, gap="medium"):
        shown = [
            _pick(label, {one: plain(dataset_label(one)) for one in datasets}, current, turn)
            for label, datasets in (("Data set", shipped), ("Your runs on other data", own))
            if datasets
        ]
        metrics = {one: LIST_METRICS[one] for one in EXPERIMENTS[name].metrics}
        metric = _pick("Metric", metrics, "") if EXPERIMENTS[name].output == LISTS else "rmse"
    st.caption(METRICS[metric])
    for column, dataset in zip(st.columns(len(shown), gap="large"), shown, strict=True):
        rows = frame[frame["dataset"] == dataset]
        with column:
            if len(shown) > 1:
                st.markdown(f"##### {plain(dataset_label(dataset))}", anchors=False)
            if name == "ablations":
                _draw(charts.ablations_chart(rows), dataset)
            elif name in ("sparsity", "new-users"):
                _draw(
                    charts.sparsity_chart(rows)
                    if name == "sparsity"
                    else charts.new_users_chart(rows, metric),
                    dataset,
                )
                _name_missing(rows)
            else:
                quoted = others[(others["dataset"] == dataset) & (others["metric"] == metric)]
                _draw(charts.benchmark_chart(rows[rows["metric"] == metric], quoted), dataset)


def _pick(label: str, options: dict[str, str], wanted: str, turn: str = "") -> str:
    default = wanted if wanted in options else next(iter(options))
    key = f"pick-{label}-{list(options)}-{default}-{turn}"
    return str(
        st.pills(label, options, default=default, key=key, format_func=options.__getitem__, required=True)
    )


def _draw(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, config=CONFIG, key=f"chart-{key}")


def _name_missing(rows: pd.DataFrame) -> None:
    """A line or a bar that is absent cannot say so itself."""
    missing = []
    for label, lacking in rows[rows["seeds"] == 0].groupby("label", sort=False):
        levels = ", ".join(f"{level}%" for level in lacking["variant"] if level)
        is_begun = rows.loc[rows["label"] == label, "seeds"].any()
        missing.append(plain(str(label)) + (f" at {levels}" if levels and is_begun else ""))
    if missing:
        st.caption(f"{NOT_RUN.capitalize()}: {'; '.join(missing)}.")

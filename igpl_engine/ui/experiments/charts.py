"""The experiments' charts. Each takes rows of `experiments.summary.figures`."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from igpl_engine.core.metrics import TOP
from igpl_engine.experiments.plans import FOLDS, HALVES, PERCENTAGES, REVEALED, UNCHANGED
from igpl_engine.experiments.runs import SHIPPED, TUNED
from igpl_engine.experiments.summary import (
    MEASURED,
    NOT_RUN,
    PUBLISHED,
    YOURS,
    YOURS_QUICK,
    ablation_label,
    basis,
    dataset_label,
    in_words,
    metric_label,
    number,
)
from igpl_engine.experiments.tables import as_published
from igpl_engine.methods.registry import method_label
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.ui.plots.theme import BLUE, GREEN, GREY, GRID, ORANGE, PINK, SKY, chart_text, styled

_COLOURS = {
    "igpl-plus": BLUE,
    SHIPPED: SKY,
    TUNED: BLUE,
    **dict.fromkeys(HALVES, SKY),
    "scratch": GREEN,
    "als": ORANGE,
    "igmc": ORANGE,
    "igpl": GREEN,
    "gc-mc": PINK,
    "ease": PINK,
}
_PATTERNS = dict(zip(HALVES, "/.", strict=True))
_MODEL_OF = {name: name for name in ARCHITECTURES} | dict.fromkeys((SHIPPED, TUNED), "igpl-plus")
_SYMBOLS = {MEASURED: "circle", YOURS: "square", YOURS_QUICK: "square-open", PUBLISHED: "diamond-open"}
_DASHES = {MEASURED: "solid", YOURS: "dash", YOURS_QUICK: "dot"}
_OPACITIES = {MEASURED: 1.0, YOURS: 0.65, YOURS_QUICK: 0.4}
_RMSE = "Test RMSE (lower is better)"
_WIDEST = 1.2  # a published figure this many times the best would squash all the others
_WORST_SHADE = 10  # per cent above a column's best


class _Dot(NamedTuple):
    """A row of a dot plot. With no value it is a heading, or a figure that is not yet run."""

    label: str
    note: str = ""
    value: float = np.nan
    lowest: float = np.nan
    highest: float = np.nan
    colour: str = GREY
    symbol: str = "circle"
    hover: str = ""


def benchmark_chart(frame: pd.DataFrame, published: pd.DataFrame) -> go.Figure:
    """One data set and one metric: our figures above, and the published ones apart below, the best first."""
    metric, top = frame["metric"].iloc[0], max([*frame["top"], *published["top"]])
    is_error = metric == "rmse"
    dots = [_Dot("<b>Measured here</b>")]
    dots += [_dot(row["label"], row) for _, row in frame.sort_values("mean", ascending=is_error).iterrows()]
    if not published.empty:
        dots.append(_Dot("<b>Published</b>"))
        near = published["value"][published["value"] <= _WIDEST * published["value"].min()]
        edge = 1.01 * max([*near, *frame["highest"].dropna()]) if is_error else 1
        for row in published.sort_values("value", ascending=is_error).itertuples():
            figure, beyond = as_published(row.value), bool(row.value > edge)
            hover = f"{row.method}: {figure}<br>Published: {row.source}{'<br>Off the axis' * beyond}"
            symbol = "triangle-right-open" if beyond else _SYMBOLS[PUBLISHED]
            dots.append(_Dot(row.method, figure, min(row.value, edge), symbol=symbol, hover=hover))
    return _dot_plot(dots, _RMSE if is_error else f"{metric_label(metric, top)} (higher is better)")


def ablations_chart(frame: pd.DataFrame) -> go.Figure:
    """One data set: each model's variants, with a line through its unchanged figure."""
    dots, guides = list[_Dot](), []
    for method, rows in frame.groupby("method", sort=False):
        first = len(dots) + 1
        dots.append(_Dot(f"<b>{chart_text(method_label(str(method)), 40)}</b>"))
        rows = rows.sort_values("variant", key=lambda names: names.factorize()[0], kind="stable")
        dots += [_dot(ablation_label(row), row) for _, row in rows.iterrows()]
        unchanged = rows.loc[rows["variant"] == UNCHANGED, "mean"].dropna()
        line = {"color": _COLOURS.get(method, GREY), "dash": "dot", "width": 1}
        guides += [
            {"type": "line", "x0": value, "x1": value, "y0": first, "y1": len(dots) - 1, "line": line}
            for value in unchanged[:1]
        ]
    return _dot_plot(dots).update_layout(shapes=guides)


def sparsity_chart(frame: pd.DataFrame) -> go.Figure:
    figure, levels = go.Figure(), [int(percentage) for percentage in PERCENTAGES]
    for (method, label, origin), rows in _made(frame).groupby(["method", "label", "origin"], sort=False):
        rows = rows.assign(hover=rows.apply(in_words, axis=1)).set_index("variant").reindex(PERCENTAGES)
        figure.add_scatter(
            x=levels,
            mode="lines+markers",
            line={"color": _COLOURS.get(method, GREY), "dash": _DASHES[origin]},
            marker={"size": 8, "symbol": _SYMBOLS[origin]},
            **_series(_named(label, origin), rows),
        )
    figure.update_xaxes(title="Training ratings kept", tickvals=levels, ticksuffix="%", range=[15, 105])
    return styled(figure, 440).update_layout(showlegend=True, hovermode="x unified", yaxis_title=_RMSE)


def new_users_chart(frame: pd.DataFrame, metric: str) -> go.Figure:
    figure = go.Figure()
    for (method, label, origin), rows in _made(frame[frame["metric"] == metric]).groupby(
        ["method", "label", "origin"], sort=False
    ):
        first = rows.iloc[0]
        is_partial = origin != YOURS_QUICK and (first["folds"] < FOLDS or first["shortlist"])
        name = _named(label, origin) + (f" · {basis(first)}" if is_partial else "")
        figure.add_bar(
            x=rows["revealed"].map(REVEALED),
            marker={
                "color": _COLOURS.get(method, GREY),
                "opacity": _OPACITIES[origin],
                "pattern_shape": _PATTERNS.get(method, ""),
            },
            text=[number(value, FOLDS) for value in rows["mean"]],
            textposition="inside",
            insidetextanchor="start",
            textfont_color="#12131a" if origin == MEASURED else None,
            **_series(name, rows.assign(hover=rows.apply(in_words, axis=1))),
        )
    figure.update_xaxes(title="History revealed", type="category")
    figure.update_yaxes(title=f"{metric_label(metric, TOP)} (higher is better)")
    return styled(figure, 440).update_layout(showlegend=True, hovermode="x unified", barcornerradius=3)


def transfer_chart(frame: pd.DataFrame, method: str, published: pd.DataFrame) -> go.Figure:
    """Scales differ, so a cell's shade says how far it is above the best that any model has in its column."""
    best = frame.groupby("dataset")["mean"].transform("min")
    frame = frame.assign(excess=100 * (frame["mean"] / best - 1))
    frame = frame[frame["method"].map(_MODEL_OF).fillna(method) == method]  # a baseline is beside each model
    cells = {}
    is_checkpoint = frame["method"].isin((SHIPPED, TUNED))
    for _, row in pd.concat([frame[is_checkpoint], frame[~is_checkpoint]]).iterrows():
        label = row["label"].replace("IGPL+ as", "As").replace("IGPL+ tuned", "Tuned")
        source = _named(dataset_label(row["variant"]) or label, row["origin"])
        text = number(row["mean"]) if row["seeds"] else NOT_RUN.replace(" run", "<br>run")
        cells[source, row["dataset"]] = row["excess"], text, in_words(row)
    for row in published[published["method"] == method_label(method)].itertuples():
        source = _named(dataset_label(row.variant), PUBLISHED)
        cells[source, row.dataset] = np.nan, f"<i>{as_published(row.value)}</i>", row.source
    sources, targets = (list(dict.fromkeys(labels)) for labels in zip(*cells, strict=True))
    grid = [[cells.get((source, target), (np.nan, "", "")) for target in targets] for source in sources]
    figure = go.Figure(
        go.Heatmap(
            z=[[excess for excess, *_ in line] for line in grid],
            hovertext=[[hover for *_, hover in line] for line in grid],
            hovertemplate="RMSE %{hovertext}<br>%{z:.1f}% above the column's best<extra></extra>",
            hoverongaps=False,
            zmin=0,
            zmax=_WORST_SHADE,
            colorscale=["rgba(43, 131, 198, 0.6)", GRID, "rgba(213, 94, 0, 0.55)"],
            colorbar={
                "orientation": "h",
                "thickness": 8,
                "y": 0,
                "yanchor": "top",
                "tickvals": [0, _WORST_SHADE / 2, _WORST_SHADE],
                "ticktext": ["best", f"+{_WORST_SHADE / 2:g}%", f"+{_WORST_SHADE}%"],
            },
            xgap=3,
            ygap=3,
        )
    )
    notes = [
        {"x": x, "y": y, "text": text, "showarrow": False, "font": {"size": 13, "weight": 600}}
        for y, line in enumerate(grid)
        for x, (_, text, _) in enumerate(line)
        if text
    ]
    labels = [chart_text(dataset_label(target), 20) for target in targets]
    figure.update_xaxes(title="Tested on", side="top", **_ticks(labels), range=[-0.5, len(targets) - 0.5])
    labels = [source.replace(" (", "<br>(").replace(", ", ",<br>") for source in sources]
    figure.update_yaxes(title="Trained on", **_ticks(labels), range=[len(sources) - 0.5, -0.5])
    return styled(figure, 130 + 54 * len(sources)).update_layout(annotations=notes)


def _made(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame["seeds"] > 0]


def _named(label: str, origin: str) -> str:
    return chart_text(label, 60) + ("" if origin == MEASURED else f" ({origin})")


def _ticks(labels: list[str]) -> dict[str, object]:
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "showgrid": False}


def _whiskers(mean: pd.Series, lowest: pd.Series, highest: pd.Series) -> dict[str, object]:
    return {"array": highest - mean, "arrayminus": mean - lowest, "color": GREY, "thickness": 1.5, "width": 0}


def _series(name: str, rows: pd.DataFrame) -> dict[str, object]:
    return {
        "name": name,
        "y": rows["mean"],
        "error_y": _whiskers(rows["mean"], rows["lowest"], rows["highest"]),
        "hovertext": rows["hover"],
        "hovertemplate": "%{hovertext}",
    }


def _dot(label: str, row: pd.Series) -> _Dot:
    label = _named(label, row["origin"])
    note = (
        " · ".join(filter(None, [number(row["mean"]), basis(row)])) if row["seeds"] else f"<i>{NOT_RUN}</i>"
    )
    look = _COLOURS.get(row["method"], GREY), _SYMBOLS[row["origin"]]
    hover = f"{label}: {in_words(row)}"
    margin = np.nan_to_num(row["margin"])
    span = row["lowest"] - margin, row["highest"] + margin
    return _Dot(
        label.replace(" (", "<br>(").replace(", given", ",<br>given"), note, row["mean"], *span, *look, hover
    )


def _dot_plot(dots: list[_Dot], title: str = _RMSE) -> go.Figure:
    """Names down the left and figures down the right, so that no text lies over a dot at any width."""
    rows, span = pd.DataFrame(dots), [len(dots) - 0.5, -0.5]
    figure = go.Figure(
        go.Scatter(
            x=rows["value"],
            y=rows.index,
            yaxis="y2",
            mode="markers",
            marker={
                "color": rows["colour"],
                "symbol": rows["symbol"],
                "size": 11,
                "line_width": 1.5,
                "line_color": rows["colour"],
            },
            error_x=_whiskers(rows["value"], rows["lowest"], rows["highest"]),
            hovertext=rows["hover"],
            hoverinfo="text",
            cliponaxis=False,
        )
    ).add_scatter(x=[None], y=[None])  # an axis is drawn only if a trace uses it
    figure.update_layout(
        showlegend=False,
        xaxis={"title": title, "showgrid": True, "showticklabels": bool(rows["value"].notna().any())},
        yaxis={**_ticks(rows["label"].tolist()), "range": span, "showgrid": True},
        yaxis2={**_ticks(rows["note"].tolist()), "range": span, "overlaying": "y", "side": "right"},
    )
    return styled(figure, 90 + (34 if rows["label"].str.contains("<br>").any() else 26) * len(dots))

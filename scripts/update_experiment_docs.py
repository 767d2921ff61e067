"""Rewrite the manual's figures from the shipped records and model, and name the records that are stale.

    python scripts/update_experiment_docs.py

A table stands between `<!-- measured: NAME -->` and `<!-- end -->`. A chart is drawn from the table that
follows its link, so the charts of docs/speed.md follow the timings that are pasted there.
"""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

import pandas as pd

import igpl_engine as igpl
from igpl_engine.experiments.plans import EXPERIMENTS, GROCERY, REVEALED, SMALL
from igpl_engine.experiments.published import published
from igpl_engine.experiments.recipes import is_stale
from igpl_engine.experiments.runs import SHIPPED_RESULTS, read_records
from igpl_engine.experiments.summary import dataset_label, figures, metric_label
from igpl_engine.experiments.tables import as_published

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs" / "accuracy.md", ROOT / "docs" / "speed.md"]

_MARKED = re.compile(r"(<!-- measured: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_CHART = re.compile(r"!\[([^]]+)\]\((charts/[\w-]+\.svg)\)\n+(?:<!--.*\n)?((?:\|.*\n)+)")
_NUMBER = re.compile(r"(\d[\d,]*\.?\d*)( ms| s)?")
_NONE, _BEST = "–", "Best published"
_METRICS = ("rmse", "ndcg", "hr", "mrr")
# The README's rows: the question, and the experiment and data set that answer it.
_HEADLINES = (
    ("Predicting a rating", "transfer", "ml-100k"),
    ("Films, from ten ratings", "new-users", "ml-100k"),
    ("Places to visit", "clicks", "gowalla"),
    ("The next purchase", "clicks", "amazon-beauty"),
    ("The next basket", "next-basket", GROCERY),
    ("Bought together", "baskets", GROCERY),
    ("The next click", "sessions", "diginetica-sessions"),
    ("Films that nobody has rated", "new-items", "ml-2023"),
)
_OURS, _OTHERS = "#4f46e5", "#9ca3af"
_LINE, _PANEL, _BAR = 20, 210, 130  # pixels


def _measured(name: str, results: Path) -> pd.DataFrame:
    """The figures that have been made, of the metrics that the manual shows, with IGPL+'s first."""
    frame = figures(name, shipped=results).dropna(subset="mean")
    frame = frame[frame["metric"].isin(_METRICS)]
    return frame.sort_values("label", key=lambda labels: ~labels.str.startswith("IGPL+"), kind="stable")


def _published(name: str) -> pd.DataFrame:
    """Others' figures for an experiment's splits. Those of ratings stand beside the shipped model's."""
    frame = published({"transfer": "benchmark", "benchmark": ""}.get(name, name))
    return frame[frame["metric"].isin(_METRICS) & frame["dataset"].ne(SMALL)]  # its split is not ours


def _figure(value: float) -> str:
    return f"{value:.3f}" if value < 10 else f"{value:.2f}"


def _best_first(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    merit = frame[column].where(frame["metric"] != "rmse", -frame[column])
    return frame.loc[merit.sort_values(ascending=False, kind="stable").index]


def _metric(row: pd.Series) -> str:
    return metric_label(row["metric"], row["top"]) if row["top"] else "RMSE"


def _markdown(heading: str, rows: dict[str, dict[str, str]]) -> str:
    table = pd.DataFrame(list(rows.values()), index=pd.Index(rows, name=heading)).fillna(_NONE).reset_index()
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def experiment_table(name: str, results: Path) -> str:
    """A row for each method, and the two best figures that others have published."""
    frame, rows = _measured(name, results), dict[str, dict[str, str]]()
    if frame.empty:
        return _markdown("Method", {_NONE: {"Not yet run": _NONE}})
    metrics = {_metric(row) for _, row in pd.concat([frame, _published(name)]).iterrows()}

    def column(row: pd.Series, *more: str) -> str:
        return ", ".join([dataset_label(row["dataset"]), *more, *[_metric(row)] * (len(metrics) > 1)])

    for _, row in frame.iterrows():
        label, more = row["label"], [REVEALED[row["revealed"]]] if row["revealed"] else []
        if name == "new-items":
            label, more = label.partition(", given")[0], [row["variant"].replace("-", " ")]
        elif name == "transfer" and row["variant"]:
            if row["variant"] != "ml-100k":
                continue
            label += ", trained on ML-100K"
        margin = "" if pd.isna(row["margin"]) else f" ± {row['margin']:.3f}"
        rows.setdefault(label, {})[column(row, *more)] = _figure(row["mean"]) + margin
    others, sources = _best_first(_published(name), "value"), dict[str, dict[str, None]]()
    places = others.groupby(["dataset", "metric"]).cumcount()
    for place, label in enumerate((_BEST, "Next best published")):
        for _, row in others[places == place].iterrows():
            rows.setdefault(label, {})[column(row)] = f"{as_published(row['value'])} ({row['method']})"
            sources.setdefault(row["source"], {})[row["method"]] = None
    cited = [f"{' and '.join(methods)} ({source})" for source, methods in sources.items()]
    table = _markdown(metrics.pop() if len(metrics) == 1 else "Method", rows)
    return table + (f"\nPublished, and not measured here: {', '.join(cited)}.\n" if cited else "")


def headline_table(results: Path) -> str:
    """One figure for each question that has any."""
    rows = {}
    for question, name, dataset in _HEADLINES:
        frame = pd.concat(
            [_measured(one, results) for one in (name, "benchmark" if name == "transfer" else name)],
            ignore_index=True,
        ).query(
            "dataset == @dataset and metric != 'hr' and revealed in ['', '10']"
            " and variant in ['', 'whole-history']"
        )
        if frame.empty:
            continue
        row = {"Data": dataset_label(dataset), "Metric": _metric(frame.iloc[0])}
        for method, heading in (("shipped", "IGPL+ as shipped"), ("tuned", "Tuned for a minute")):
            row[heading] = next(map(_figure, frame["mean"][frame["method"] == method]), _NONE)
        rivals = _best_first(frame[~frame["label"].str.startswith("IGPL+")], "mean").itertuples()
        row["Best rival that we ran"] = next((f"{_figure(one.mean)} ({one.label})" for one in rivals), _NONE)
        others = _best_first(_published(name).query("dataset == @dataset and metric != 'hr'"), "value")
        rows[question] = row | {_BEST: next(map(as_published, others["value"]), _NONE)}
    return _markdown("Question", rows)


def with_current_tables(document: str, results: Path = SHIPPED_RESULTS) -> str:
    def table(name: str) -> str:
        text = headline_table(results) if name == "headlines" else experiment_table(name, results)
        return text.replace("*", r"\*")

    return _MARKED.sub(lambda found: found[1] + table(found[2]) + found[3], document)


def charts(document: str) -> Iterator[tuple[str, str]]:
    """The path and the SVG of each chart that a page links to."""
    for title, path, text in _CHART.findall(document):
        head, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in text.splitlines())
        table = pd.DataFrame(rows, columns=head).set_index(head[0]).drop(columns="Ratio", errors="ignore")
        if head[0] == "Ratings":  # the rivals are this table's columns
            table = table.T.add_suffix(" ratings")
        yield path, _chart(title, table, as_dots=head[0] == "RMSE")


def _chart(title: str, table: pd.DataFrame, as_dots: bool) -> str:
    """A panel for each column. Bars start at 0. Errors differ too little for that, so they are dots."""
    left, across = 20 + 7 * max(map(len, table.index)), 3 if table.shape[1] in (5, 6) else 4
    tall, shapes = _LINE * (len(table) + 2), [_text(10, _LINE, title, bold=True)]
    for place, (heading, cells) in enumerate(table.items()):
        x, top = left + place % across * _PANEL, 2 * _LINE + 6 + place // across * tall
        shapes.append(_text(x, top, str(heading), bold=True))
        found = {label: number for label, cell in cells.items() if (number := _NUMBER.match(cell))}
        values = {
            label: float(number[1].replace(",", "")) / (1000 if number[2] == " ms" else 1)
            for label, number in found.items()
        }
        low, high = min(values.values(), default=0) * as_dots, max(values.values(), default=0)
        for line, label in enumerate(table.index, 1):
            y = top + line * _LINE
            if place % across == 0:
                shapes.append(_text(10, y, label))
            if label in values:
                end = x + max(2, round(_BAR * (values[label] - low) / (high - low or 1)))
                colour = _OURS if label.startswith(("IGPL+", "Default", "Ours")) else _OTHERS
                bar = f'<path d="M{x} {y - 4}H{end}" stroke="{colour}" stroke-width="12"/>'
                dot = f'<circle cx="{end}" cy="{y - 4}" r="5" fill="{colour}"/>'
                shapes += [dot if as_dots else bar, _text(end + 8, y, found[label][0])]
    width, height = left + min(across, table.shape[1]) * _PANEL, top + tall - _LINE
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#1f2937">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )


def _text(x: int, y: int, words: str, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x}" y="{y}"{weight}>{escape(words.replace("`", ""))}</text>'


def with_worked_pick(document: str) -> str:
    """The page about IGPL+, with the parts of the score that its example prints."""
    recommender = igpl.Recommender(igpl.load_dataset(), cache=False)
    parts = recommender.breakdown({"1214": 5, "541": 5, "2671": 2}, "1200").set_index("part")["contribution"]
    families = parts.drop(["typical", "subgraph"]).sort_values(key=abs, ascending=False)
    rows = {
        "`typical`": parts["typical"],
        **{f"`{name}`": value for name, value in families[:4].items()},
        "The other families": families[4:].sum(),
        "`subgraph`": parts["subgraph"],
        "**The score**": parts.sum(),
    }
    table = "".join(f"| {name} | {value:+.2f} |\n" for name, value in rows.items())
    marked = r"(?s)(?<=<!-- worked pick -->\n).*?(?=<!-- end -->)"
    return re.sub(marked, f"| Part | Contribution |\n| --- | --- |\n{table}", document)


def main() -> None:
    for page in PAGES:
        document = with_current_tables(page.read_text("utf-8"))
        page.write_text(document, "utf-8")
        for path, chart in charts(document):
            (page.parent / path).write_text(chart, "utf-8")
    page = ROOT / "docs" / "igpl-plus.md"
    page.write_text(with_worked_pick(page.read_text("utf-8")), "utf-8")
    for name in EXPERIMENTS:
        for record in filter(is_stale, read_records(SHIPPED_RESULTS, name)):
            print(f"Stale, so run it again: {name}, {record.run}")


if __name__ == "__main__":
    main()

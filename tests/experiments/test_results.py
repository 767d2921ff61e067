import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from igpl_engine.experiments.plans import EXPERIMENTS, REVEALED, Choice, plan
from igpl_engine.experiments.published import published
from igpl_engine.experiments.recipes import is_stale
from igpl_engine.experiments.runner import prepare
from igpl_engine.experiments.runs import SHIPPED_RESULTS, Record, read_record, read_records
from igpl_engine.experiments.summary import LIST_METRICS, figures
from igpl_engine.experiments.tables import measured_table
from igpl_engine.networks.design import ARCHITECTURES
from igpl_engine.ui.experiments import charts


def store(folder, run, metrics, recipe=None):
    fields = {"product_version": "0", "recipe": recipe or {}, "data_hash": "", "chosen": {}, "seconds": 1}
    run.path(folder).parent.mkdir(parents=True, exist_ok=True)
    run.path(folder).write_text(Record(run=run, metrics=metrics, **fields).model_dump_json())


@pytest.fixture
def benchmark(tmp_path):
    """Three shipped seeds of IGPL+ on Douban, and one quick run of the user's."""
    for run, rmse in zip(
        plan("benchmark", Choice(["douban"], ["igpl-plus"])), [0.7, 0.71, 0.75], strict=True
    ):
        store(tmp_path / "shipped", run, {"rmse": rmse})
    store(tmp_path / "own", *plan("benchmark", Choice(["douban"], ["igpl-plus"], quick=True)), {"rmse": 0.8})
    return figures("benchmark", tmp_path / "own", tmp_path / "shipped")


def test_every_shipped_file_is_a_full_run_in_its_place():
    paths = [path for path in SHIPPED_RESULTS.rglob("*") if path.is_file()]
    assert paths
    for path in paths:
        run = read_record(path).run
        assert run.path(SHIPPED_RESULTS) == path
        assert not run.quick


def test_a_shipped_baseline_comes_out_again(named):
    given = {"ml-100k": named("ml-100k")}
    (trial,) = prepare("sparsity", Choice(["ml-100k"], ["damped-biases"], ["20"]), given)
    (shipped,) = [record for record in read_records(SHIPPED_RESULTS, "sparsity") if record.run == trial.run]
    assert trial.matches(shipped)
    assert trial.measure().metrics["rmse"] == pytest.approx(shipped.metrics["rmse"], abs=1e-5)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_no_shipped_record_is_stale(name):
    records = [
        one for one in read_records(SHIPPED_RESULTS, name) if one.run.method != "als" or find_spec("implicit")
    ]
    assert [str(record.run) for record in records if is_stale(record)] == []


def test_a_table_shows_counts_spread_and_what_is_missing(benchmark):
    table = measured_table("benchmark", benchmark).set_index("Method")
    assert table["Douban"].to_dict() == {
        "IGPL+": "0.7200 (0.7000–0.7500, 3 seeds)",
        "IGMC": "not yet run",
        "IGPL": "not yet run",
        "Damped biases": "not yet run",
        "GC-MC": "–",
        "IGPL+ (your quick run)": "0.8000 (1 seed)",
    }


def test_the_benchmark_chart_keeps_published_figures_apart(benchmark):
    chart = charts.benchmark_chart(
        *(rows.query("dataset == 'douban'") for rows in (benchmark, published("benchmark")))
    )
    labels, notes, values = chart.layout.yaxis.ticktext, chart.layout.yaxis2.ticktext, chart.data[0].x
    divide = labels.index("<b>Published</b>")
    assert (labels[1], notes[1], values[1]) == ("IGPL+", "0.7200 · 3 seeds", 0.72)
    ours, theirs = labels.index("IGMC"), labels.index("IGMC", divide)
    assert ours < divide and "not yet run" in notes[ours] and np.isnan(values[ours])
    assert (notes[theirs], values[theirs]) == ("0.721", 0.721)


def test_the_transfer_chart_shades_by_column_and_names_missing_cells(tmp_path):
    for source, rmse in (("douban", 0.7), ("flixster", 0.735)):
        store(tmp_path, *plan("transfer", Choice(["douban"], ["igpl"], [source])), {"rmse": rmse})
    chart = charts.transfer_chart(figures("transfer", shipped=tmp_path), "igpl", published("transfer"))
    assert [row[1] for row in chart.data[0].z[:2]] == pytest.approx([5, 0])
    texts = [note.text for note in chart.layout.annotations]
    assert texts.count("not yet<br>run") == 15
    assert (chart.layout.yaxis.ticktext[-1].endswith("(published)"), texts[-1]) == (True, "<i>0.8365</i>")


@pytest.mark.parametrize("method", EXPERIMENTS["transfer"].possible_methods)
def test_every_method_that_can_run_a_transfer_is_in_the_chart_that_opens(method, tmp_path):
    store(tmp_path / "own", plan("transfer", Choice(["shop"], [method], quick=True))[0], {"rmse": 0.6543})
    frame = figures("transfer", tmp_path / "own", tmp_path / "shipped")
    model = method if method in ARCHITECTURES else "igpl-plus"
    chart = charts.transfer_chart(frame, model, published("transfer"))
    assert "0.6543" in [note.text for note in chart.layout.annotations]


def test_the_new_users_chart_marks_lists_from_a_shortlist(tmp_path):
    (run,) = plan("new-users", Choice(["ml-100k"], ["igpl-plus"], folds=[0]))
    metrics = {f"{metric} {revealed}": 0.5 for metric in LIST_METRICS for revealed in REVEALED}
    store(tmp_path, run, metrics, {"shortlist": True})
    chart = charts.new_users_chart(
        figures("new-users", shipped=tmp_path).query("dataset == 'ml-100k'"), "ndcg"
    )
    assert [bar.name for bar in chart.data] == ["IGPL+ · 1 of 5 folds, 1 seed, shortlist"]


@pytest.mark.slow
def test_showing_results_needs_no_torch():
    code = "import sys, igpl_engine.ui.experiments.control, igpl_engine.cli; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from igpl_engine import train
from igpl_engine.cli import run as igpl
from igpl_engine.errors import Cancelled, IgplError
from igpl_engine.experiments import probe, recipes, runner, trial
from igpl_engine.experiments.plans import HALVES, Choice
from igpl_engine.experiments.runner import run_experiment
from igpl_engine.experiments.runs import own_results, read_records
from igpl_engine.methods import gcmc
from igpl_engine.methods.damped_biases import DampedBiases
from igpl_engine.networks import checkpoint
from igpl_engine.networks.checkpoint import load_model
from igpl_engine.networks.model import Model
from igpl_engine.training import steps as loop
from igpl_engine.training.recipe import make_recipe
from igpl_engine.training.state import RunState

PLUS = Choice(methods=["igpl-plus"], quick=True)
BIASES = Choice(methods=["damped-biases"])


@pytest.fixture(autouse=True)
def no_named_data(monkeypatch, tmp_path):
    monkeypatch.setenv("IGPL_DATA_DIR", str(tmp_path / "no-data"))


def watch(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **options: calls.append(args) or real(*args, **options))
    return calls


@pytest.fixture
def trainings(monkeypatch):
    return watch(monkeypatch, Model, "save")


@pytest.fixture
def measured(monkeypatch):
    return watch(monkeypatch, trial.Trial, "measure")


def test_experiments_share_one_training(small, trainings, measured):
    variants = {"benchmark": [], "sparsity": ["100"], "transfer": [], "ablations": ["unchanged"]}
    records = [
        record
        for name, variant in variants.items()
        for record in run_experiment(name, replace(PLUS, variants=variant), datasets=[small])
    ]
    assert len(records) == 4
    assert len({record.metrics["rmse"] for record in records}) == len(trainings) == len(measured) == 1
    other = replace(small.hold_out(0.2, 0), name="other")
    run_experiment("transfer", replace(PLUS, variants=["small"]), datasets=[small, other])
    assert (len(trainings), len(measured)) == (1, 2)


def test_a_record_is_kept_until_its_recipe_or_data_changes(small, measured, monkeypatch):
    first = run_experiment("benchmark", PLUS, datasets=[small])
    assert run_experiment("benchmark", PLUS, datasets=[small]) == first
    assert len(measured) == 1
    monkeypatch.setattr(recipes, "QUICK_STEPS", 2)
    assert run_experiment("benchmark", PLUS, datasets=[small])[0].recipe != first[0].recipe
    last = run_experiment("benchmark", PLUS, datasets=[small.hold_out(0.1, 5)])
    assert len(measured) == 3
    assert read_records(own_results(), "benchmark") == last


def test_a_change_of_behaviour_makes_records_and_checkpoints_stale(small, trainings, measured, monkeypatch):
    choice = Choice(methods=["igmc", "damped-biases"], quick=True)
    update, predict = RunState.update, DampedBiases.predict
    for factor, counts in ((1, (1, 2)), (1 + 1e-7, (1, 2)), (1.2, (2, 4))):
        monkeypatch.setattr(probe, "_probes", {})
        monkeypatch.setattr(
            RunState, "update", lambda self, slope, rate, f=factor: update(self, slope, f * rate)
        )
        monkeypatch.setattr(DampedBiases, "predict", lambda *pairs, f=factor: f * predict(*pairs))
        run_experiment("benchmark", choice, datasets=[small])
        assert (len(trainings), len(measured)) == counts


@pytest.mark.slow
@pytest.mark.parametrize("name", ["clicks", "by-time", "new-items"])
def test_list_experiments_take_a_checkpoint_but_not_one_that_learned_the_table(name, small, tmp_path):
    events = replace(small.arrays, timestamps=10**9 + 61 * np.arange(len(small.arrays)))
    dated = replace(small.with_split(events), items=small.items.assign(popularity=range(50)))
    train(dated, recipe=make_recipe(settings={"epochs": 0.01, "validation": 0})).save(
        tmp_path / "own.safetensors"
    )
    load_model().save(tmp_path / "twin.safetensors")
    skipped, shipped = [], {}
    for model in ("own", "twin"):
        variants = ["whole-history"][: name == "new-items"]
        choice = Choice(variants=variants, model=str(tmp_path / f"{model}.safetensors"), quick=True)
        records = run_experiment(name, choice, datasets=[dated], on_skip=skipped.append)
        shipped[model] = {one.run.label for one in records if one.run.model and one.run.method not in HALVES}
        assert all(0 < one.metrics["ndcg"] < 1 and one.metrics["margin of ndcg"] > 0 for one in records)
    assert shipped == {"own": set(), "twin": {"IGPL+ [twin]", "IGPL+ tuned for a minute [twin]"}}
    assert "IGPL+ [own] may have learned from small, so it is not tested there." in skipped


@pytest.mark.slow
def test_the_runner_imports_no_library_of_the_app():
    late = {"streamlit", "plotly", "implicit", "typer"}
    code = "import sys; from igpl_engine.experiments import runner; runner.plan('clicks'); "
    subprocess.run([sys.executable, "-c", f"{code}assert not {late} & set(sys.modules)"], check=True)


def test_a_new_mixer_makes_lists_stale_and_only_a_new_network_makes_ratings_stale(
    small, measured, monkeypatch
):
    model, other = load_model(), load_model()
    with torch.no_grad():
        next(other.networks[0].parameters()).add_(1e-6)
    card = model.card.model_copy(update={"weights_hash": "new"})
    for shipped, runs in (
        (model, 2),
        (model, 2),
        (replace(model, card=card), 3),
        (replace(other, card=card), 4),
    ):
        monkeypatch.setattr(checkpoint, "load_model", lambda shipped=shipped: shipped)
        for name in ("transfer", "clicks"):
            run_experiment(name, Choice(methods=["shipped"]), datasets=[small])
        assert len(measured) == runs


def test_only_what_can_run_is_offered_and_the_rest_is_named(bundled, small):
    able, reasons = runner.runnable("new-items", bundled)
    assert {"scratch", "shared-attributes"} <= set(able) and not {"shipped", "popularity"} & set(able)
    assert "IGPL+ as shipped may have learned from bundled, so it is not tested there." in reasons
    assert any("needs a popularity column" in reason for reason in reasons)
    able, (reason,) = runner.runnable("next-basket", small)
    assert not able and "has ratings, and not purchases" in reason


def test_the_command_removes_the_chosen_runs(small, capsys):
    run_experiment("sparsity", BIASES, datasets=[small])
    assert igpl(["experiment", "sparsity", "--dataset", "small", "--variant", "20", "--remove"]) == 0
    assert "Removed 1 run" in capsys.readouterr().err
    assert {one.run.variant for one in read_records(own_results(), "sparsity")} == {"40", "60", "80", "100"}


def test_a_stopped_run_goes_on_from_its_last_saved_step(small, igpl_home, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_SECONDS", 0)
    (whole,) = run_experiment("benchmark", PLUS, datasets=[small])
    shutil.rmtree(igpl_home)

    def stop(step):
        if step.fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        run_experiment("benchmark", PLUS, datasets=[small], on_step=stop)
    assert not read_records(own_results(), "benchmark")
    steps = watch(monkeypatch, loop, "_descend")
    assert run_experiment("benchmark", PLUS, datasets=[small])[0].metrics == whole.metrics
    assert 0 < len(steps) < recipes.QUICK_STEPS


def test_runs_go_lowest_seed_first_and_then_cheapest(small):
    choice = Choice(methods=["gc-mc", "damped-biases"], variants=["100", "20"], seeds=[1, 0], quick=True)
    runs = [record.run for record in run_experiment("sparsity", choice, datasets=[small])]
    order = [(run.seed, run.variant) for run in runs if run.method == "gc-mc"]
    assert order == [(0, "20"), (0, "100"), (1, "20"), (1, "100")]
    assert [run.method for run in runs[:2]] == ["damped-biases"] * 2


def test_two_workers_never_do_the_same_thing(small, trainings, measured, monkeypatch):
    monkeypatch.setattr(runner, "_WAIT_SECONDS", 0.02)
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda _: run_experiment("sparsity", PLUS, datasets=[small]), range(2))
    assert len(trainings) == len(measured) == 5
    assert sorted(one, key=str) == sorted(other, key=str)


def test_a_damaged_record_is_made_again_and_a_newer_one_is_refused(small):
    (record,) = run_experiment("benchmark", BIASES, datasets=[small])
    path = record.run.path(own_results())
    path.write_text("{")
    assert run_experiment("benchmark", BIASES, datasets=[small])[0].metrics == record.metrics
    path.write_text('{"format_version": 3}')
    with pytest.raises(IgplError, match="newer"):
        run_experiment("benchmark", BIASES, datasets=[small])


def test_data_too_large_for_a_baseline_is_refused_before_any_run(small, measured, monkeypatch):
    monkeypatch.setattr(gcmc, "MOST_RATINGS", 10)
    with pytest.raises(IgplError, match="GC-MC takes at most 10 ratings"):
        run_experiment("benchmark", Choice(methods=["damped-biases", "gc-mc"]), datasets=[small])
    assert not measured


@pytest.mark.slow
def test_the_command_runs_on_a_file_that_never_passes_for_a_benchmark(small, tmp_path, capsys):
    table, folder = tmp_path / "flixster.csv", tmp_path / "records"
    small.ratings.to_csv(table, index=False)
    options = ["--dataset", str(table), "--method", "ease", "--fold", "1", "--fold", "2", "--format", "json"]
    assert igpl(["experiment", "new-users", *options, "--results", str(folder)]) == 0
    first = json.loads(capsys.readouterr().out)[0]
    one, other = sorted(record.metrics["ndcg 5"] for record in read_records(folder, "new-users"))
    assert (first["dataset"], first["folds"], first["lowest"], first["highest"]) == (
        "my-flixster",
        2,
        one,
        other,
    )
    assert first["mean"] == pytest.approx((one + other) / 2, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["sparsity"], "igpl datasets download ml-100k"),
        (["transfer", "--dataset", "bundled", "--method", "shipped"], "nothing to run"),
        (["benchmark", "--dataset", "bundled", "--results", __file__], "Choose another folder"),
    ],
)
def test_the_command_explains_a_mistake(options, message, capsys):
    assert igpl(["experiment", *options]) == 2
    assert message in capsys.readouterr().err

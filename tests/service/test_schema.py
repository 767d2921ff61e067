import subprocess
import sys

import pytest


@pytest.mark.slow
@pytest.mark.parametrize(("table", "phase"), [("shop", "coverage"), ("rated", "fuzzing")])
def test_schemathesis_finds_no_fault(table, phase, request, tmp_path, monkeypatch):
    shop = request.getfixturevalue(table)
    shop.post("/items", [{"item": item} for item in range(3)])  # the ids of its simplest requests
    shop.live.refresh()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{shop.url}/openapi.json", "--phases", phase]
    command += ["--seed", "1", "--max-examples", "15", "--generation-database", "none"]
    # Whether a request that fits the schema is right depends on the table too: its scale and its genres.
    command += ["--checks", "all", "--exclude-checks", "positive_data_acceptance"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout + run.stderr
    shop.live.refresh()  # all that it accepted can be taken in
    assert shop.live.generation.batch > 1
    assert len(shop.listed()) == 10

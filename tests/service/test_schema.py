import subprocess
import sys

import pytest

# Whether a request that fits the schema is right depends on the table too: its scale, genres and items.
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.parametrize("table", ["shop", "rated"])
def test_schemathesis_finds_no_fault(table, request, tmp_path, monkeypatch):
    shop = request.getfixturevalue(table)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{shop.url}/openapi.json",
        "--checks",
        CHECKS,
    ]
    command += ["--seed", "1", "--max-examples", "15", "--generation-database", "none"]
    command += ["--phases", "examples,fuzzing"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout + run.stderr
    shop.live.refresh()  # all that it accepted can be taken in
    assert shop.live.generation.batch > 0
    assert len(shop.listed()) == 10

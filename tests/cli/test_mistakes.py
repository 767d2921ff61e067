import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from igpl_engine import __version__

# Each command line, and words that its message must hold.
MISTAKES = {
    "recommend": "Say whom the list is for",
    "recommend missing.csv": "Cannot open 'missing.csv'",
    "recommend unknown.csv": '"Zzqx \\x1b[2J" was not found',
    "recommend unknown-id.csv": '"99999999" was not found',
    "recommend high.csv": "off the scale",
    "recommend mine.csv high.csv": "high.csv: Row 1",
    "recommend mine.csv --user 7 --how-well": "is for one person",
    "recommend --user nobody": "no user 'nobody'",
    "recommend --profile nobody": "nobody",
    "recommend --user 1 --from-year 2000 --to-year 1990": "after the last",
    "recommend --user 1 --discovery 2": "discovery",
    "recommend --user 1 --model mine.csv": "damaged",
    "recommend --user 1 --dataset nothing": "no file or data set 'nothing'",
    "recommend mine.csv --out list.csv": "go with --all-users",
    "recommend --all-users": "--out FILE",
    "recommend --all-users --out lists.txt": ".parquet or .csv",
    "recommend --all-users --out shop.csv": "shop.csv exists",
    "recommend --all-users --out all.csv --watchlist only": "no watchlists",
    "predict wide.csv": "--pair-columns",
    "evaluate --model nothing": "no model 'nothing'",
    "train --architecture transformer": "no architecture",
    "train --epochs 0": "epochs",
    "train --set colour=red": "no such setting",
    "train --set cap": "NAME=VALUE",
    "train --paper": "Only igmc and igpl",
    "train --start igmc --architecture igpl": "starting model is igmc",
    "train --out mine.csv/model": "Cannot write",
    "train --out . --overwrite": "is a folder",
    "datasets download nothing": "no data set named",
    "datasets delete bundled": "built in",
}

SCRIPT = """
import contextlib, io, json, sys
from igpl_engine.cli import run

outcomes = {}
for line in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = run(line.split())
    heavy = [name for name in ("pandas", "torch") if name in sys.modules]
    outcomes[line] = status, out.getvalue(), err.getvalue(), heavy
print(json.dumps(outcomes))
"""


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """Every command line, run in turn in one fresh interpreter."""
    folder = tmp_path_factory.mktemp("mistakes")
    files = {
        "mine.csv": "title,rating\nAlien,5\n",
        "shop.csv": "user,item,rating\na,b,1\n",
        "unknown.csv": "title,rating\nZzqx \x1b[2J,5\n",
        "unknown-id.csv": "item,rating\n99999999,5\n",
        "high.csv": "title,rating\nAlien,7\n",
        "wide.csv": "user,left,right\n1,2,3\n",
    }
    for name, text in files.items():
        Path(folder, name).write_text(text)
    lines = ["--help", "train --help", "--version", "datasets", "models", *MISTAKES]
    environment = os.environ | {"IGPL_HOME": str(folder / "home")}
    return json.loads(
        subprocess.check_output([sys.executable, "-c", SCRIPT, *lines], cwd=folder, env=environment)
    )


@pytest.mark.slow
@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_gets_one_message_before_torch_is_imported(outcomes, line):
    status, out, err, heavy = outcomes[line]
    assert (status, out, err.count("\n")) == (2, "", 1), err
    assert err.startswith("Error: ") and MISTAKES[line] in err
    assert "torch" not in heavy


def test_help_and_lists_stay_light(outcomes):
    assert outcomes["--version"] == [0, f"IGPL Explorer {__version__}\n", "", []]
    assert outcomes["datasets"][::3] == outcomes["models"][::3] == [0, ["pandas"]]
    for command in ("recommend", "predict", "train", "evaluate", "experiment", "datasets", "models"):
        assert f"\n  {command} " in outcomes["--help"][1]


def test_a_port_in_use(igpl):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "Cannot listen" in igpl("--port", server.getsockname()[1], status=2).err


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [sys.executable, "-m", "igpl_engine", "datasets"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert done.stderr == b""


def test_compiling_is_announced_once():
    script = """
import numba
from igpl_engine.cli.output import announce_compiling
announce_compiling()
numba.njit(lambda: 1)(), numba.njit(lambda: 2)()
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr.count(b"Compiling") == 1

import json
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from igpl_engine.graph.enclosing import Reach
from igpl_engine.runtime.compiler import read_only
from igpl_engine.runtime.precompile import LISTED, described, type_from

COMPILES_ONE_KERNEL = """
import json, sys
from pathlib import Path
import numpy as np
from igpl_engine.runtime import precompile
from igpl_engine.networks.papers.kernels.buffers import aligned

precompile.LISTED = Path(sys.argv[1])
if sys.argv[2] == "ahead":
    precompile._compile_what_nobody_has_begun()
else:
    aligned(2, 3, True)
    print(len(aligned.stats.cache_hits), len(aligned.stats.cache_misses), len(precompile.compile_ahead()))
"""


@pytest.mark.parametrize(
    "value", [True, 2.5, np.ones((2, 3), "f").T, (read_only(np.ones(2), np.int32), Reach(1, 2, 3), (1, 2))]
)
def test_a_type_survives_being_written_down(value):
    assert type_from(json.loads(json.dumps(described(numba.typeof(value))))) == numba.typeof(value)


@pytest.mark.slow
def test_what_was_compiled_ahead_is_loaded_and_starts_no_process_again(tmp_path, pytestconfig):
    kernel = "igpl_engine.networks.papers.kernels.buffers:aligned"
    (tmp_path / "listed").write_text(json.dumps([[kernel, [["int64", "int64", "bool"]]]]))
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "IGPL_THREADS": "2"}
    for part in ("ahead", "call"):
        command = [sys.executable, "-c", COMPILES_ONE_KERNEL, tmp_path / "listed", part]
        said = subprocess.check_output(command, env=variables, cwd=pytestconfig.rootpath, text=True)
    assert said.split() == ["1", "0", "0"]


@pytest.mark.slow
def test_the_listed_kernels_are_those_of_a_first_list(pytestconfig):
    code = "from scripts.list_first_kernels import first_kernels; print(first_kernels())"
    found = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath))
    assert dict(found) == dict(json.loads(LISTED.read_bytes())), "Run python -m scripts.list_first_kernels"

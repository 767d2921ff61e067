import ast
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
RANGES = {"": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}


def by_name(lines):
    return {canonicalize_name(one.name): one for one in map(Requirement, lines)}


@pytest.mark.parametrize("extra", RANGES)
def test_each_range_has_a_pin_within_it(extra):
    file = ROOT / (f"requirements-{extra}.txt" if extra else "requirements.txt")
    pins, ranges = by_name(file.read_text().splitlines()), by_name(RANGES[extra])
    assert pins.keys() == ranges.keys()
    for name, wanted in ranges.items():
        (pin,) = pins[name].specifier
        assert pin.operator == "==" and pin.version in wanted.specifier and pins[name].extras == wanted.extras
        assert [one.operator for one in wanted.specifier] == [">="]


def test_every_import_is_declared():
    imported = set()
    for path in ROOT.glob("igpl_engine/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    declared, owners = by_name(line for lines in RANGES.values() for line in lines), packages_distributions()
    modules = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names - {"igpl_engine"}
    assert {
        module
        for module in modules
        if not declared.keys() & set(map(canonicalize_name, owners.get(module, [module])))
    } == set()


def stand_in(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.skipif(not shutil.which("make") or os.name != "posix", reason="needs make")
def test_make_refuses_an_old_python_and_replaces_what_one_left(tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, tmp_path)
    old = 'test "$1" = --version && echo Python 3.9.1'
    stand_in(tmp_path / "old", old)
    stand_in(tmp_path / "new", 'echo "$@" >> calls')

    def make(python):
        return subprocess.run(
            ["make", f"PYTHON=./{python}", ".venv/.app"], cwd=tmp_path, capture_output=True, text=True
        )

    refused = make("old")
    assert refused.returncode and "needs Python 3.11 to 3.14, and ./old is Python 3.9.1" in refused.stderr
    assert not (tmp_path / ".venv").exists()
    stand_in(tmp_path / ".venv/bin/python", old)
    stand_in(tmp_path / ".venv/bin/pip", "")
    for name in ("pyvenv.cfg", ".app"):
        (tmp_path / ".venv" / name).touch()
    assert make("new").returncode == 0
    assert (tmp_path / "calls").read_text().splitlines()[-1] == "-m venv --clear .venv"

"""Running a page's examples in an empty folder, with the bundled data."""

import ast
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from igpl_engine import cli

BLOCK = re.compile(r"^(<!-- not run -->\n)?```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def commands(block):
    found = re.findall(r"^\$ (.*(?:\n +.*)*)", block.replace("\\\n", " "), re.MULTILINE)
    assert found, f"A console block's commands start with '$ ':\n{block}"
    return found


def igpl_arguments(command):
    """The arguments of an igpl command that needs no shell, or else None."""
    words = shlex.split(command, comments=True)
    return words[1:] if words[0] == "igpl" and not {"|", ">", "<", "&&"} & set(words) else None


def run_command(command, capsys):
    arguments = igpl_arguments(command)
    if arguments is None:
        subprocess.run(command, shell=True, check=True, timeout=120)
        return
    serves = not arguments or arguments[0] in ("--port", "--no-browser")
    assert not serves, f"`{command}` never ends. Put <!-- not run --> above its block."
    assert cli.run(arguments) == 0, f"{command}\n{capsys.readouterr().err}"


def is_our_import(statement):
    return isinstance(statement, ast.ImportFrom) and statement.module.startswith("igpl_engine")


def run_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IGPL_DATA_DIR", str(tmp_path / "no-data-sets"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    text, names = page.read_text("utf-8"), {}
    for block in BLOCK.finditer(text):
        not_run, language, body = block.groups()
        if language == "python":
            code = ast.parse("\n" * text.count("\n", 0, block.start(3)) + body, page)
            if not_run:  # what it imports of ours must exist, at least
                code.body = [line for line in code.body if is_our_import(line)]
            exec(compile(code, page, "exec"), names)
            continue
        for command in commands(body):
            if not not_run:
                run_command(command, capsys)
            elif (arguments := igpl_arguments(command)) is not None:  # its options must exist, at least
                assert cli.run([*arguments, "--help"]) == 0, f"{command}\n{capsys.readouterr().err}"

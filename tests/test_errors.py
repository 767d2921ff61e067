"""An error names its option, and only a front end words it."""

import ast
import re
from pathlib import Path

import pytest

import igpl_engine
from igpl_engine import IgplError, cli
from igpl_engine.ui.text import worded

PACKAGE = Path(igpl_engine.__file__).parent
FLAG = re.compile(r"(?:^|[\s(])--[a-z]")
QUOTED_COMMAND = re.compile(r"`[^`]*`")


def texts(path):
    """Every string in a module but its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


def test_no_message_outside_the_command_spells_a_flag():
    spelled = [
        f"{path.relative_to(PACKAGE)}: {text}"
        for path in PACKAGE.rglob("*.py")
        if path.parent.name != "cli"
        for text in texts(path)
        if " " in text and FLAG.search(QUOTED_COMMAND.sub("", text))
    ]
    assert not spelled


@pytest.mark.parametrize(
    ("option", "in_command", "in_app"),
    [
        ("rating", " (option: --rating-column)", " (field: Rating column)"),
        ("overwrite", " (option: --overwrite)", ""),
        ("source", "", ""),
        ("elsewhere", "", ""),
        (None, "", ""),
    ],
)
def test_each_front_end_names_the_option_if_it_has_it(option, in_command, in_app, monkeypatch, capsys):
    error = IgplError("Try again.", option)

    def refuse(*_):
        raise error

    monkeypatch.setattr(cli.datasets, "open_dataset", refuse)
    assert cli.run(["datasets", "save", "add", "file"]) == 2
    assert capsys.readouterr().err == f"Error: Try again.{in_command}\n"
    assert worded(error) == f"Try again.{in_app}"

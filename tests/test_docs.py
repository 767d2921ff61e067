"""The docs' links lead somewhere, and their examples run in an empty folder with the bundled data."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from igpl_engine import cli

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^(<!-- not run -->\n)?```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
PROSE = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")]
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text("utf-8"))
]


def commands(block):
    found = re.findall(r"^\$ (.*)", block.replace("\\\n", " "), re.MULTILINE)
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


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(PROSE), ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for path, anchor in LINK.findall(BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IGPL_DATA_DIR", str(tmp_path / "no-data-sets"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    text, names = page.read_text("utf-8"), {}
    for block in BLOCK.finditer(text):
        not_run, language, body = block.groups()
        if language == "python":
            code = compile("\n" * text.count("\n", 0, block.start(3)) + body, str(page), "exec")
            if not not_run:
                exec(code, names)
            continue
        for command in commands(body):
            if not not_run:
                run_command(command, capsys)
            elif (arguments := igpl_arguments(command)) is not None:  # its options must exist, at least
                assert cli.run([*arguments, "--help"]) == 0, f"{command}\n{capsys.readouterr().err}"

"""The docs' links lead somewhere, their figures and reference are current, and their examples run."""

import re
import shutil
from pathlib import Path

import pytest

from igpl_engine.experiments.plans import EXPERIMENTS
from igpl_engine.experiments.runs import SHIPPED_RESULTS
from scripts import update_experiment_docs as figures
from scripts import update_reference as reference
from tests.examples import BLOCK, run_examples

ROOT = Path(__file__).parents[1]
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")
DOCS = sorted(ROOT.glob("docs/*.md"))
PROSE = [*ROOT.glob("*.md"), *DOCS, *ROOT.glob("models/*.md")]
PAGES = [page for page in (ROOT / "README.md", *DOCS) if BLOCK.search(page.read_text("utf-8"))]


def read(name):
    return (ROOT / name).read_text("utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(PROSE), ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for path, anchor in LINK.findall(BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in read("README.md")] == []


def test_every_experiment_has_its_protocol():
    assert [name for name in EXPERIMENTS if f"| `{name}` |" not in read("docs/experiments.md")] == []


def test_tables_and_charts_are_made_while_records_are_missing(tmp_path):
    record = next((SHIPPED_RESULTS / "clicks").glob("most-liked.gowalla.*"))
    (tmp_path / "clicks").mkdir()
    shutil.copy(record, tmp_path / "clicks")
    accuracy = figures.with_current_tables(read("docs/accuracy.md"), tmp_path)
    assert "Not yet run" in accuracy and len(dict(figures.charts(accuracy))) == accuracy.count("](charts/")
    (row,) = figures.headline_table(tmp_path).splitlines()[2:]
    assert row.startswith("| Places to visit | Gowalla | NDCG@20 | – | – | 0.032 (Most liked) |")


@pytest.mark.parametrize("page", figures.PAGES, ids=lambda page: page.name)
def test_tables_and_charts_agree_with_the_records(page):
    document, advice = read(page), "Run scripts/update_experiment_docs.py"
    assert document == figures.with_current_tables(document), advice
    charts = dict(figures.charts(document))
    assert len(charts) == document.count("](charts/")
    for path, chart in charts.items():
        assert read(page.parent / path) == chart, advice


def test_the_reference_names_every_command_and_option():
    """Only the names, as each version of Typer words its help a little differently."""
    names = re.compile(r"`igpl[ a-z-]*`|--[a-z-]+")
    written = read("docs/commands.md").partition(reference.MARK)[2]
    assert set(names.findall(written)) == set(names.findall(reference.commands()))


@pytest.mark.slow
def test_the_reference_has_every_call():
    assert read("docs/python.md").endswith(reference.calls()), "Run scripts/update_reference.py"


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    run_examples(page, tmp_path, monkeypatch, capsys)

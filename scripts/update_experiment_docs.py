"""Rewrite the tables of docs/experiments.md from the shipped records, and name the records that are stale.

python scripts/update_experiment_docs.py
"""

from pathlib import Path

from igpl_engine.experiments.plans import EXPERIMENTS
from igpl_engine.experiments.recipes import is_stale
from igpl_engine.experiments.runs import SHIPPED_RESULTS, read_records
from igpl_engine.experiments.tables import with_current_tables

DOCUMENT = Path(__file__).resolve().parents[1] / "docs" / "experiments.md"


def main() -> None:
    DOCUMENT.write_text(with_current_tables(DOCUMENT.read_text("utf-8")), "utf-8")
    for name in EXPERIMENTS:
        for record in filter(is_stale, read_records(SHIPPED_RESULTS, name)):
            print(f"Stale, so run it again: {name}, {record.run}")


if __name__ == "__main__":
    main()

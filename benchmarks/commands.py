"""Each command from start to exit, on the bundled data and on 3 million generated ratings."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import igpl_engine as igpl
from benchmarks.generated import generate, write_movielens
from benchmarks.timing import duration, median_seconds, random_profiles, show

_COMMANDS = {  # and how often each is repeated
    "--help": 3,
    "datasets": 3,
    "recommend mine.csv": 3,
    "recommend mine.csv --reasons": 3,
    "recommend mine.csv --model igmc": 1,
    "predict pairs.csv": 1,
    "evaluate": 1,
    "train --minutes 0.1": 1,
    "recommend --all-users --out lists.parquet": 1,
}


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_movielens(generate(3_000_000), folder / "large")
        small, large = (list(_times(folder, source)) for source in ("bundled", str(folder / "large")))
    rows = zip((f"`igpl {command}`" for command in _COMMANDS), small, large, strict=True)
    show("Commands", ["Command", "Bundled", "3 million ratings"], rows)


def _times(folder: Path, source: str) -> Iterator[str]:
    dataset = igpl.load_dataset(source)
    (mine,) = random_profiles(dataset, 300, 1)
    pd.DataFrame({"item": list(mine), "rating": list(mine.values())}).to_csv(folder / "mine.csv", index=False)
    dataset.ratings[["user", "item"]].sample(10_000).to_csv(folder / "pairs.csv", index=False)

    def run(arguments: list[str]) -> None:
        subprocess.run(
            [sys.executable, "-m", "igpl_engine", *arguments], cwd=folder, check=True, capture_output=True
        )

    for command, repeats in _COMMANDS.items():
        takes_data = command not in ("--help", "datasets")
        if source != "bundled" and (not takes_data or "--all-users" in command):
            yield "–"
        else:
            yield duration(
                median_seconds(run, [command.split() + ["--dataset", source] * takes_data] * repeats)
            )

"""Do ten films of one taste find ten others of it? The tastes in tastes.txt are model-written.

It needs the catalogue `films` with IMDb's files.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import igpl_engine as igpl
from benchmarks.timing import show

_TOP = 50


def main(model: str = "igpl-plus") -> None:
    dataset = igpl.load_dataset("films")
    recommender, rows = igpl.Recommender(dataset, igpl.load_model(model)), dict[str, list[float]]()
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        name, films = line.split(": ", 1)
        frame = pd.DataFrame([film.rsplit(" ", 1) for film in films.split("; ")], columns=["title", "year"])
        items = np.random.default_rng(0).permutation(
            [*igpl.read_profile(frame.assign(rating=5), dataset).ratings]
        )
        halves = np.array_split(items, 2)
        found, kept = [], []
        for given, others in (halves, halves[::-1]):
            loved, hated = (
                recommender.recommend(dict.fromkeys(given, stars), _TOP)["item"] for stars in (5, 0.5)
            )
            found.append(np.isin(others, loved).mean())
            kept.append(loved[:10].isin(hated[:10]).sum())
        rows[name] = [len(items), np.mean(found), np.mean(kept)]
    rows["Mean"] = np.mean([*rows.values()], 0).tolist()
    headings = ["Taste", "Films matched", f"Found in a top {_TOP}", "Of a top 10, kept when all are hated"]
    show("Tastes", headings, ([name, f"{a:.0f}", f"{b:.0%}", f"{c:.1f}"] for name, (a, b, c) in rows.items()))

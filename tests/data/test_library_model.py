"""Any run of additions, appends, folds and undos leaves what a plain replay of the surviving steps says."""

import random
import time

import pandas as pd
import pytest

from igpl_engine import IgplError
from igpl_engine.data.library import Library
from tests.builders import table_of

DAY, START = 86_400, 1_600_000_000
NOW = "now"


def replay(steps, has_ratings, has_dates):
    """The table as a list of (user, item, rating, time), and its items' titles."""

    def strength(row):
        return row[2] is not None, 2 * START if row[3] == NOW else row[3] or 0

    table, titles, forgotten = [], {}, set()
    for kind, rows in steps:
        if kind == "forget":
            table = [row for row in table if row[0] != rows]
            forgotten.add(rows)
            continue
        if kind == "names":
            titles |= rows
            continue
        known = list(table)
        for row in rows:
            row = (*row[:3], (row[3] or NOW) if has_dates else None)
            titles.setdefault(row[1], row[1])
            if kind == "file" and row[0] in forgotten:
                continue
            rivals = [old for old in table if old[:2] == row[:2] and has_ratings]
            if not has_ratings and kind == "file" and row in known and row[3] not in (NOW, None):
                known.remove(row)
            elif all(strength(row) >= strength(old) for old in rivals):
                table = [*(old for old in table if old not in rivals), row]
    return table, titles


def stored(library):
    dataset = library.open("t")
    events = dataset.events.reindex(columns=["user", "item", "rating", "timestamp"])
    rows = events.astype(object).where(events.notna(), None).values.tolist()
    rows = [(*row[:3], NOW if row[3] and row[3] > time.time() - DAY else row[3]) for row in rows]
    assert set(dataset.user_ids) == {row[0] for row in rows}
    assert library.tables()[0].ratings == len(rows)
    return rows, dict(dataset.items[["item", "title"]].values)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("has_dates", [True, False])
@pytest.mark.parametrize("has_ratings", [True, False])
def test_the_store_agrees_with_a_replay(has_ratings, has_dates, seed):
    rng, library = random.Random(f"{seed} {has_ratings} {has_dates}"), Library()

    def rows(ratings):
        is_dated = has_dates and rng.random() < 0.7
        return [
            (
                rng.choice("abcd"),
                rng.choice("wxyz"),
                rng.choice(ratings) if has_ratings else None,
                START + DAY * rng.randrange(3) if is_dated else None,
            )
            for _ in range(rng.randint(1, 4))
        ]

    def frame(rows):
        return pd.DataFrame(rows, columns=["user", "item", "rating", "timestamp"]).dropna(axis=1, how="all")

    steps = [("saved", [("first", "w", 3 if has_ratings else None, START if has_dates else None)])]
    library.save("t", table_of(steps[0][1]))
    undoable = []
    for _ in range(30):
        action = rng.choices(["file", "names", "feed", "fold", "undo", "forget"], [5, 1, 4, 2, 4, 1])[0]
        if action == "file":
            steps.append((action, rows([1, 2, 5, None])))
            previewed = library.preview_ratings("t", frame(steps[-1][1]))
            assert library.add_ratings("t", frame(steps[-1][1])).report == previewed.dataset.report
        elif action == "names":
            steps.append((action, {rng.choice("vwx"): f"Name {rng.randrange(9)}"}))
            library.add_items("t", pd.DataFrame(steps[-1][1].items(), columns=["item", "title"]))
        elif action == "feed":
            steps.append((action, rows([1, 4, None])))
            with library.feed("t") as feed:
                feed.append(
                    [
                        dict(zip(("user", "item", "rating", "timestamp"), row, strict=True))
                        for row in steps[-1][1]
                    ]
                )
        elif action == "fold":
            library.fold("t")
        elif action == "undo" and undoable:
            steps[undoable.pop()] = ("undone", [])
            library.undo("t")
        elif action == "undo":
            with pytest.raises(IgplError):
                library.undo("t")
        elif library.forget_user("t", user := rng.choice("abcd")):
            steps.append((action, user))
        if action in ("file", "names"):
            undoable = [*undoable, len(steps) - 1][-10:]
        assert stored(library) == replay(steps, has_ratings, has_dates)

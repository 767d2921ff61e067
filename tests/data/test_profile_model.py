"""Any run of imports, edits and undos leaves what a plain list of the steps says."""

import random
from dataclasses import dataclass

import pytest

from igpl_engine import read_profile
from igpl_engine.data.profile_export import backup_csv
from igpl_engine.data.profile_store import ProfileStore

FILMS = {"Fargo (1996)": "608", "Alien (1979)": "1214", "Heat (1995)": "6", "Past Lives (2023)": None}
ITEMS = ["608", "1214", "6"]
LISTS = ["seen", "watchlist", "not interested"]
TODAY = 3000


@dataclass
class Step:
    handle: int | str
    rows: list  # of (title or item, list, rating or True to add or None to remove, year or None)
    is_undone: bool = False


def expected(steps, meanings):
    state = {}
    for name, mark, value, year in (row for step in steps if not step.is_undone for row in step.rows):
        key = meanings.get(name, name) or name, mark
        earlier = state.get(key, (None, None))[1]
        if not (year and earlier and year < earlier):
            state[key] = value, year
    held = {
        mark: {
            item: value for (item, of), (value, _) in state.items() if of == mark and value and item in ITEMS
        }
        for mark in ["rated", *LISTS]
    }
    rated = held["rated"]
    return rated, held["seen"].keys() - rated, held["watchlist"].keys() - rated, set(held["not interested"])


def lists_of(profile):
    return profile.ratings, profile.seen, profile.watchlist, profile.dismissed


@pytest.mark.parametrize("seed", range(12))
def test_the_store_agrees_with_a_list_of_steps(bundled, seed):
    pick, store, steps, meanings = random.Random(seed).choice, ProfileStore(), [], dict(FILMS)
    me = store.id_of(store.create("me"))
    for _ in range(30):
        action, item, mark = (
            pick(["click", "click", "import", "undo", "answer"]),
            pick(ITEMS),
            pick(["rated", *LISTS]),
        )
        if action == "click":
            value = pick([None, 1, 2.5, 5])
            if value is None:
                key = store.unmark(me, bundled, item, mark)
            else:
                key = (
                    store.rate(me, bundled, item, value)
                    if mark == "rated"
                    else store.mark(me, bundled, item, mark)
                )
            steps.append(Step(key, [(item, mark, value, TODAY)]))
        elif action == "import":
            marks = [pick(["rated", mark]) for _ in range(pick([1, 2, 4]))]
            rows = [(pick(list(FILMS)), of, pick([2, 4]), pick([None, 2010, 2020])) for of in marks]
            lines = [
                f"{t},{of},{v if of == 'rated' else ''},{f'{y}-01-01' if y else ''}" for t, of, v, y in rows
            ]
            store.add_import(me, bundled, "\n".join(["title,list,rating,date", *lines]).encode())
            steps.append(Step(store.imports(me)[0].id, rows))
        elif action == "undo" and steps:
            step = pick(steps)
            if isinstance(step.handle, str):
                store.undo(me, step.handle)
            else:
                (store.redo_import if step.is_undone else store.undo_import)(me, step.handle)
            step.is_undone = isinstance(step.handle, str) or not step.is_undone
        elif len(report := store.load(me, bundled).report):
            row, answer = pick(list(report.itertuples())), pick([None, item])
            store.confirm(me, bundled, row.row, answer)
            meanings[f"{row.title} ({row.year})"] = answer
        assert lists_of(store.load(me, bundled)) == expected(steps, meanings)

    profile = store.load(me, bundled)
    restored = read_profile(backup_csv(profile, bundled).encode(), bundled)
    assert (lists_of(restored), restored.times) == (lists_of(profile), profile.times)
    assert backup_csv(restored, bundled) == backup_csv(profile, bundled)

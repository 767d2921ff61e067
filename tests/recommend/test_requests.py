"""Named items, unknown ids and fresh events."""

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.core.merging import with_events
from igpl_engine.recommend.people import find_person
from tests.builders import table_of

MINE = {"1": 4.5, "47": 3.5, "2571": 5, "1214": 5, "597": 1}


def test_only_and_without_choose_items_and_change_no_score(each):
    top = each.recommend(MINE, 5)
    stock = [top.item[3], 108, top.item[0], "1"]  # 108 has very few ratings, and 1 is rated
    only = each.recommend(MINE, filters=igpl.Filters(only=stock))
    assert set(only.item) == {top.item[0], top.item[3], "108"}
    assert only.set_index("item").score[top.item[3]] == pytest.approx(top.score[3], abs=1e-4)
    without = each.recommend(MINE, 3, filters=igpl.Filters(without=top.item[:2], whole_series=True))
    assert not set(without.item) & set(top.item[:2])
    assert each.recommend(MINE, filters=igpl.Filters(only=[])).empty


@pytest.mark.parametrize(
    ("clean", "messy"),
    [
        (MINE, MINE | {"gone": 4}),
        (["1", "47"], ["1", "gone", 47, "gone"]),
        (igpl.Profile(MINE), igpl.Profile(MINE, dismissed={"gone"})),
        (igpl.Activity("7", ["47"]), igpl.Activity("7", [{"item": "gone", "rating": 2}, "47"])),
    ],
)
def test_unknown_ids_are_skipped_and_reported(default, clean, messy):
    with pytest.warns(igpl.UnknownItemsWarning, match="'gone', 'lost'"):
        listed = default.recommend(messy, filters=igpl.Filters(without=["lost"]))
    assert listed.attrs["unknown"] == ("gone", "lost")
    pd.testing.assert_frame_equal(listed, default.recommend(clean))


def test_a_stranger_with_no_events_gets_what_is_popular_lately(default):
    lately = default.recommend(igpl.Activity("someone new"))
    pd.testing.assert_frame_equal(lately, default.recommend([]))
    assert set(lately.item) != set(default.recommend({}).item)
    pd.testing.assert_frame_equal(default.recommend(igpl.Activity("7")), default.recommend("7"))


@pytest.mark.parametrize("is_rated", [True, False])
@pytest.mark.parametrize("seed", range(5))
def test_fresh_events_give_the_history_that_the_table_will_give(is_rated, seed):
    random = np.random.default_rng(seed)

    def rows(items):
        ratings = random.choice([1, 3, 5, None] if is_rated else [None], len(items))
        times = 10**9 + random.choice(10**6, len(items), replace=False)
        return [
            ("ann", f"i{item}", *rest) for item, *rest in zip(items, ratings, times.tolist(), strict=True)
        ]

    others = [("bob", f"i{item}", 1 + item % 5 if is_rated else None, 10**9) for item in range(8)]
    table, fresh = table_of(others + rows(range(5))), rows(random.integers(0, 8, 10))
    events = [{"item": item, "rating": rating, "timestamp": time} for _, item, rating, time in fresh]
    merged = table
    for row in fresh:
        merged = with_events(merged, table_of([row])).dataset
    now, later = find_person(table, igpl.Activity("ann", events)).history, find_person(merged, "ann").history
    for field in ("items", "ratings", "times", "weights"):
        np.testing.assert_array_equal(getattr(now, field), getattr(later, field))

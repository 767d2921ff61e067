"""Repeats, sessions and baskets, each beside the same thing in plain Python."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.core.dataset import DAY
from igpl_engine.graph.baskets import by_basket
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import History
from igpl_engine.signals.families import sessions
from igpl_engine.signals.families.transitions import AFTER, AROUND, BEFORE
from tests.signals.reading import close, dense, features_of, raw_signals


def table(rows, *columns):
    return igpl.load_dataset(pd.DataFrame(rows, columns=["user", "item", *columns]))


@pytest.fixture(scope="module")
def shop():
    rng = np.random.default_rng(0)
    rows = [
        (user, item, 10**9 + day * DAY, f"{user}-{day}", 1)
        for user in range(40)
        for day in rng.choice(200, 8, False)
        for item in rng.choice(np.arange(user % 5, user % 5 + 15), rng.integers(1, 6), False)
    ]
    return table(rows, "timestamp", "basket", "quantity")


@pytest.mark.slow
def test_the_numbers_of_own_items_count_visits_and_days(shop):
    own, found = events_of(shop).of_user(3), features_of(shop, events_of(shop).history(3))[0]
    visits, today = np.unique(own.timestamps)[::-1], shop.arrays.timestamps.max()
    for item in np.unique(own.items):
        ago = np.flatnonzero(np.isin(visits, own.timestamps[own.items == item]))
        days, fading = (today - visits) / DAY, 0.9 ** np.arange(len(visits))
        by_day = 0.5 ** (days / 60)
        expected = {
            "is_own": 1,
            "visits": np.log(len(ago)) / 2,
            "visits_since": np.log1p(ago[0]) / 2,
            "visits_since_first": np.log1p(ago[-1]) / 2,
            "in_visit_before": 1 in ago,
            "fading2": np.log(fading[ago].sum() / fading.sum() + 0.005) / 2 + 1.5,
            "two_months": np.log(by_day[ago].sum() / by_day.sum() + 0.005) / 2 + 1.5,
            "days_since": np.log1p(days[ago[0]]) / 3,
            "gap": np.log1p(np.diff(days[ago]).mean() if len(ago) > 1 else 0) / 3,
            "all_visits": np.log(len(visits)) / 2,
            "idle_days": np.log1p(days[0]) / 3,
        }
        row = found.loc[item, [f"repeats.{name}" for name in expected]]
        assert row.tolist() == pytest.approx(list(map(float, expected.values())), abs=1e-5)
    assert found["repeats.is_own"].sum() == len(np.unique(own.items))


@pytest.mark.slow
@pytest.mark.parametrize("back", [1, 2])
def test_the_odds_of_a_repeat_follow_the_tables_own_habit(back):
    rng, rows = np.random.default_rng(0), []
    for user in range(400):
        items = list(rng.choice(200, 4, False))
        rows += [(user, item, order) for order, item in enumerate([*items, items[-back]])]
    dataset, history = table(rows, "order"), History.in_order(np.arange(4))
    assert features_of(dataset, history)[0]["repeats.log_odds"][:4].argmax() == 4 - back


@pytest.mark.slow
def test_sessions_count_transitions_as_they_happened_and_walk_along_them():
    rng = np.random.default_rng(0)
    lines = [rng.choice(25, 6) for _ in range(200)]
    lines = [line for line in lines if not ((line[2:] == line[1:-1]) & (line[2:] == line[:-2])).any()]
    dataset = table(
        [(user, *click[::-1]) for user, line in enumerate(lines) for click in enumerate(line)], "order"
    )
    numbers, history = dataset.item_ids.astype(int), History.in_order(np.array([4, 9, 4, 7]))
    counts = Counter(step for line in lines for step in pairwise(line))
    raw, _ = raw_signals(dataset, history)
    for place, item in enumerate((7, 4, 9), 1):
        close(raw(f"sessions.next{place}"), np.log1p([2 * counts[numbers[item], one] for one in numbers]) / 2)
    after, before, around = (
        dense(sessions.clicks_of(dataset).transitions, 25, k) for k in (AFTER, BEFORE, AROUND)
    )
    first, second = (steps / steps.sum(1, keepdims=True) for steps in (after + (before + around) / 2, around))
    one_step = sessions.FADING ** np.arange(3) @ first[[7, 4, 9]]
    close(raw("sessions.one_step"), one_step)
    close(raw("sessions.two_steps"), one_step @ second)
    close(raw("sessions.two_steps_of_last_click"), first[7] @ second)


def test_baskets_count_the_baskets_that_are_shared(shop):
    baskets = pd.Series(shop.arrays.items).groupby(shop.arrays.baskets).agg(set)
    history = History(np.array([5, 8]), np.full(2, np.nan, np.float32), is_basket=True)
    raw, _ = raw_signals(by_basket(shop), history)
    others = np.setdiff1d(range(len(shop.items)), history.items)
    counts = [sum(len(one & {5, 8}) for one in baskets if item in one) for item in others]
    close(raw("baskets.count")[others], np.array(counts))


def test_with_no_baskets_named_a_users_day_is_one(shop):
    days = by_basket(shop.with_split(replace(shop.arrays, baskets=None)))
    assert len(days.user_ids) == len(by_basket(shop).user_ids) > 100


@pytest.mark.slow
def test_no_huge_quantity_and_no_busy_visitor_takes_over(shop):
    events = shop.events.assign(basket=shop.arrays.baskets)
    petrol = events.drop_duplicates("user").head(2).assign(item="petrol", weight=20_000.0, basket=[1, 2])
    latest = events["timestamp"].max()
    busy = pd.DataFrame({"user": "bot", "item": [f"spam{n % 10}" for n in range(2000)], "weight": 1.0})
    busy = busy.assign(timestamp=latest - np.arange(2000), basket=3 + np.arange(2000))
    recommender = igpl.Recommender(igpl.load_dataset(pd.concat([events, petrol, busy]), weight="weight"))
    lists = [
        recommender.recommend([], 5),
        recommender.recommend(["7"], 5),
        recommender.bought_together(["7"], 5),
    ]
    assert not pd.concat(lists)["item"].str.match("spam|petrol").any()

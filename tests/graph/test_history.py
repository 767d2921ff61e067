import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.core.dataset import RatingArrays
from igpl_engine.graph.events import events_of
from igpl_engine.graph.history import Clock, History
from igpl_engine.recommend.activity import Activity
from igpl_engine.recommend.people import find_person


def events(items, times=None, baskets=None):
    times, baskets = (None if column is None else np.array(column) for column in (times, baskets))
    blank = np.full(len(items), np.nan)
    return RatingArrays(np.zeros(len(items), np.int32), np.array(items), blank, times, baskets=baskets)


def test_the_log_has_every_event_in_order_and_follows_take_and_then():
    history = History.of(events([7, 3, 7, 5], [30, 20, 10, 20], [2, 1, 0, 1]), 4, is_dated=True)
    assert (history.items.tolist(), history.times.tolist()) == ([3, 5, 7], [20, 20, 30])
    assert history.weights.tolist() == [1, 1, 2] and history.clock is Clock.DATES
    assert [column.tolist() for column in history.log[:3]] == [[7, 3, 5, 7], [10, 20, 20, 30], [0, 1, 1, 2]]
    assert history.without(2).log.items.tolist() == [3, 5]
    longer = history.without(0).then(History.of(events([3, 7], [50, 25]), is_dated=True))
    assert longer.log.items.tolist() == [7, 5, 7, 7, 3] and longer.log.baskets.tolist() == [0, 1, 0, 2, 0]
    assert (longer.user, longer.clock, longer.weights.tolist()) == (4, Clock.DATES, [1, 1, 3])
    ordered = history.then(History.in_order(np.array([9, 3])))
    assert ordered.log.items.tolist() == [7, 3, 5, 7, 9, 3] and ordered.clock is Clock.ORDER
    timeless = history._replace(times=None)
    assert timeless.clock is Clock.NONE and timeless.log.times is None


def table(rated):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"user": rng.integers(0, 9, 300), "item": rng.integers(0, 20, 300)})
    frame["timestamp"] = 1_600_000_000 + rng.integers(0, 10**7, 300)
    return igpl.load_dataset(frame.assign(rating=rng.integers(1, 6, 300)) if rated else frame)


def test_the_grouping_kernel_agrees_with_the_merge():
    grouped = events_of(table(rated=False))
    for user in range(grouped.n_users):
        pairs, history = grouped.pairs.take(grouped.pairs.users == user), grouped.history(user)
        pairs = pairs.take(np.argsort(pairs.items))
        np.testing.assert_equal(
            (pairs.items, pairs.timestamps, pairs.weights), (history.items, history.times, history.weights)
        )


@pytest.mark.parametrize("rated", [False, True])
@pytest.mark.parametrize("length", [5, 6, 12])
def test_ids_keep_their_order_however_they_come(rated, length):
    dataset, ids = table(rated), [str(item) for item in range(length, 0, -1)]
    for who in (ids, Activity(events=ids), [{"item": item, "weight": 1} for item in ids]):
        history = find_person(dataset, who).history
        assert dataset.item_ids[history.log.items].tolist() == ids
        assert (history.recency, history.clock) == (1, Clock.ORDER)


def test_undated_events_follow_the_table_closely():
    dataset = table(rated=False)
    history = find_person(dataset, Activity("3", ["2", "1"])).history
    assert history.clock is Clock.DATES and dataset.item_ids[history.log.items[-2:]].tolist() == ["2", "1"]
    assert history.times.max() == dataset.arrays.timestamps.max() + 2

import numpy as np
import pandas as pd
import pytest

from igpl_engine import load_dataset
from igpl_engine.datasets import summary
from igpl_engine.datasets.summary import summarise
from tests.builders import table_of


def test_the_summary_equals_plain_pandas(monkeypatch):
    monkeypatch.setattr(summary, "_CHUNK", 7001)
    dataset = load_dataset()
    found, ratings = summarise(dataset), dataset.ratings
    assert found.density == pytest.approx(100_004 / (671 * 9066))
    assert dict(found.distribution.to_numpy()) == ratings.rating.value_counts().to_dict()
    for tail, counts in (
        (found.users, ratings.user.value_counts()),
        (found.items, ratings.item.value_counts()),
    ):
        assert tail.curve["count"].tolist() == counts.iloc[tail.curve["rank"] - 1].tolist()
        assert (tail.curve["rank"].iloc[-1], tail.median) == (len(counts), counts.median())
    monthly = ratings.set_index(pd.to_datetime(ratings.timestamp, unit="s")).resample("MS").size()
    assert (found.period, found.over_time["count"].tolist()) == ("month", monthly.tolist())
    assert found.over_time.timestamp.tolist() == monthly.index.tolist()

    most_rated = ratings.item.value_counts().index[:5]
    grid = ratings[ratings.item.isin(most_rated)].pivot(index="item", columns="user", values="rating")
    expected = grid.reindex(index=most_rated, columns=found.busiest.columns)
    np.testing.assert_array_equal(found.busiest[:5], expected)
    assert expected.isna().any(axis=None)
    assert found.busiest.columns[0] == ratings.user.value_counts().index[0]


@pytest.mark.parametrize(
    ("times", "period", "counted"),
    [
        (["2024-01-01", "", "2024-03-01"], "day", 2),
        (["2024-01-01"] * 3, "hour", 3),
        (["1901-01-01", "2024-01-01", "2024-01-01"], "year", 3),
        (["", "", ""], None, 0),
    ],
)
def test_three_continuous_ratings(times, period, counted):
    rows = {"user": list("aab"), "item": list("xyx"), "rating": [-9.71, 0.33, 8.2], "time": times}
    found = summarise(load_dataset(pd.DataFrame(rows)))
    assert found.distribution["count"].iloc[[0, -1]].tolist() == [1, 1]
    assert found.distribution["count"].sum() == 3
    np.testing.assert_array_equal(found.busiest, [[-9.71, 8.2], [0.33, np.nan]])
    assert found.period == period
    assert (found.over_time["count"].sum() if period else 0) == counted


def test_a_log_has_repeats_and_no_rating_figures():
    rows = [("a", "x", None, n + 1) for n in range(12)] + [("a", "y", None, 13), ("b", "x", None, 1)]
    found = summarise(table_of(rows, times_are_order=True))
    assert (found.rows, found.ratings, found.pairs, found.density) == (14, 0, 3, 0.75)
    assert found.mean is found.distribution is found.over_time is None
    assert found.repeats["count"].tolist() == [2, *[0] * 8, 1]
    np.testing.assert_array_equal(found.busiest, [[12, 1], [1, np.nan]])


def test_a_mixed_table_averages_only_its_ratings():
    found = summarise(table_of([("a", "x", 5, None), ("a", "y", None, None), ("b", "x", 2, None)]))
    assert (found.rows, found.ratings, found.mean, found.repeats) == (3, 2, 3.5, None)
    assert found.distribution["count"].tolist() == [0, 1, 0, 0, 1]

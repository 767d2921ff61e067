import pandas as pd

from igpl_engine.core.merging import with_events, with_items
from tests.builders import table_of


def test_new_events_follow_each_users_own_order():
    log = table_of([("a", "x", None, 1), ("a", "y", None, 2), ("b", "x", None, 1)], times_are_order=True)
    new = table_of([("a", "late", None, 2000), ("a", "x", None, 1000), ("c", "x", None, 3000)])
    events = with_events(log, new).dataset.events
    assert events.values[3:].tolist() == [["a", "x", 3], ["a", "late", 4], ["c", "x", 1]]


def test_a_log_that_gets_ratings_keeps_one_row_a_pair():
    log = table_of([("a", "x", None, 1), ("a", "x", None, 2), ("a", "y", None, 9)])
    merged = with_events(log, table_of([("a", "y", 4, 3)]))
    assert merged.dataset.events.fillna(0).values.tolist() == [["a", "x", 0, 2], ["a", "y", 4, 3]]
    assert (merged.taken, merged.replaced) == (1, 2)


def test_items_keep_their_types_whichever_side_knows_a_detail():
    table = table_of([("a", "x", 1, None)])
    table.items["popularity"] = pd.array([3], "Int64")
    given = pd.DataFrame({"item": ["y"], "popularity": pd.array([0.5], "Float64"), "brand": ["Acme"]})
    items = with_items(table, given, overwrite=True).items
    assert list(map(str, items.dtypes)) == ["str", "str", "Int64", "str", "Float64", "str"]
    assert items.drop(columns="year").values.tolist() == [["x", "x", "", 3, ""], ["y", "y", "", 0.5, "Acme"]]

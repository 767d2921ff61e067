import numpy as np
import pandas as pd
import pytest

from igpl_engine import Recommender
from igpl_engine.reading.ids import find_ids
from tests.reading.test_table import load

KNOWN = pd.Index(["1", "007", "2.0", "2", "Zoë"])


@pytest.mark.parametrize(
    ("values", "positions"),
    [
        ([" 1", "1.0", "1 ", 1, 1.0, np.int64(1)], [0] * 6),
        (["007", "7", "2.0", 2.0, "Zoe\u0308"], [1, -1, 2, 3, 4]),
        (pd.Series([1, None, 2.5], dtype="Float64"), [0, -1, -1]),
        (pd.Series([2, None], dtype="Int64"), [3, -1]),
        (pd.Series(["1", None], dtype="category"), [0, -1]),
        ([None, pd.NA], [-1, -1]),
        ([], []),
    ],
)
def test_ids_are_found_as_loading_reads_them(values, positions):
    assert find_ids(KNOWN, values).tolist() == positions


def test_a_point_and_a_zero_go_only_from_whole_numbers():
    dataset = load("user,item\n1,1.0\n1.0,1.1")
    assert (dataset.user_ids.tolist(), dataset.item_ids.tolist()) == (["1"], ["1.0", "1.1"])


def test_predict_reads_ids_as_loading_does(bundled):
    predict = Recommender(bundled).predict
    plain = predict(pd.DataFrame({"user": ["1", "1", "nobody"], "item": "2571"}))["predicted_rating"]
    assert plain[0] != plain[2]
    for users in [" 1", "1.0", None], pd.array([1, 1, None], "Float64"):
        assert predict(pd.DataFrame({"user": users, "item": 2571.0}))["predicted_rating"].equals(plain)

import numpy as np
import pandas as pd
import pytest

from igpl_engine import IgplError
from igpl_engine.networks.node_features import choose_features, feature_table

ITEMS = pd.DataFrame(
    {
        "brand": pd.array(["Zed|Acme", "Acme", "", None], "str"),
        "price": pd.array([1, 1, 9.5, None], "Float64"),
        "notes": "",
    }
)


def test_text_gives_a_flag_for_each_value_and_numbers_one_for_their_range():
    features = choose_features(ITEMS, ["brand", "price"])
    table = feature_table(ITEMS, features)
    assert [feature.value for feature in features[:2]] == ["Acme", "Zed"]
    assert table[:, :2].tolist() == [[1, 1], [1, 0], [0, 0], [0, 0], [0, 0]]
    assert table[:, 2:].sum(1).tolist() == [1, 1, 1, 0, 0]
    assert table[:3, 2:].argmax(1).tolist() == [0, 0, len(features) - 3]


def test_another_catalogue_is_read_by_the_first_ones_values_and_ranges():
    features = choose_features(ITEMS, ["price", "brand"])
    table = feature_table(pd.DataFrame({"price": [-5, 1e9]}), features)
    assert [np.flatnonzero(row).tolist() for row in table] == [[0], [len(features) - 3], []]


@pytest.mark.parametrize(
    ("column", "message"), [("colour", "Choose from brand, price"), ("notes", "no notes")]
)
def test_a_column_that_is_missing_or_empty_is_named(column, message):
    with pytest.raises(IgplError, match=message):
        choose_features(ITEMS, [column])

"""A score's parts add up to it, and each can be seen and switched off."""

import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl

MINE = {"1": 4.5, "47": 3.5, "2571": 5, "1214": 5, "597": 1}
BOOST = {"genres": {"Drama": 2, "Action": 0.5}}


@pytest.mark.parametrize("who", [MINE, {}])
@pytest.mark.parametrize(
    "settings",
    [{}, {"boost": BOOST, "discovery": 0.7}, {"only": ["1", "6", "318"], "again": True, "boost": BOOST}],
)
def test_the_parts_add_up_to_the_score_in_the_list(each, who, settings):
    for order in ["score", "rating", "liking"] if "only" in settings else [None]:
        filters = igpl.Filters(**settings, order_by=order)
        listed = each.recommend(who, 3, filters=filters)
        sums = [each.breakdown(who, item, filters=filters).contribution.sum() for item in listed.item]
        np.testing.assert_allclose(sums, listed.score, atol=1e-4)


def test_each_rule_has_its_own_part(default):
    parts = default.breakdown(MINE, "318", filters=igpl.Filters(boost=BOOST, discovery=1))
    parts = parts.set_index("part").contribution
    assert parts["boost"] == pytest.approx(np.log(2)) and parts["hidden gems"] < -1
    assert len(parts.index.intersection(list(default.parts))) > 3


def test_signals_come_as_named_columns(default):
    frame = default.signals(MINE, ["318", "1"])
    assert frame.item.tolist() == ["318", "1"] and frame.columns.is_unique
    assert np.isfinite(frame.iloc[:, 2:].to_numpy()).all() and frame.shape[1] > 50


def test_a_part_that_is_off_changes_the_scores_of_that_recommender_alone(default):
    usual = default.recommend(MINE)
    parts = default.breakdown(MINE, usual.item[0]).set_index("part").contribution
    family = parts[parts.index.isin(list(default.parts))].drop("subgraph").idxmax()
    lacking = default.without("subgraph")
    assert lacking.score(MINE, usual.item[:1]).score[0] == pytest.approx(
        parts.drop("subgraph").sum(), abs=1e-4
    )
    left = set(lacking.without([family]).breakdown(MINE, usual.item[0]).part)
    assert not left & {family, "subgraph"}
    pd.testing.assert_frame_equal(default.recommend(MINE), usual)
    with pytest.raises(igpl.IgplError, match="no part 'luck'"):
        default.without(["luck"])

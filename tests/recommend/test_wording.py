import numpy as np
import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine.core.dataset import HALF_STARS, STARS, Scale
from igpl_engine.recommend.wording import feelings, in_words, told


def words(*rows):
    return tuple(map(in_words, told(pd.DataFrame(rows, columns=["title", "rating", "effect"]), HALF_STARS)))


@pytest.mark.parametrize(
    ("scale", "ratings"), [(HALF_STARS, [2.5, 3.5, 4]), (STARS, [2, 3, 4]), (Scale(-10, 10), [-1, 0, 5])]
)
def test_ratings_are_felt_alike_on_any_scale(scale, ratings):
    assert feelings([*ratings, np.nan], scale).tolist() == [-1, 0, 1, 0]


def test_what_would_read_backwards_is_left_out():
    lifting = (
        ("Hated", 0.5, 0.9),
        ("Middling", 3, 0.6),
        ("Loved", 5, 0.5),
        ("Seen", np.nan, 0.4),
        ("Slight", 5, 0.01),
    )
    assert words(*lifting, ("Dull", 2, -0.3), ("Adored", 5, -0.8)) == ("Loved (5); Seen", "Dull (2)")
    assert words(*lifting[:2]) == ("Middling (3)", "")


def test_a_list_never_gives_a_dislike_as_its_reason_or_a_favourite_against_it(bundled):
    listed = igpl.Recommender(bundled).recommend("73", reasons=True)
    because, despite = (
        listed[column].str.extractall(r"\(([0-5](?:\.5)?)\)(?:;|$)")[0].astype(float)
        for column in ("because", "despite")
    )
    assert len(because) >= 10
    assert (because >= 3).all()
    assert (despite < 3).all()

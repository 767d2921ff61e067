from itertools import combinations

import numpy as np
import pytest
from plotly.colors import hex_to_rgb

from igpl_engine.core.dataset import STARS, Scale
from igpl_engine.ui.plots.theme import RATING_COLOURS, rating_colours

# Viénot, Brettel and Mollon (1999), on linear RGB.
WITHOUT_RED = [[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]]
WITHOUT_GREEN = [[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]]


@pytest.mark.parametrize("vision", [np.eye(3), WITHOUT_RED, WITHOUT_GREEN])
def test_five_stars_stay_apart_for_the_colour_blind(vision):
    colours = np.array([hex_to_rgb(colour) for colour in rating_colours(np.arange(1, 6), STARS)]) / 255
    seen = (colours**2.2 @ np.transpose(vision)).clip(0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(one - other) for one, other in combinations(seen, 2)) > 0.2


def test_any_scale_spans_the_colours():
    assert tuple(rating_colours(np.linspace(-10, 10, 5), Scale(-10, 10))) == RATING_COLOURS

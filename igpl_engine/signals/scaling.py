"""From raw signals to features that mean the same on any data set.

A signal is measured against its size over the history's reference items: the unmet items with the best
first guess in the whole catalogue. No filter changes those, so no filter changes a score.
"""

import numpy as np

from igpl_engine.runtime.compiler import helper, kernel
from igpl_engine.signals.facts import AGE, CROWD, FACTS, FAME, FORECAST, LATENESS, SIZE
from igpl_engine.signals.features import (
    BEST_ANGLE,
    BEST_NEAR,
    FITTED,
    GROUPS,
    ITSELF,
    LINKED,
    MET_BY,
    MOVE,
    NARROW_ANGLE,
    NEAR,
    OTHERS,
    RIDGE,
    SPREAD,
    TAGS,
    TASTE,
    USERS,
    WORDS,
)
from igpl_engine.signals.index import Index
from igpl_engine.signals.spreading import CLOSE_JUST_NOW, CLOSE_LATE, CLOSE_LATELY
from igpl_engine.signals.standing import STANDINGS
from igpl_engine.signals.views import ALL, DISLIKED, JUST_NOW, LAST, LATELY, LIKED, STRONG, VIEWS

# After the scaled signals come an item's facts, some plain signals, comparisons, the history's facts, and
# the standings of the item and of the history.
_PLAIN = SPREAD + FACTS
_COMPARED = _PLAIN + 12
_OF_HISTORY = _COMPARED + 12
_STANDING = _OF_HISTORY + 14
FEATURES = _STANDING + 2 * STANDINGS
f32 = np.float32


def _timely() -> np.ndarray:
    mask = np.zeros(FEATURES, bool)
    groups = mask[:SPREAD].reshape(GROUPS, VIEWS)
    groups[:, LATELY:] = groups[MOVE:TAGS] = True
    groups[USERS] = groups[OTHERS] = False
    mask[[CLOSE_LATELY, CLOSE_JUST_NOW, CLOSE_LATE]] = mask[SPREAD + LATENESS : _PLAIN] = True
    mask[_PLAIN + 9 : _COMPARED] = mask[_COMPARED + 7 : _OF_HISTORY] = True
    mask[_OF_HISTORY + 9 : _STANDING] = True
    return mask


TIMELY = _timely()  # the features that rest on times


@helper
def _squeezed(value: np.float32) -> np.float32:
    """Like the value near 0, and like its fourth root far from 0."""
    root = np.sqrt(np.sqrt(f32(1) + value * value))
    return value / (root * np.sqrt(root))


@helper
def _scales(rows: np.ndarray, references: int) -> np.ndarray:
    squares = np.zeros(SPREAD, np.float64)
    for row in range(references):
        for column in range(SPREAD):
            squares[column] += np.float64(rows[row, column]) ** 2
    scales = np.empty(SPREAD, np.float32)
    for column in range(SPREAD):
        group, view = divmod(column, VIEWS)
        by_feeling = view in (LIKED, DISLIKED) and group not in (USERS, OTHERS)
        square = squares[group * VIEWS + ALL if by_feeling else column] / max(references, 1)
        scales[column] = 2.5 / np.sqrt(square) if square > 1e-30 else 0
        if group == ITSELF:
            scales[column] = 30
    return scales


@kernel
def scaled_features(
    index: Index,
    items: np.ndarray,
    views: np.ndarray,
    candidates: np.ndarray,
    rows: np.ndarray,
    references: int,
    closest: float,
    staleness: float,
) -> np.ndarray:
    """[candidates, FEATURES], where the first `references` of the candidates are the reference items."""
    facts, typical, length = index.facts, f32(index.figures[2]), f32(len(items))
    scales, features = _scales(rows, references), np.empty((len(candidates), FEATURES), np.float32)
    own, recent, usual = np.zeros(FACTS, np.float32), np.zeros(FACTS, np.float32), np.zeros(FACTS, np.float32)
    shares, last, unheard = np.zeros(VIEWS, np.float32), f32(0), f32(0)
    standing, hottest = np.zeros(STANDINGS, np.float32), f32(0)
    for source in range(len(items)):
        for kind in range(STANDINGS):
            standing[kind] += views[source, ALL] * index.standings[items[source], kind]
        for fact in range(FACTS):
            own[fact] += views[source, ALL] * facts[items[source], fact]
            recent[fact] += views[source, JUST_NOW] * facts[items[source], fact]
        for view in range(VIEWS):
            shares[view] += views[source, view]
        last = max(last, views[source, LAST])
        unheard += views[source, ALL] * f32(facts[items[source], SIZE] == 0)
    for row in range(references):
        for fact in range(FACTS):
            usual[fact] += facts[candidates[row], fact] / references
        hottest = max(hottest, facts[candidates[row], SIZE] + facts[candidates[row], FORECAST])
    is_dated, grip = f32(len(index.calendar) > 0), f32(min(6 * index.figures[4], 2))
    of_history = (
        np.log(length + f32(0.5)) / f32(2) - f32(1),
        own[SIZE] - typical,
        (usual[SIZE] - typical) * f32(0.5),
        unheard,
        shares[LIKED],
        shares[DISLIKED],
        shares[STRONG],
        f32(np.log(closest * np.sqrt(length) * np.exp(own[SIZE] / 2) + 0.02) + 1),
        f32(scales[TAGS * VIEWS] > 0),
        shares[LAST],
        last,
        is_dated * f32(0.5 + min(index.figures[3], 1.5)),
        grip,
        f32(staleness),
    )
    for row in range(len(candidates)):
        raw, out, known = rows[row], features[row], facts[candidates[row]]
        for column in range(SPREAD):
            out[column] = _squeezed(raw[column] * scales[column]) * f32(0.7)
        for fact in range(FACTS):
            out[SPREAD + fact] = known[fact]
        size = known[SIZE]
        out[SPREAD + SIZE], out[SPREAD + FAME] = min(size, 6) / 2 - 1.5, (known[FAME] - size) / 2
        plain = (
            f32(10) * length * raw[RIDGE * VIEWS],
            f32(20) * length * raw[FITTED * VIEWS],
            f32(30) * raw[BEST_NEAR],
            f32(3) * raw[BEST_ANGLE] ** 2,
            f32(4) * raw[LINKED],
            f32(2) * raw[MET_BY],
            raw[TASTE],
            f32(4) * raw[TAGS * VIEWS],
            f32(4) * length * raw[WORDS * VIEWS],
            f32(20) * raw[(MOVE + 1) * VIEWS + JUST_NOW],
            f32(30) * raw[NEAR * VIEWS + LAST],
            f32(4) * raw[NARROW_ANGLE * VIEWS + LAST],
        )
        compared = (
            known[FAME] - typical,
            known[FAME] - own[FAME],
            size - usual[SIZE],
            f32(size == 0),
            f32(index.ranks[candidates[row]] < len(index.ridge_units)),
            abs(known[CROWD] - own[CROWD]),
            abs(known[AGE] - own[AGE]),
            (known[FAME] - recent[FAME]) * shares[LAST],
            f32(2) * (known[LATENESS] - recent[LATENESS]) * shares[LAST],
            f32(2) * abs(known[LATENESS] - recent[LATENESS]) * shares[LAST],
            abs(known[AGE] - recent[AGE]) * shares[LAST],
            grip * min(max(size + known[FORECAST] - hottest + f32(4), f32(0)), f32(5)),
        )
        for column in range(len(plain)):
            out[_PLAIN + column], out[_COMPARED + column] = (
                _squeezed(plain[column]),
                compared[column] * f32(0.7),
            )
        for column in range(len(of_history)):
            out[_OF_HISTORY + column] = of_history[column]
        for kind in range(STANDINGS):
            out[_STANDING + kind] = index.standings[candidates[row], kind]
            out[_STANDING + STANDINGS + kind] = standing[kind]
    return features

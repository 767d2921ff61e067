"""Rating scales: stated in words, read off a table's values, and converted into each other."""

import math
import re
from dataclasses import replace
from enum import Enum, auto

import numpy as np
import pandas as pd

from igpl_engine.core.dataset import Scale
from igpl_engine.core.questions import Question
from igpl_engine.errors import IgplError

ScaleLike = Scale | tuple[float, float] | str

LARGEST_RATING = 1e15
_NUMBER = r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
_RANGE = re.compile(rf"{_NUMBER}\s*(?:to|\.\.|[-–:,; ])\s*{_NUMBER}")
_OUT_OF = re.compile(r"(?:/|out of)\s*([1-9]\d{0,2})\b")
_STEPS = (1.0, 0.5, 0.25, 0.1)
_MOST_STEPS, _MOST_SLIPS = 100, 10
_MARKERS = (99, 999, 9999)
_USUAL_TOPS = (5, 10, 100)
_ENOUGH_FOR_A_SHAPE = 30


class ScaleError(IgplError):
    """A rating lies off the scale that it was read on. Stating another scale may cure it."""


class OutOf(Scale):
    """A scale stated by its top alone. A rating from 0 up to its lowest counts as the lowest."""


class Counts(Enum):
    """Whether a column that should hold ratings holds counts."""

    NO = auto()
    PERHAPS = auto()
    SURELY = auto()


def out_of(best: float) -> OutOf:
    """The scale of "4/5", "8/10" and "80%", on which all three are four stars."""
    return OutOf(best / 10, best)


def as_scale(given: ScaleLike | None) -> Scale | None:
    """The scale that an option states, as (1, 5), "1..5" or "1 to 5"."""
    if given is None:
        return None
    try:
        if isinstance(given, str):
            found = _RANGE.fullmatch(given.strip())
            scale = Scale(*map(float, found.groups() if found else ()))
        else:
            scale = given if isinstance(given, Scale) else Scale(*map(float, given))
        if -LARGEST_RATING <= scale.low < scale.high <= LARGEST_RATING:
            return scale
    except (TypeError, ValueError):
        pass
    raise IgplError(
        f"Give the scale as its lowest and then its highest rating, like 1..5, not {given!r}.", "scale"
    )


def find_scale(text: str) -> Scale | None:
    """The scale that some words state, as "Rating (1-10)" and "Score out of 100" do."""
    text = text[:200]
    if (found := _RANGE.search(text)) and 0 < float(found[2]) - float(found[1]) < math.inf:
        return Scale(float(found[1]), float(found[2]))
    found = _OUT_OF.search(text)
    return out_of(float(found[1])) if found else None


def describe(scale: Scale) -> str:
    """The scale in words that `find_scale` and `as_scale` read back exactly."""
    return " to ".join(repr(float(end)).removesuffix(".0") for end in (scale.low, scale.high))


def convert(rating: float, source: Scale, target: Scale) -> float:
    """Map lowest to lowest and highest to highest, then round to the target's step."""
    if (source.low, source.high) == (target.low, target.high):
        return rating
    span = source.high - source.low
    share = (rating - source.low) / span if span else 0.5
    above_low = share * (target.high - target.low)
    if target.step:
        above_low = math.floor(above_low / target.step + 0.5) * target.step
    return min(max(round(target.low + above_low, 10), target.low), target.high)


def settle_scale(values: np.ndarray, declared: Scale | None) -> Scale:
    """The declared scale or the one that the ratings span. Raises where that would be a guess."""
    scale = spanned_scale(values, declared)
    if declared is None and len(odd := suspects(values)):
        is_odd = np.isin(values, odd)
        others, whole = describe(spanned_scale(values[~is_odd])), describe(scale)
        share, listed = (
            f"{is_odd.sum():,} of {len(values):,} rows",
            ", ".join(f"{v:g}" for v in sorted(odd)[:_MOST_SLIPS]),
        )
        answers = {f"The scale is {others}": {"scale": others}, f"The scale is {whole}": {"scale": whole}}
        if len(odd) > 1:
            raise Question(
                f"The ratings {listed} ({share}) stand apart from the others. If they are slips, give the "
                f"scale as {others}, which leaves them out. If they are real, give the scale as {whole}.",
                "scale",
                answers,
            )
        raise Question(
            f"The rating {listed} ({share}) stands apart from the "
            f'others. If it means "not rated", say so. If it is a slip, give the scale as {others}, which '
            f"leaves it out. If it is real, give the scale as {whole}.",
            "unrated",
            {f"{listed} means unrated": {"unrated": listed}, **answers},
        )
    if scale.low == scale.high:
        raise Question(
            f"Every rating is {scale.low:g}, so the table does not say what anyone liked less. Give the "
            'scale, or choose another rating column. Give "-" as that column to read the rows as clicks.',
            "scale",
            {"Read the rows as clicks": {"rating": "-"}},
        )
    return scale


def spanned_scale(values: np.ndarray, declared: Scale | None = None) -> Scale:
    """From the lowest to the highest rating, unless declared, with the coarsest step that fits them all."""
    if declared and declared.step is not None:
        return declared
    levels, _ = _levels(values)
    scale = declared or Scale(float(levels[0]), float(levels[-1]))
    levels = np.append(levels, scale.high) - scale.low
    for step in _STEPS:
        if levels[-1] <= _MOST_STEPS * step and np.allclose(levels / step, np.round(levels / step), 0, 1e-6):
            return replace(scale, step=step)
    return scale


def suspected_unrated(values: np.ndarray) -> float | None:
    """A value that looks like "not rated" or a slip: -1 below stars, a heap of zeros, or a stray one."""
    return next(map(float, suspects(values)), None)


def suspects(values: np.ndarray) -> np.ndarray:
    """The values that stand apart from the others, the furthest first."""
    levels, counts = _levels(values)
    if len(levels) < 2:
        return levels[:0]
    low, high, total = levels[0], levels[-1], counts.sum()
    heaped = counts[0] >= max(2, total / 5) and (levels[1] > 1 or counts[0] > 3 * counts[1])
    if high > 1 and ((low == -1 and levels[1] >= 0) or (low == 0 and len(levels) > 2 and heaped)):
        return levels[:1]
    for inward, rows in ((levels[::-1], counts[::-1]), (levels, counts)):
        gap = abs(inward[0] - inward[1])
        if abs(inward[0]) in _MARKERS and gap > max(np.ptp(inward[1:]), abs(inward[0]) / 2):
            return inward[:1]
        for odd in range(min(_MOST_SLIPS, len(levels) - 3), 0, -1):  # 35 and 45, typed for 3.5 and 4.5
            rest, is_few = inward[odd:], odd == 1 or rows[:odd].sum() <= total / 10
            if is_few and len(rest) <= 20 and abs(inward[odd - 1] - rest[0]) > 3 * np.ptp(rest):
                return inward[:odd]
    few = max(1, total / 200)
    for top in _USUAL_TOPS:  # one 8 among ratings up to 5
        within = levels[levels <= top]
        is_known = total >= _ENOUGH_FOR_A_SHAPE or (high > top + 1 and (total >= 10 or (within % 1).any()))
        if is_known and top * 0.8 <= within.max(initial=0) and 0 < counts[levels > top].sum() <= few:
            return levels[levels > top][::-1]
    return levels[: int(low < 0 <= levels[1] and counts[0] <= few and total >= _ENOUGH_FOR_A_SHAPE)]


def look_like_counts(values: np.ndarray) -> Counts:
    """Counts are mostly small, with a long tail. Ratings keep to a short scale and lean to its top."""
    levels, counts = _levels(values)
    if len(levels) < 2 or counts[levels < 0].sum() > counts.sum() / 5 or levels[-1] <= 0:
        return Counts.NO
    positive = np.cumsum(counts * (levels > 0))
    middle, total = levels[np.searchsorted(positive, positive[-1] / 2)], positive[-1]
    strays = np.count_nonzero(suspects(values) > middle) if levels[-1] > _USUAL_TOPS[1] else 0
    next_highest = levels[-1 - max(1, strays)]  # the highest may be markers or slips
    if next_highest > _USUAL_TOPS[-1]:
        return Counts.SURELY if total >= _ENOUGH_FOR_A_SHAPE and middle < levels[-1] / 10 else Counts.PERHAPS
    if total >= _ENOUGH_FOR_A_SHAPE and len(levels) > 2:
        is_falling = levels[0] == 1 and counts[0] > max(total / 3, 5 * counts[-1], counts[1:].max())
        if (is_falling and not (levels % 1).any()) or next_highest > max(10, 4 * middle):
            return Counts.PERHAPS
    return Counts.PERHAPS if levels[-1] > _USUAL_TOPS[-1] and suspected_unrated(values) is None else Counts.NO


def _levels(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values but NaN, lowest first, and the rows of each. Hashing is quicker than sorting."""
    counts = pd.Series(values, copy=False).value_counts(sort=False).sort_index()
    return counts.index.to_numpy(), counts.to_numpy()

"""The scales that people rate on, and conversion between them."""

import math
import re

from igpl_engine.core.dataset import Scale
from igpl_engine.errors import IgplError

ScaleLike = Scale | tuple[float, float] | str

_NUMBER = r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
_RANGE = re.compile(rf"{_NUMBER}\s*(?:to|\.\.|[-–:,])\s*{_NUMBER}")
_OUT_OF = re.compile(r"(?:/|out of)\s*([1-9]\d{0,2})\b")


class ScaleError(IgplError):
    """A rating lies off the scale that it was read on. Stating another scale may cure it."""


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


class OutOf(Scale):
    """A scale stated by its top alone. A rating from 0 up to its lowest counts as the lowest."""


def out_of(best: float) -> OutOf:
    """The scale of "4/5", "8/10" and "80%", on which all three are four stars."""
    return OutOf(best / 10, best)


def describe(scale: Scale) -> str:
    """The scale in words that `find_scale` reads back exactly."""
    return " to ".join(repr(float(end)).removesuffix(".0") for end in (scale.low, scale.high))


def find_scale(text: str) -> Scale | None:
    """The scale that some words state, as "Rating (1-10)" and "Score out of 100" do."""
    text = text[:200]
    if (found := _RANGE.search(text)) and 0 < float(found[2]) - float(found[1]) < math.inf:
        return Scale(float(found[1]), float(found[2]))
    found = _OUT_OF.search(text)
    return out_of(float(found[1])) if found else None

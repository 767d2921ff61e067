"""What a kind of event, such as a view or a purchase, is worth."""

import re
from collections.abc import Mapping
from typing import Any

from igpl_engine.reading.headings import EVENT, plain_heading

HAS_KINDS = "has_kinds"  # the key in `Dataset.reading`, for a table that began with no file of events
_CART = "(shopping)?(cart|basket|bag|warenkorb)"
_LIST = "(wish|watch|play)?list|favou?rites?"
_ADD, _REMOVE = "add(ed)?(to)?", "(removed?|deleted?)(from)?"
_PURCHASE = 5.0
# A negative weight takes earlier rows back.
_WEIGHTS = {
    "(order|purchase)?(refund|return|cancell?)(s|ed|ation)?|"
    "(refund|return|cancell?)(ed)?(order|purchase)|retoure?|storno": -_PURCHASE,
    f"{_REMOVE}{_CART}|{_CART}{_REMOVE}": -3.0,
    f"un(like|fav|favou?rite|save|follow|bookmark|subscribe)(s|d|ed)?|{_REMOVE}({_LIST})?": -2.0,
    "(dislike|impression|skip|hide|ignore)(s|d|ped)?|notinterested|thumbs?down": 0.0,
    "(ecommerce|inapp|placed?|completed?)?(purchase|order|transaction|conversion|sale)(s|d|ed)?"
    "(placed|completed?|paid)?|checkoutcompleted?|buys?|bought|kauf|gekauft": _PURCHASE,
    f"({_ADD})?{_CART}s?({_ADD})?|(begin|start(ed)?|initiate)?checkout(started)?": 3.0,
    "(like|fav|favou?rite|wish|save|bookmark|share|collect|comment|follow|subscribe)(s|d|ed)?|thumbs?up|"
    f"({_ADD})?({_LIST})({_ADD})?": 2.0,
    "(view|click|select|visit|play|listen|watch|read|open)(s|ed)?|seen|pv|rat(e|ed|ing)|": 1.0,
}
_OBJECTS = re.compile("(item|product|content|page|detail)s?")  # "view_item" and "Product Viewed" are views


def usual_weight(kind: str) -> float | None:
    """The weight of a kind that is known by its whole plain name, so "returningvisit" is no return."""
    action = _OBJECTS.sub("", kind)
    known = (weight for pattern, weight in _WEIGHTS.items() if kind and re.fullmatch(pattern, action))
    return next(known, None)


def kind_unit(reading: Mapping[str, Any], has_ratings: bool) -> float:
    """What the usual weights are multiplied by for rows that join a table.

    A log whose file named no kinds is taken for one of purchases. So a purchase weighs what its rows weigh,
    and a refund takes back one of them and not five.
    """
    has_kinds = EVENT in reading.get("columns", {}) or reading.get(HAS_KINDS)
    return 1.0 if has_kinds or has_ratings else 1 / _PURCHASE


def weight_of_kind(kind: str, reading: Mapping[str, Any], has_ratings: bool) -> float:
    """What an event of this kind weighs in a table. An unknown kind weighs like a view."""
    kind, chosen = plain_heading(kind), reading.get("event_weights") or {}
    usual = usual_weight(kind)
    return chosen.get(kind, (1.0 if usual is None else usual) * kind_unit(reading, has_ratings))


def are_event_kinds(cells: list[str]) -> bool:
    kinds = set(cells)
    if len(kinds) > 12:
        return False
    known = {kind for kind in kinds if usual_weight(plain_heading(kind)) is not None}
    return sum(cell in known for cell in cells) > 0.6 * len(cells)

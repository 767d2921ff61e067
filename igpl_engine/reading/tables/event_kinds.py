"""What a kind of event, such as a view or a purchase, is worth."""

import re

from igpl_engine.reading.headings import plain_heading

_CART = "(shopping)?(cart|basket|bag|warenkorb)"
_LIST = "(wish|watch|play)?list|favou?rites?"
_ADD, _REMOVE = "add(ed)?(to)?", "(removed?|deleted?)(from)?"
# A negative weight takes earlier rows back.
_WEIGHTS = {
    "(order|purchase)?(refund|return|cancell?)(s|ed|ation)?|(refund|return|cancel)(order|purchase)|"
    "retoure?|storno": -5.0,
    f"{_REMOVE}{_CART}|{_CART}{_REMOVE}": -3.0,
    f"un(like|fav|favou?rite|save|follow|bookmark|subscribe)(s|d|ed)?|{_REMOVE}({_LIST})?": -2.0,
    "(dislike|impression|skip|hide|ignore)(s|d|ped)?|notinterested|thumbs?down": 0.0,
    "(ecommerce|inapp|placed?|completed?)?(purchase|order|transaction|conversion|sale)(s|d|ed)?"
    "(placed|completed?|paid)?|checkoutcompleted?|buys?|bought|paid|kauf|gekauft": 5.0,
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


def are_event_kinds(cells: list[str]) -> bool:
    kinds = set(cells)
    if len(kinds) > 12:
        return False
    known = {kind for kind in kinds if usual_weight(plain_heading(kind)) is not None}
    return sum(cell in known for cell in cells) > 0.6 * len(cells)

"""The lines under each card of the list. They follow it to the browser, so that it need not wait for them."""

import math
from typing import TYPE_CHECKING, Any

import pandas as pd

from igpl_engine.core.columns import EFFECT, ITEM, RATING, TITLE
from igpl_engine.recommend.requests import find_items
from igpl_engine.recommend.wording import feelings, told
from igpl_engine.ui.recommend.audience import Audience
from igpl_engine.ui.recommend.cards import has_stars, rounded
from igpl_engine.ui.session import Session

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

Line = dict[str, Any]  # its kind, the words that lead it, and its chips


def reasons_for(
    session: Session, recommender: "Recommender", audience: Audience, listed: pd.DataFrame
) -> dict[str, list[Line]]:
    items = listed[ITEM].tolist()
    if audience.is_group:
        lines = [_each_rating(session, row, audience) for row in listed.to_dict("records")]
    else:
        tables = recommender.explain_many(audience.first, items, filters=audience.steering.filters)
        lines = [_because_and_despite(session, table) for table in tables]
    return dict(zip(items, lines, strict=True))


def notes_for(
    session: Session, recommender: "Recommender", audience: Audience, items: list[str]
) -> dict[str, str]:
    """For each item that nobody in the data has met, what its place rests on."""
    counts, rows = recommender.ranker.events.item_counts, find_items(session.dataset, items)
    unmet = [item for item, row in zip(items, rows, strict=True) if not counts[row]]
    if not unmet or audience.is_group:
        return {}
    lead = "No ratings here yet" if session.has_ratings else "Nobody has had it yet"
    grounds = recommender.grounds(audience.first, unmet)
    return {item: " · ".join([lead, *phrases]) for item, phrases in zip(unmet, grounds, strict=True)}


def _because_and_despite(session: Session, explained: pd.DataFrame) -> list[Line]:
    scale, they = session.dataset.scale, "they" if session.is_for_user else "you"
    because, despite = told(explained, scale)
    verb = "liked" if (feelings(because[RATING], scale) > 0).all() else session.words.met
    lead = f"Because {they} {verb}" if len(because) else f"No one {session.noun} in the history stands out"
    lines = [{"kind": "for", "lead": lead, "chips": _chips(session, because)}]
    if len(despite):
        lines.append(
            {"kind": "against", "lead": f"though {they} disliked", "chips": _chips(session, despite[:1])}
        )
    return lines


def _chips(session: Session, reasons: pd.DataFrame) -> list[dict[str, str]]:
    star = "★" if has_stars(session.dataset.scale) else ""
    return [
        {
            "name": title,
            "rating": "" if math.isnan(rating) else f"{rating:g}{star}",
            "hint": f"Without {title}, the score is {abs(effect):.2g} {'lower' if effect > 0 else 'higher'}.",
        }
        for title, rating, effect in zip(reasons[TITLE], reasons[RATING], reasons[EFFECT], strict=True)
    ]


def _each_rating(session: Session, row: dict[Any, Any], audience: Audience) -> list[Line]:
    chips = [
        {"name": name, "rating": rating, "hint": name}
        for name in audience.people
        if (rating := rounded(row.get(f"rating for {name}", math.nan), session.dataset.scale))
    ]
    return [{"kind": "each", "lead": "Predicted for", "chips": chips}] if chips else []

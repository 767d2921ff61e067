"""The lines under each card of the list. They follow it to the browser, so that it need not wait for them."""

import math
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from igpl_engine.core.columns import EFFECT, ITEM, RATING, TITLE
from igpl_engine.films.series import series_of
from igpl_engine.graph.events import events_of
from igpl_engine.recommend.requests import find_items
from igpl_engine.recommend.ties import standing_of
from igpl_engine.recommend.wording import Told, feelings
from igpl_engine.titles.matching import matcher_for
from igpl_engine.titles.spelling import names, with_year
from igpl_engine.ui.recommend.audience import Audience
from igpl_engine.ui.recommend.cards import has_stars, rounded
from igpl_engine.ui.session import FIRST_PROFILE, Session
from igpl_engine.ui.words import item_name

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

_HIDDEN_NAMED = 3
Line = dict[str, Any]  # its kind, the words that lead it, and its chips


def reasons_for(
    session: Session, recommender: "Recommender", audience: Audience, listed: pd.DataFrame
) -> dict[str, list[Line]]:
    items, filters = listed[ITEM].tolist(), audience.steering.filters
    each = {name: recommender.reasons(who, items, filters=filters) for name, who in audience.people.items()}
    if not audience.is_group:
        (own,) = each.values()
        found = zip(items, own, recommender.grounds(audience.first, items), strict=True)
        return {item: _because_and_despite(session, told, bool(grounds)) for item, told, grounds in found}
    lines = {row[ITEM]: _each_rating(session, row, audience) for row in listed.to_dict("records")}
    for name, own in each.items():
        for item, (because, _) in zip(items, own, strict=True):
            if len(best := because[:1]):
                lead = f"{'You' if name == FIRST_PROFILE else name} {_verb(session, best)}"
                lines[item].append({"kind": "for", "lead": lead, "chips": _chips(session, best)})
    return lines


def notes_for(
    session: Session, recommender: "Recommender", audience: Audience, items: list[str]
) -> dict[str, str]:
    """What each item has in common with what was liked. In a group, each person gets one phrase."""
    dataset, notes = session.dataset, {}
    grounds = {name: recommender.grounds(who, items) for name, who in audience.people.items()}
    for place, (item, row) in enumerate(zip(items, find_items(dataset, items), strict=True)):
        phrases = [phrase for own in grounds.values() for phrase in own[place]]
        if audience.is_group:
            saying, common = defaultdict(list), standing_of(dataset, row)
            for name, own in grounds.items():
                if own[place] and own[place] != common:
                    saying[own[place][0]].append(name)
            phrases = [f"{' and '.join(who)}: {phrase}" for phrase, who in saying.items()] or phrases[:1]
        if not events_of(dataset).item_counts[row]:
            phrases.append("No ratings here yet" if session.has_ratings else "Nobody has had it yet")
        notes[item] = " · ".join(phrase[0].upper() + phrase[1:] for phrase in phrases)
    return notes


def hidden_with(session: Session, audience: Audience, items: list[str]) -> dict[str, str]:
    """For each film of a series, the others that "Not interested" keeps off the list."""
    dataset, filters, profile = session.dataset, audience.steering.filters, session.profile
    if audience.listed or filters.names_items or filters.whole_series:
        return {}
    if (series := series_of(dataset, events_of(dataset).item_counts)) is None:
        return {}
    catalogue, hidden = matcher_for(dataset), {}
    settled = {*profile.ratings, *profile.seen, *profile.watchlist, *profile.dismissed}
    for item in items:
        rows = series.relatives(np.array([catalogue.rows[item]])).tolist()
        rows = [row for row in rows if catalogue.items[row] != item and catalogue.items[row] not in settled]
        rows.sort(key=lambda row: -catalogue.fame[row])
        named = [
            with_year(names(catalogue.titles[row])[0], catalogue.years[row]) for row in rows[:_HIDDEN_NAMED]
        ]
        more = len(rows) - len(named)
        hidden[item] = ", ".join(named) + f" and {more} more of its series" * bool(more)
    return hidden


def _because_and_despite(session: Session, told: Told, has_grounds: bool) -> list[Line]:
    they, (because, despite) = "they" if session.is_for_user else "you", told
    lead = f"Because {they} {_verb(session, because)}"
    if because.empty:
        lead = "" if has_grounds else f"No one {session.noun} in the history stands out"
    lines = [{"kind": "for", "lead": lead, "chips": _chips(session, because)}]
    if len(despite):
        lines.append(
            {"kind": "against", "lead": f"though {they} disliked", "chips": _chips(session, despite[:1])}
        )
    return lines


def _verb(session: Session, because: pd.DataFrame) -> str:
    return "liked" if (feelings(because[RATING], session.dataset.scale) > 0).all() else session.words.had


def _chips(session: Session, reasons: pd.DataFrame) -> list[dict[str, str]]:
    star = "★" if has_stars(session.dataset.scale) else ""
    titles = map(item_name, reasons[ITEM], reasons[TITLE])
    return [
        {
            "name": title,
            "rating": "" if math.isnan(rating) else f"{rating:g}{star}",
            "hint": f"Without {title}, the score is {abs(effect):.2g} {'lower' if effect > 0 else 'higher'}.",
        }
        for title, rating, effect in zip(titles, reasons[RATING], reasons[EFFECT], strict=True)
    ]


def _each_rating(session: Session, row: dict[Any, Any], audience: Audience) -> list[Line]:
    chips = [
        {"name": name, "rating": rating, "hint": name}
        for name in audience.people
        if (rating := rounded(row.get(f"rating for {name}", math.nan), session.dataset.scale))
    ]
    return [{"kind": "each", "lead": "Predicted for", "chips": chips}] if chips else []

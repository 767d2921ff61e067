"""Lists of items as cards, each with a rating control that fits the scale. `assets/cards.js` draws them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from igpl_engine.core.columns import GENRES
from igpl_engine.core.dataset import HALF_STARS, STARS, Scale
from igpl_engine.films.kinds import kind_of
from igpl_engine.films.links import film_links
from igpl_engine.films.tmdb import Film
from igpl_engine.films.words import facts_of
from igpl_engine.profiles.entries import Mark
from igpl_engine.profiles.profile import Profile
from igpl_engine.titles.matching import matcher_for
from igpl_engine.ui.browser import mount
from igpl_engine.ui.clicks import SKIP, WHY, inbox
from igpl_engine.ui.posters import current_tmdb, send_posters
from igpl_engine.ui.session import Session
from igpl_engine.ui.words import item_name

_MOST_BUTTONS = 11
# The buttons that mark nothing. Their icons are in assets/elements.js, and clicks.py acts on them.
_ACTIONS: dict[str, dict[str, Any]] = {
    SKIP: {"label": "Skip", "untilRated": True},
    WHY: {"label": "Why?", "hint": "See what this score comes from"},
}


def show_cards(
    session: Session,
    name: str,
    items: Sequence[str],
    buttons: Iterable[str] = (),
    figures: Iterable[float] | None = None,
    figure_label: str = "",
    *,
    stamp: str | None = None,
    leaves_on: Iterable[Mark] = (),
    notes: Mapping[str, str] | None = None,
    hides: Mapping[str, str] | None = None,
) -> None:
    """`figures` are ratings to show large, NaN for none. `stamp` names the reasons that will follow, if any.

    A card `leaves_on` those marks, which are therefore offered an Undo. Nothing can be marked or rated
    for a user of the data set. `hides` names what else "Not interested" removes.
    """
    dataset, is_own = session.dataset, not session.is_for_user
    profile = session.profile if is_own else Profile()
    catalogue = matcher_for(dataset)
    rows = [catalogue.rows[item] for item in items]
    films = {
        item: Film(catalogue.imdb_ids[row], catalogue.titles[row], catalogue.years[row])
        for item, row in zip(items, rows, strict=True)
        if kind_of(dataset).is_on_film_sites
    }
    has_posters = bool(films and current_tmdb())
    figures = [math.nan] * len(items) if figures is None else figures
    cards = [
        {
            "item": item,
            "title": item_name(item, catalogue.titles[row]),
            "year": catalogue.years[row],
            "genres": [genre for genre in dataset.items[GENRES].iat[row].split("|") if genre],
            "facts": facts_of(dataset, row),
            "links": film_links(catalogue.titles[row], catalogue.years[row], catalogue.imdb_ids[row])
            if films
            else {},
            "hides": (hides or {}).get(item, ""),
            "note": (notes or {}).get(item, ""),
            "figure": rounded(figure, dataset.scale),
            Mark.RATED: profile.ratings.get(item),
            Mark.SEEN: item in profile.seen,
            Mark.WATCHLIST: item in profile.watchlist,
            Mark.DISMISSED: item in profile.dismissed,
        }
        for item, row, figure in zip(items, rows, figures, strict=True)
    ]
    mount(
        "cards",
        f"cards-{name}",
        name=name,
        owner={"profile": session.profile_id, "dataset": session.dataset_name},
        address=inbox().address,
        saved=inbox().saved,
        ratings=len(profile.ratings if dataset.has_ratings else profile.seen),
        scale=_control(dataset.scale) if is_own and dataset.has_ratings else None,
        buttons=[_button(session, action) for action in buttons if is_own or action in _ACTIONS],
        leavesOn=list(leaves_on),
        figureLabel=figure_label,
        stamp=stamp,
        hasPosters=has_posters,
        cards=cards,
    )
    if has_posters:
        send_posters(name, session.dataset_name, films)


def rounded(rating: float, scale: Scale) -> str | None:
    """To about a fiftieth of the scale: 4.3 of five stars, and 86 of 100."""
    if math.isnan(rating):
        return None
    return f"{rating:z.{max(0, math.ceil(math.log10(25 / (scale.high - scale.low))))}f}"


def has_stars(scale: Scale) -> bool:
    return scale in (STARS, HALF_STARS)


def _button(session: Session, action: str) -> dict[str, Any]:
    if action in _ACTIONS:
        return {"action": action, **_ACTIONS[action]}
    words, is_add = session.words.marks[Mark(action)], action == Mark.SEEN and not session.has_ratings
    return {
        "action": action,
        "label": words.button,
        "done": words.done,
        "icon": "add" if is_add else action,
        "toggles": True,
        "untilRated": action != Mark.DISMISSED,
    }


def _control(scale: Scale) -> dict[str, Any]:
    """Stars, a button for each of a few levels, or else a slider."""
    levels = None
    if scale.step and (count := round((scale.high - scale.low) / scale.step) + 1) <= _MOST_BUTTONS:
        levels = [min(round(scale.low + level * scale.step, 10), scale.high) for level in range(count)]
    return {**vars(scale), "levels": levels, "stars": has_stars(scale)}

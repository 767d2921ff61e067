"""Lists of items as cards, each with a rating control that fits the scale. `assets/cards.js` draws them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from igpl_engine.core.columns import GENRES
from igpl_engine.core.dataset import HALF_STARS, STARS, Scale
from igpl_engine.profiles.entries import Mark
from igpl_engine.titles.matching import matcher_for
from igpl_engine.ui.clicks import inbox, mount
from igpl_engine.ui.session import Session

_MOST_BUTTONS = 11


def show_cards(
    session: Session,
    name: str,
    items: Sequence[str],
    buttons: Iterable[str] = (),
    figures: Iterable[float | None] | None = None,
    figure_label: str = "",
    stamp: str | None = None,
) -> None:
    """`figures` are ratings to show large. `stamp` names the reasons that will follow, if any will."""
    dataset, profile = session.dataset, session.profile
    catalogue, genres = matcher_for(dataset), dataset.items[GENRES].array
    cards = [
        {
            "item": item,
            "title": catalogue.titles[row := catalogue.rows[item]],
            "year": catalogue.years[row],
            "genres": [genre for genre in genres[row].split("|") if genre],
            "imdb": catalogue.imdb_ids[row] or None,
            "figure": None if figure is None else rounded(figure, dataset.scale),
            Mark.RATED: profile.ratings.get(item),
            Mark.SEEN: item in profile.seen,
            Mark.WATCHLIST: item in profile.watchlist,
            Mark.DISMISSED: item in profile.dismissed,
        }
        for item, figure in zip(items, [None] * len(items) if figures is None else figures, strict=True)
    ]
    data = {
        "part": "cards",
        "name": name,
        "owner": {"profile": session.profile_name, "dataset": session.dataset_name},
        "saved": inbox().saved,
        "ratings": len(profile.ratings),
        "scale": _control(dataset.scale),
        "buttons": list(buttons),
        "figureLabel": figure_label,
        "stamp": stamp,
        "cards": cards,
    }
    mount(key=f"cards-{name}", data=data)


def rounded(rating: float, scale: Scale) -> str:
    """To about a fiftieth of the scale: 4.3 of five stars, and 86 of 100."""
    return f"{rating:z.{max(0, math.ceil(math.log10(25 / (scale.high - scale.low))))}f}"


def has_stars(scale: Scale) -> bool:
    return scale in (STARS, HALF_STARS)


def _control(scale: Scale) -> dict[str, Any]:
    """Stars, a button for each of a few levels, or else a slider."""
    levels = None
    if scale.step and (count := round((scale.high - scale.low) / scale.step) + 1) <= _MOST_BUTTONS:
        levels = [min(round(scale.low + level * scale.step, 10), scale.high) for level in range(count)]
    return {**vars(scale), "levels": levels, "stars": has_stars(scale)}

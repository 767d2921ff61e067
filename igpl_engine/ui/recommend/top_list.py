"""The list itself, with its heading, controls and download."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import pandas as pd
import streamlit as st

from igpl_engine.core.columns import GENRES, ITEM, PREDICTED_RATING, RANK, TITLE, YEAR
from igpl_engine.core.dataset import Dataset
from igpl_engine.data.export import to_csv
from igpl_engine.data.profile_export import letterboxd_csv
from igpl_engine.films.kinds import kind_of
from igpl_engine.profiles.entries import Mark
from igpl_engine.recommend.columns import with_details
from igpl_engine.recommend.filters import Filters
from igpl_engine.ui.browser import mount
from igpl_engine.ui.clicks import WHY
from igpl_engine.ui.offers import offer_for_years
from igpl_engine.ui.recommend.audience import Audience, read_audience
from igpl_engine.ui.recommend.cards import show_cards
from igpl_engine.ui.recommend.overview import overview_of
from igpl_engine.ui.recommend.rating import offer_example
from igpl_engine.ui.recommend.reasons import Line, hidden_with, notes_for, reasons_for
from igpl_engine.ui.recommend.steering import Steering, clear_filters, filter_words, show_steering
from igpl_engine.ui.session import Session
from igpl_engine.ui.text import clear_errors, counted, plain
from igpl_engine.ui.waiting import draw_again_when_done

if TYPE_CHECKING:
    from igpl_engine.recommend.recommender import Recommender

_ENOUGH_TO_START, _MOST_CARDS = 5, 100


@dataclass
class TopList:
    """It is kept between runs, so that typing in the search box does not rank again."""

    audience: Audience
    frame: pd.DataFrame
    recommender: "Recommender | None" = None
    stamp: str = field(default_factory=lambda: uuid4().hex)
    reasons: dict[str, list[Line]] | None = None


def show_top_list(session: Session) -> TopList | None:
    """Gives None while the model is loading."""
    audience = read_audience(session)
    # The list goes out first, into its place below the controls.
    above, controls, cards = st.container(key="list-heading"), st.container(gap="xxsmall"), st.container()
    top = None
    with cards, clear_errors():
        if top := _rank(session, audience):
            _show_list(session, top)
        else:
            draw_again_when_done(session.start_loading(), is_shown=True)
    with above, st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            title, words = _heading(session, audience)
            st.header(plain(title), anchor=False)
            st.caption(words)
        if not audience.is_personal:
            offer_example(session)
    if not audience.listed:
        with controls:
            _show_controls(session, audience.steering)
    if top and len(top.frame):
        _show_downloads(session.dataset, top)
    return top


def _show_controls(session: Session, steering: Steering) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        show_steering(session, steering)
    if active := filter_words(session, steering.filters):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(" · ".join(active)), width="content")
            st.button("Clear filters", type="tertiary", on_click=clear_filters, args=[session])
    offer_for_years(session, steering.filters.from_year, steering.filters.to_year)


def _show_downloads(dataset: Dataset, top: TopList) -> None:
    offer = partial(st.download_button, mime="text/csv", on_click="ignore", icon=":material/download:")
    with st.container(horizontal=True, gap="xsmall"):
        offer("This list as CSV", lambda: to_csv(_described(top, dataset)), "recommendations.csv")
        if kind_of(dataset).is_on_film_sites:
            about = "On Letterboxd, choose Import in a new list or in your watchlist."
            offer(
                "For Letterboxd",
                partial(letterboxd_csv, top.frame[ITEM], dataset),
                "letterboxd.csv",
                help=about,
            )


def send_reasons(session: Session, top: TopList) -> None:
    if top.recommender and top.audience.is_personal and len(top.frame):
        top.reasons = top.reasons or reasons_for(
            session, top.recommender, top.audience, top.frame[:_MOST_CARDS]
        )
        mount("reasons", stamp=top.stamp, items=top.reasons)


def _rank(session: Session, audience: Audience) -> TopList | None:
    if not (audience.is_personal or audience.listed) and audience.steering.filters == Filters():
        items = overview_of(session.dataset).most_liked(audience.pooled, audience.steering.length)
        return TopList(audience, pd.DataFrame({ITEM: items}))
    if (recommender := session.recommender_if_ready()) is None:
        return None
    last = st.session_state.get("top_list")
    if not (last and last.recommender is recommender and last.audience.question == audience.question):
        st.session_state.top_list = last = TopList(audience, audience.rank(recommender), recommender)
    return last


def _heading(session: Session, audience: Audience) -> tuple[str, str]:
    """A title, and a line on what the list comes from."""
    words, length, (*others, last) = session.words, audience.steering.length, audience.people
    if count := len(audience.listed):
        whose = f"the order for {', '.join(others)} and {last}" if audience.is_group else "your order"
        order = whose if audience.is_personal else f"order of the {words.popular}"
        cut = f" The first {_MOST_CARDS} are shown, and the downloads hold all." * (count > _MOST_CARDS)
        return f"Your list, in {order}", f"{counted(count, words.noun)}.{cut}"
    if not audience.is_personal:
        return (
            f"The {words.popular} {words.noun}s",
            f"{_why_impersonal(session)}, so these are everyone's favourites.",
        )
    if audience.is_group:
        return (
            f"Top {length} for {', '.join(others)} and {last}",
            "Picked so that nobody should hate the choice.",
        )
    by_score = session.card().ranks and audience.steering.filters.watchlist != "only"
    order = "Likeliest to be picked and enjoyed first." if by_score else "Likeliest to be enjoyed first."
    order = order if session.has_ratings else "Likeliest to be picked first."
    if session.is_for_user:
        return f"Top {length} for {last}", f"From their history. {order}"
    rated, seen = len(session.profile.ratings), len(session.profile.seen) * audience.reads_unrated
    sources = [f"your {counted(rated, 'rating')}"] if rated else []
    sources += [f"the {counted(seen, words.noun)} that you {words.had}"] if seen else []
    lacking = _ENOUGH_TO_START - rated - seen
    advice = f"{words.give} {lacking} more to sharpen it." if lacking > 0 else order
    return (
        f"Your top {length}",
        f"From {' and '.join(sources)}. {advice}",
    )


def _why_impersonal(session: Session) -> str:
    if session.profile.seen:
        return "This model reads only ratings, and you have given none"
    return (
        "None of your history is in this data set" if session.profile.unmatched else "You have no history yet"
    )


def _show_list(session: Session, top: TopList) -> None:
    if top.frame.empty:
        advice = " Loosen the filters." if top.audience.steering.filters.narrows else ""
        st.info(f"No {session.noun} is left to offer.{advice}")
        return
    audience, frame = top.audience, top.frame[:_MOST_CARDS]
    items = frame[ITEM].tolist()
    buttons: list[str] = [Mark.SEEN, Mark.WATCHLIST, Mark.DISMISSED]
    leaves_on = [Mark.DISMISSED, *([] if audience.steering.filters.again else [Mark.RATED, Mark.SEEN])]
    figures: Any
    if audience.is_personal:
        buttons.append(WHY)
        figures, label = frame.get(PREDICTED_RATING), "at worst" if audience.is_group else "predicted"
    else:
        figures = overview_of(session.dataset).averages[session.dataset.item_ids.get_indexer(items)]
        label = "on average"
    if audience.listed:
        leaves_on = []
    notes = notes_for(session, top.recommender, audience, items) if top.recommender else None
    stamp = top.stamp if audience.is_personal else None
    show_cards(
        session,
        "top",
        items,
        buttons,
        figures,
        label,
        stamp=stamp,
        leaves_on=leaves_on,
        notes=notes,
        hides=hidden_with(session, audience, items),
    )


def _described(top: TopList, dataset: Dataset) -> pd.DataFrame:
    """The list with its reasons, and with those columns of the items that this data set fills."""
    frame, items = top.frame, dataset.items
    if top.recommender and top.audience.is_personal and len(frame) <= _MOST_CARDS:
        frame = top.audience.rank(top.recommender, reasons=True)
    shown = [YEAR, GENRES] if kind_of(dataset).is_on_film_sites else items.columns.drop([ITEM, TITLE])
    filled = [name for name in shown if (items[name].dropna() != "").any()]
    named = items.iloc[dataset.item_ids.get_indexer(frame[ITEM])][[ITEM, TITLE, *filled]].reset_index(
        drop=True
    )
    named.insert(0, RANK, named.index + 1)
    named = named.join(frame.drop(columns=named.columns, errors="ignore"))
    return with_details(named, dataset, links=True)

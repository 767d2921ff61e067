"""From a request's body to the recommender, and from its frame to JSON. These run on the worker threads."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from igpl_engine.core.columns import ITEM, RATING, TITLE, USER
from igpl_engine.errors import IgplError
from igpl_engine.graph.history import History
from igpl_engine.recommend.filters import Filters
from igpl_engine.recommend.people import find_person
from igpl_engine.recommend.recommender import Recommender
from igpl_engine.recommend.requests import UNKNOWN, look_up
from igpl_engine.service import bodies
from igpl_engine.service.live import Live
from igpl_engine.service.problems import Refusal

Json = dict[str, Any]


def recommend(live: Live, request: bodies.ListRequest) -> Json:
    if request.reasons and request.n > bodies.MOST_WITH_REASONS:
        raise Refusal(422, "n", f"With reasons, a list has at most {bodies.MOST_WITH_REASONS} items.")
    recommender, who = live.view(request.user, request.history)
    with _blaming(recommender, request):
        filters = Filters(**_filters(request))
        # The steps of Recommender.recommend without its frame, which would be a fifth of a request's time.
        lists, person = recommender.lists(filters), find_person(recommender.dataset, who, filters.recency)
        picks = lists.top(person, request.n, offset=request.offset)
        reasons_from = [_undeleted(live, recommender, person.history)] if request.reasons else None
        columns = recommender.frames.columns([picks], reasons_from, request.offset, with_ids=True)
    return _answer(columns, person.unknown + lists.unknown)


def rank(live: Live, request: bodies.RankRequest) -> Json:
    recommender, who = live.view(request.user, request.history)
    with _blaming(recommender, request):
        return _as_json(recommender.rank(who, request.items, filters=Filters(**_filters(request))))


def bought_together(live: Live, request: bodies.BasketRequest) -> Json:
    recommender = live.generation.recommender
    with _blaming(recommender, request):
        filters = Filters(**_filters(request))
        frame = recommender.bought_together(request.items, request.n, filters=filters, offset=request.offset)
    return _as_json(frame)


def audience(live: Live, request: bodies.AudienceRequest) -> Json:
    recommender, forgotten = live.forgotten_users()
    _check_item(live, recommender, request.item)
    frame = recommender.likely_users(request.item, request.n, again=request.again, offset=request.offset)
    return {"users": _rows(dict(frame[~frame[USER].isin(forgotten)].items()))}


def similar(live: Live, request: bodies.SimilarRequest) -> Json:
    recommender = live.generation.recommender
    _check_item(live, recommender, request.item)
    with _blaming(recommender, request):
        filters = Filters(**_filters(request))
        return _as_json(recommender.similar(request.item, request.n, filters=filters, offset=request.offset))


def predict(live: Live, request: bodies.PredictionRequest) -> Json:
    recommender, who = live.view(request.user, request.history)
    rows, unknown = look_up(recommender.dataset, request.items)
    known = [item for item, row in zip(request.items, rows, strict=True) if row >= 0]
    with _blaming(recommender, request):
        return _as_json(recommender.score(who, known), unknown)


def explain(live: Live, request: bodies.ReasonsRequest) -> Json:
    recommender, who = live.view(request.user, request.history)
    _check_item(live, recommender, request.item)
    with _blaming(recommender, request):
        person = find_person(recommender.dataset, who, None)
        history = _undeleted(live, recommender, person.history)
        (causes,) = recommender.frames.explained(history, look_up(recommender.dataset, [request.item]).known)
    return _answer(dict(causes.items()), person.unknown)


def _undeleted(live: Live, recommender: Recommender, history: History) -> History:
    """A site links reasons, and the graph keeps a deleted item until its next refresh."""
    ids = recommender.dataset.item_ids[history.items].tolist()
    return history.take(np.flatnonzero([not live.is_deleted(item) for item in ids]))


def _check_item(live: Live, recommender: Recommender, item: str) -> None:
    if live.is_deleted(item) or look_up(recommender.dataset, [item]).unknown:
        raise Refusal(404, "item", f"The graph has no item {item!r}.")


def _filters(request: object) -> Json:
    return {name: value for name in bodies.FILTERS if (value := getattr(request, name, None)) is not None}


@contextmanager
def _blaming(recommender: Recommender, request: object) -> Iterator[None]:
    """A mistake is that of the first filter that fails after those before it, or else of the history."""
    try:
        yield
    except IgplError as error:
        if error.option in bodies.FILTERS:
            raise Refusal(422, error.option, error.message) from None
        tried = {}
        for name, value in _filters(request).items():
            tried[name] = value
            try:
                recommender.lists(Filters(**tried))
            except IgplError as own:
                raise Refusal(422, name, own.message) from None
        raise Refusal(422, "history", error.message) from None


def _as_json(frame: pd.DataFrame, unknown: tuple[str, ...] = ()) -> Json:
    return _answer(dict(frame.items()), frame.attrs[UNKNOWN] + unknown)


def _answer(columns: dict[str, Any], unknown: tuple[str, ...]) -> Json:
    return {"items": _rows(columns), "unknown": list(dict.fromkeys(unknown))}


def _rows(columns: dict[str, Any]) -> list[Json]:
    rows = zip(
        *(map(_cell, one if isinstance(one, list) else one.tolist()) for one in columns.values()), strict=True
    )
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _cell(value: object) -> object:
    if isinstance(value, pd.DataFrame):
        return _rows({name: value[name] for name in (ITEM, TITLE, RATING)})
    return None if isinstance(value, float) and not math.isfinite(value) else value

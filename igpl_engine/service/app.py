"""The routes. The event loop only reads and writes HTTP: lists are made on the worker threads."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import Body, Depends, FastAPI, Header, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from igpl_engine import __version__
from igpl_engine.data.saved_tables.events import Text
from igpl_engine.data.saved_tables.journal import Receipt
from igpl_engine.errors import IgplError
from igpl_engine.runtime.workers import begin
from igpl_engine.service import answers, bodies
from igpl_engine.service.bodies import Answer
from igpl_engine.service.guard import DOCS_FILES, IS_TRUSTED, Guard
from igpl_engine.service.live import Live
from igpl_engine.service.metrics import Measured, Metrics
from igpl_engine.service.problems import Refusal, explain_problems

_KEY = "Idempotency-Key"
_TRACES = "The user is deleted, and old files are cleared as soon as the disk allows. See /health."
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": bodies.Problem, "description": "The request is wrong, and nothing was changed"},
    "503": {
        "model": bodies.Problem,
        "description": "The table cannot be written. Send the same again later.",
    },
}

Key = Annotated[
    str | None,
    Header(
        alias=_KEY, min_length=1, max_length=200, description="A batch that comes again with it counts once"
    ),
]
Result = TypeVar("Result")


def make_app(live: Live, api_key: str | None = None, root_path: str = "") -> FastAPI:
    app = FastAPIOffline(
        title="IGPL Explorer",
        version=__version__,
        summary=f"Recommendations over HTTP. A body is JSON of at most {bodies.MOST_BYTES:,} bytes.",
        redoc_url=None,  # ReDoc fetches its logo from its makers
        static_url=DOCS_FILES,
        swagger_ui_parameters={"validatorUrl": None},
        responses=_PROBLEMS,
        redirect_slashes=False,
        # The guard checks the key. This gives the docs their Authorize button.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if api_key else [],
    )
    metrics = Metrics(live)
    app.add_middleware(Guard, api_key=api_key, root_path=root_path)
    app.add_middleware(Measured, metrics=metrics)
    explain_problems(app)
    _add_questions(app, live)
    _add_changes(app, live, metrics)
    _add_status(app, live, metrics)
    return app


def _add_questions(app: FastAPI, live: Live) -> None:
    async def answer(work: Callable[[Live, Any], answers.Json], request: object) -> Response:
        return JSONResponse(await asyncio.wrap_future(begin(partial(work, live, request))))

    @app.post("/recommend", response_model=Answer[bodies.Listed])
    async def recommend(request: bodies.ListRequest) -> Response:
        """A list for a user, for a history, or for both together. A stranger gets what is popular lately."""
        return await answer(answers.recommend, request)

    @app.post("/rank", response_model=Answer[bodies.Listed])
    async def rank(request: bodies.RankRequest) -> Response:
        """Your own items, such as a category or search results, in a person's order. What they have stays."""
        return await answer(answers.rank, request)

    @app.post("/bought-together", response_model=Answer[bodies.Ranked])
    async def bought_together(request: bodies.BasketRequest) -> Response:
        """What is likeliest to join some items in one basket."""
        return await answer(answers.bought_together, request)

    @app.post("/audience", response_model=bodies.Audience)
    async def audience(request: bodies.AudienceRequest) -> Response:
        """The users who are likeliest to want one item."""
        return await answer(answers.audience, request)

    @app.post("/similar", response_model=Answer[bodies.Ranked])
    async def similar(request: bodies.SimilarRequest) -> Response:
        """The items most like one item."""
        return await answer(answers.similar, request)

    @app.post("/predict", response_model=Answer[bodies.Scored])
    async def predict(request: bodies.PredictionRequest) -> Response:
        """The score and the predicted rating of each of some items, in the given order."""
        return await answer(answers.predict, request)

    @app.post("/explain", response_model=Answer[bodies.Reason])
    async def explain(request: bodies.ReasonsRequest) -> Response:
        """A person's events, by their effect on one item's score."""
        return await answer(answers.explain, request)


def _add_changes(app: FastAPI, live: Live, metrics: Metrics) -> None:
    writer = ThreadPoolExecutor(1, "writer")  # so a list never waits for the disk

    async def change(work: Callable[..., Result], *arguments: object) -> Result:
        try:
            return await asyncio.wrap_future(writer.submit(work, *arguments))
        except IgplError as error:
            if error.option == "key":
                raise Refusal(422, _KEY, error.message) from None
            if error.option in ("events", "items"):
                place = re.match(r"\w+\[\d+][.\w]*", error.message)
                raise Refusal(422, place[0] if place else error.option, error.message) from None
            raise

    def stored(receipt: Receipt) -> bodies.Stored:
        return bodies.Stored(table=live.table.name, batch=receipt.batch, repeated=not receipt.is_new)

    @app.post("/events")
    async def add_events(events: Annotated[bodies.Events, Body()], key: Key = None) -> bodies.Stored:
        """Store all of a batch or none of it. It is on disk, and in its users' lists, before the answer."""
        receipt = await change(live.add_events, events, key)
        metrics.events.inc(len(events) * receipt.is_new)
        return stored(receipt)

    @app.post("/items")
    async def add_items(items: Annotated[bodies.Items, Body()], key: Key = None) -> bodies.Stored:
        """Store items or their details, which lists have after the next refresh. `hidden` counts at once."""
        return stored(await change(live.add_items, items, key))

    @app.delete("/items/{item:path}")
    async def delete_item(item: Text) -> bodies.Stored:
        """Delete an item with its events. It is in no list from now on."""
        return stored(await change(live.delete_item, item))

    @app.delete("/users/{user:path}", responses={202: {"model": bodies.Deleted, "description": _TRACES}})
    async def delete_user(user: Text, response: Response) -> bodies.Deleted:
        """Delete a user from the table, the copies kept for undo and the caches."""
        rows, has_traces = await change(live.forget, user)
        response.status_code = 202 if has_traces else 200
        return bodies.Deleted(table=live.table.name, rows=rows)


def _add_status(app: FastAPI, live: Live, metrics: Metrics) -> None:
    @app.get("/health", response_model_exclude_none=True)
    async def health(request: Request) -> bodies.Health:
        """It needs no API key, and without the key tells only the status."""
        now, problem = live.generation, live.problem
        brief = bodies.Health(status="stale" if problem else "ok")
        if not request.scope[IS_TRUSTED]:
            return brief
        return bodies.Health(
            status=brief.status,
            problem=problem,
            table=live.table.name,
            model=now.recommender.model.label,
            model_file=live.model_file.path.name if live.model_file else None,
            model_hash=now.recommender.model.card.weights_hash,
            batch=now.batch,
            rows=len(now.dataset.arrays),
            users=len(now.dataset.user_ids),
            items=len(now.dataset.items),
        )

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def show_metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

"""Every refusal has one shape: a sentence, and the field that it is about."""

import re
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from igpl_engine.errors import IgplError

_LONGEST = 500  # characters of a message, which may quote the request
# Where pydantic names the branch of a union that it tried, or a dict's key.
_NO_FIELD = re.compile(r"constrained-str|str|int|.*[\[(].*")


class Refusal(HTTPException):
    def __init__(
        self, status: int, field: str, reason: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, reason if reason.startswith(field) else f"{field}: {reason}", headers)
        self.field = field


def answer_to(error: HTTPException) -> JSONResponse:
    detail, field = _shown(error.detail), getattr(error, "field", None)
    return JSONResponse(
        {"detail": detail, "field": field and _shown(field)}, error.status_code, error.headers
    )


def explain_problems(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        if error.status_code == 400 and not isinstance(error, Refusal):
            error = Refusal(400, "body", "It cannot be read as JSON in UTF-8.")
        return answer_to(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        problem: Any = error.errors()[0]
        if problem["type"] == "json_invalid":
            return answer_to(Refusal(400, "body", f"It is not JSON, from character {problem['loc'][-1]} on."))
        reason = "There is no such field" if problem["type"] == "extra_forbidden" else problem["msg"]
        field = _field_at(problem["loc"][1:], request.url.path.rpartition("/")[2])
        return answer_to(Refusal(422, field, f"{reason.removeprefix('Value error, ')}."))

    @app.exception_handler(IgplError)
    async def unavailable(request: Request, error: IgplError) -> JSONResponse:
        """The routes name a field for every mistake of a caller, so this is the disk or the table."""
        return answer_to(HTTPException(503, error.message))


def _field_at(place: tuple[str | int, ...], route: str) -> str:
    """As in history[2].rating. A body that is a list goes by its route's name."""
    parts = [
        f"[{part}]" if isinstance(part, int) else f".{part}"
        for depth, part in enumerate(place)
        if isinstance(part, int) or not depth or not _NO_FIELD.fullmatch(part)
    ]
    path = "".join(parts) or ".body"
    return path[1:] if path[0] == "." else route + path


def _shown(text: str) -> str:
    return text[:_LONGEST].encode(errors="backslashreplace").decode()

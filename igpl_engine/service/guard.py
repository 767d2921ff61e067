"""Who may call the service, and how much they may send."""

from hmac import compare_digest

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from igpl_engine.service.bodies import MOST_BYTES
from igpl_engine.service.listening import is_loopback
from igpl_engine.service.problems import Refusal, answer_to

IS_TRUSTED = "igpl.trusted"  # the key in a request's scope
DOCS_FILES = "/docs-files"
_OPEN = ("/health", "/docs", "/openapi.json")
_TOO_LARGE = f"It is over the limit of {MOST_BYTES:,} bytes. Send it in parts."


class Guard:
    """A page in the owner's browser can reach loopback too. Its Origin header gives it away, and a browser
    sends JSON or a DELETE across sites only if the service agrees. If the page's own name is made to point
    here, the Host header gives it away.
    """

    def __init__(self, app: ASGIApp, api_key: str | None, root_path: str = "") -> None:
        self.app, self._key = app, api_key and api_key.encode()
        self._root = f"/{root_path.strip('/')}".rstrip("/")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path = scope["path"]
        if path.startswith(f"{self._root}/"):  # a proxy may pass its path on, or take it off
            path = path.removeprefix(self._root)
        scope.update(root_path=self._root, path=self._root + path)
        try:
            self._check(scope, path, Headers(scope=scope))
            body = await _whole_body(receive)
        except Refusal as refusal:
            return await answer_to(refusal)(scope, receive, send)
        if body is None:
            return None
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, receive_again, send)

    def _check(self, scope: Scope, path: str, headers: Headers) -> None:
        host = headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not self._key and not is_loopback(name):
            raise Refusal(403, "Host", "With no API key, the service answers only to localhost or 127.0.0.1.")
        if "origin" in headers and headers["origin"].partition("://")[2] != host:
            raise Refusal(
                403, "Origin", "A web page cannot call the service. Call it from your site's server."
            )
        scope[IS_TRUSTED] = self._has_key(headers)
        if not (scope[IS_TRUSTED] or path in _OPEN or path.startswith(f"{DOCS_FILES}/")):
            challenge = {"WWW-Authenticate": "Bearer"}
            raise Refusal(401, "Authorization", "Send the API key, as Bearer KEY.", challenge)
        if (size := int(headers.get("content-length", 0))) or "transfer-encoding" in headers:
            if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
                raise Refusal(415, "Content-Type", "Send the body as application/json.")
            if size > MOST_BYTES:
                raise Refusal(413, "body", _TOO_LARGE)

    def _has_key(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = token.strip() if scheme.lower() == "bearer" else headers.get("x-api-key", "")
        return not self._key or compare_digest(given.encode("latin-1"), self._key)


async def _whole_body(receive: Receive) -> bytes | None:
    """None if the caller left. FastAPI would raise then, and the traceback would keep the parts alive."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MOST_BYTES:
            body.clear()
            raise Refusal(413, "body", _TOO_LARGE)
        if not message.get("more_body"):
            return bytes(body)
    return None

"""TMDB's API, version 3, on loopback: the calls that we make, with their errors and the rate limit."""

import base64
import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY, TOKEN = "0123456789abcdef" * 2, "eyJmYWtl.bWFkZS11cA.c2ln_-"
_PIXEL = base64.b64decode("R0lGODlhAQABAIAAAMhkMgAAACwAAAAAAQABAAACAkQBADs=")
_ERRORS = {
    401: (7, "Invalid API key: You must be granted a valid key."),
    404: (34, "The resource you requested could not be found."),
    422: (5, "Invalid parameters: Your request parameters are incorrect."),
    429: (25, "Your request count is over the allowed limit of (40)."),
    503: (9, "Service offline: This service is temporarily offline, try again later."),
}
_A_SECOND = 40
_KINDS = ("movie", "person", "tv", "tv_episode", "tv_season")
_OFFERS = {
    "flatrate": [{"provider_name": "Filmhouse", "provider_id": 1, "display_priority": 1}],
    "ads": [{"provider_name": "Filmhouse"}, {"provider_name": "Free & Easy"}],
    "rent": [{"provider_name": "Corner Shop"}],
}


class StandIn(ThreadingHTTPServer):
    """It has every film, except those whose name or id holds "404". An id that ends in 3 is a series."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked, self.times, self.refused = [], [], 0
        self.faults = []  # the statuses of the next answers
        self.may_answer = threading.Event()
        self.may_answer.set()

    def answer(self, path, query):
        if path == "/3/configuration":
            return {"images": {"secure_base_url": f"{self.url}/t/p/", "poster_sizes": ["w92", "w185"]}}
        if (found := re.fullmatch(r"/3/find/tt(\d+)", path)) and query.get("external_source") != "imdb_id":
            return 422
        if found:
            kind = "" if "404" in path else "tv" if path.endswith("3") else "movie"
            return {f"{one}_results": [_film(int(found[1]), path)] * (one == kind) for one in _KINDS}
        if path == "/3/search/movie":
            titles = [f"The Making of {query['query']}", *[query["query"]] * ("404" not in query["query"])]
            return {"page": 1, "results": [_film(place + 1, title) for place, title in enumerate(titles)]}
        if re.fullmatch(r"/3/(movie|tv)/\d+/watch/providers", path):
            return {"id": 1, "results": {"GB": _OFFERS}}
        return 404


def _film(number, title):
    plot = f"<b>A plot</b> of {title}, in which much happens to several people, and then some more. " * 3
    return {"id": number, "title": title, "overview": plot, "poster_path": f"/{number}.jpg"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, url, now = self.server, urlsplit(self.path), time.monotonic()
        if url.path.startswith(("/t/p/w185/", "/assets/")):
            return self._send(200, _PIXEL, "image/gif")
        query = dict(parse_qsl(url.query))
        has_key = query.pop("api_key", None) == KEY or self.headers["Authorization"] == f"Bearer {TOKEN}"
        host.asked.append((url.path, query))
        host.times.append(now)
        if sum(now - 1 < then for then in host.times) > _A_SECOND:
            host.refused += 1
            answer = 429
        else:
            answer = host.faults.pop(0) if host.faults else host.answer(url.path, query) if has_key else 401
        host.may_answer.wait(120)
        if isinstance(answer, dict):
            return self._send(200, json.dumps(answer).encode())
        code, message = _ERRORS[answer]
        error = {"success": False, "status_code": code, "status_message": message}
        return self._send(answer, json.dumps(error).encode())

    def _send(self, status, body, kind="application/json"):
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            if status == 429:
                self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving_tmdb():
    with StandIn() as host:
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.may_answer.set()
        host.shutdown()

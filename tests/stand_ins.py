"""A server of files on loopback, and a few made-up rows in the shape of IMDb's files."""

import gzip
import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

N = "\\N"
# id, kind, title, original title, adult, year, minutes, genres, votes, directors
TITLES = [
    ("tt0000101", "movie", "Alien", "Alien", 0, 1979, 117, "Horror,Sci-Fi", 900_000, "nm1"),
    ("tt0000102", "movie", "Heat", "Heat", 0, 1995, 170, "Action,Crime", 700_000, "nm2"),
    ("tt0000103", "movie", "Heat", "Heat", 0, 1972, 102, "Comedy,Drama", 2_000, "nm3"),
    ("tt0000104", "movie", "Amélie", "Le fabuleux destin d'Amélie Poulain", 0, 2001, 122, N, 800_000, N),
    ("tt30000001", "movie", "Tin Harbour", "Tin Harbour", 0, 2025, 131, "Sci-Fi,Horror", 400_000, "nm1,nm4"),
    ("tt30000002", "movie", "The Long Thaw", "Töväder", 0, 2024, N, "Family,Biography,Drama", 300, N),
    ("tt30000003", "tvMiniSeries", '"Quiet, Please', '"Quiet, Please', 0, 2019, 300, "Drama", 5_000, "nm5"),
    ("tt30000004", "movie", "NA", "NA", 0, 2020, 90, N, 1_000, "nm5"),
    ("tt30000005", "movie", "Too Few Votes", "Too Few Votes", 0, 2019, 90, "Drama", 999, "nm6"),
    ("tt30000006", "movie", "Adults Only", "Adults Only", 1, 2020, 80, "Adult", 9_000, "nm6"),
    ("tt30000007", "tvEpisode", "Pilot", "Pilot", 0, 2020, 45, "Drama", 90_000, "nm6"),
    ("tt30000008", "tvSeries", "Harbour Tales", "Harbour Tales", 0, 2020, 45, "Drama", 90_000, "nm6"),
    ("tt30000009", "movie", "Announced", "Announced", 0, N, N, N, None, "nm1"),
]
WRITERS = {"tt30000001": "nm4,nm9"}
PRINCIPALS = [
    ("tt30000001", 10, "nm8", "actor"),
    ("tt30000001", 2, "nm7", "actress"),
    ("tt30000001", 3, "nm7", "actress"),
    ("tt30000001", 4, "nm1", "director"),
    ("tt30000007", 1, "nm8", "actor"),
    ("tt0000101", 1, "nm7", "self"),
]
PEOPLE = {
    "nm1": "Director One",
    "nm2": "Director Two",
    "nm3": "Director Two",
    "nm4": "Director Four",
    "nm5": "Director Five",
    "nm7": "Actress Séven",
    "nm8": 'Actor "Eight"',
}
_PRINCIPALS = "tconst ordering nconst category job characters"
_BASICS = "tconst titleType primaryTitle originalTitle isAdult startYear endYear runtimeMinutes genres"


def imdb_files(titles=TITLES):
    """The five files by name, gzipped."""
    tables = {
        "title.basics": [_BASICS.split(), *((*row[:6], N, *row[6:8]) for row in titles)],
        "title.ratings": [
            ("tconst", "averageRating", "numVotes"),
            *((r[0], 7.1, r[8]) for r in titles if r[8]),
        ],
        "title.crew": [
            ("tconst", "directors", "writers"),
            *((r[0], r[9], WRITERS.get(r[0], N)) for r in titles),
        ],
        "title.principals": [_PRINCIPALS.split(), *((*row, N, N) for row in PRINCIPALS)],
        "name.basics": [("nconst", "primaryName", "birthYear"), *((*row, N) for row in PEOPLE.items())],
    }
    texts = {name: "".join("\t".join(map(str, row)) + "\n" for row in rows) for name, rows in tables.items()}
    return {f"{name}.tsv.gz": gzip.compress(text.encode(), mtime=0) for name, text in texts.items()}


class Host(ThreadingHTTPServer):
    """Serves `files` by path, with ranges and tags as a real host does."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.asked = {}, []  # asked: each request's path and first byte
        self.cuts = []  # the next answers end after this many bytes each
        self.has_ranges = self.has_tags = self.minds_if_range = True
        self.may_finish = threading.Event()  # while it is clear, an answer stops before its last byte
        self.may_finish.set()

    def put_imdb(self, titles=TITLES):
        self.files |= {f"/imdb/{name}": content for name, content in imdb_files(titles).items()}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        content = host.files.get(self.path)
        tag = f'"{hashlib.sha256(content or b"").hexdigest()}"'
        is_same = self.headers["If-Range"] == tag or not host.minds_if_range
        start = (
            int(self.headers["Range"][6:-1]) if self.headers["Range"] and host.has_ranges and is_same else 0
        )
        host.asked.append((self.path, start))
        if content is None:
            return self.send_error(404)
        size, body = len(content), content[start:]
        self.send_response(200 if not start else 206 if body else 416)
        if start:
            self.send_header("Content-Range", f"bytes {f'{start}-{size - 1}' if body else '*'}/{size}")
        if host.has_tags:
            self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        body = body[: host.cuts.pop(0)] if host.cuts else body
        with suppress(OSError):
            self.wfile.write(body[:-1])
            host.may_finish.wait(60)
            self.wfile.write(body[-1:])
        return None

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Host() as host:
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.may_finish.set()
        host.shutdown()

"""One file from the network, going on from where an earlier try was cut."""

import ssl
import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import requests
import urllib3

from igpl_engine.errors import IgplError
from igpl_engine.reading.sources import check_size

Progress = Callable[[int, int | None], None]  # so far, and in all if that is known
MAX_BYTES = 2_000_000_000
_TIMEOUT = 30  # seconds of silence
_TRIES, _PAUSE = 5, 1.0  # seconds between them
_BLOCK = 1 << 18
_CUT = "the connection failed or was cut"


class NotFetched(IgplError):
    """Its message is the reason, in a few words."""


def fetch(url: str, target: Path, progress: Progress) -> None:
    """Make `target` the whole file that is at `url` now. What is there already is used if it is the start.

    A cut connection is tried again for as long as each try gets further.
    """
    for tries_left in reversed(range(_TRIES)):
        before = _size(target)
        try:
            while not _fetch_rest(url, target, progress):
                target.unlink()
            return
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            if fault := _certificate_fault(error):
                raise NotFetched(
                    f"the server's certificate is not valid ({fault}). A browser will warn of it too, so it "
                    "is best to wait some days for its owner to mend it"
                ) from error
            if not tries_left or _size(target) <= before:
                raise NotFetched(_CUT) from error
            time.sleep(_PAUSE)


def _certificate_fault(error: BaseException | None) -> str:
    """Any other error of TLS, such as an early end, is a cut connection."""
    while error:
        if isinstance(error, ssl.SSLCertVerificationError):
            return error.verify_message
        error = error.__cause__ or error.__context__
    return ""


def _fetch_rest(url: str, target: Path, progress: Progress) -> bool:
    """False if what was kept is not the start of the server's file. IMDb's files change every day."""
    note = target.with_name(f".{target.name}.version")
    version = note.read_text("latin-1") if note.exists() else ""
    done = _size(target) if version else 0
    headers = {"Accept-Encoding": "identity"} | (
        {"Range": f"bytes={done}-", "If-Range": version} if done else {}
    )
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as answer:
        status, span = answer.status_code, answer.headers.get("Content-Range", "")
        if done and status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return span == f"bytes */{done}" and _version(answer) in ("", version)
        if done and status == HTTPStatus.PARTIAL_CONTENT:
            if not span.startswith(f"bytes {done}-") or _version(answer) != version:  # some ignore If-Range
                return False
        elif status == HTTPStatus.OK:
            done = 0
            target.write_bytes(b"")  # first, so that old bytes never stand under the new version
            note.write_text(_version(answer), "latin-1")
        else:
            raise NotFetched(f"the server answered {status}")
        length = answer.headers.get("Content-Length", "")
        total = done + int(length) if length.isdecimal() else None
        with target.open("ab") as file:
            while block := answer.raw.read1(_BLOCK, decode_content=False):
                done += file.write(block)
                file.flush()
                check_size("The download", total or done, MAX_BYTES)
                progress(done, total)
    if total and done < total:
        raise requests.ConnectionError
    return True


def _version(answer: requests.Response) -> str:
    """What the server calls this state of the file. A weak tag says nothing about the bytes."""
    tag = answer.headers.get("ETag", "")
    return tag if tag.startswith('"') else answer.headers.get("Last-Modified", "")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0

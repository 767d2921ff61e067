"""Which browsers own the app: the first that opens it in private, and any that opens the terminal's link."""

import json
import os
import re
import secrets
from collections.abc import Callable, Mapping
from functools import cache
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from filelock import FileLock

from igpl_engine.errors import IgplError
from igpl_engine.runtime import paths
from igpl_engine.runtime.writing import check_writable, write_whole

FORMAT_VERSION = 1
LINK_PARAMETER = "owner"
_LOOPBACK = {"localhost", "127.0.0.1", "::1", "[::1]"}
_PROXY_HEADER = re.compile(r"forwarded|^via$|(real|client|connecting)-ip|^x-original-", re.IGNORECASE)

_links: dict[str, bool] = {}  # by its token's digest, whether a link of this launch works only once


def digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()[:32]


def new_link(*, once: bool) -> str:
    """It works until the app stops. One that goes on a command line, which others can read, works `once`."""
    token = secrets.token_hex(24)
    _links[digest(token)] = once
    address = st.get_option("server.address")
    host = (
        "localhost" if address in (None, "0.0.0.0", "::") else f"[{address}]" if ":" in address else address
    )
    path = st.get_option("server.baseUrlPath").strip("/")
    return f"http://{host}:{st.get_option('server.port')}/{path}?{LINK_PARAMETER}={token}"


@cache
def print_link() -> None:
    """Once in each launch."""
    words = "To be the owner in another browser, open this link there. Keep it to yourself."
    print(f"\n  {words}\n  {new_link(once=False)}\n", flush=True)


def use_link(token: str) -> bool:
    key = digest(token)
    return _links.pop(key, False) if _links.get(key) else key in _links


def is_owner(browser: str, *, has_link: bool, in_private: bool) -> bool:
    """`browser` is the digest of its secret. It joins the owners with a link, or as the first in private."""
    path = paths.home() / "owners.json"

    def may_join() -> bool:
        return has_link or (in_private and not path.exists())

    if browser not in _owners() and may_join():
        check_writable(path, overwrite=True)
        with FileLock(path.with_suffix(".lock")):
            if may_join():
                record = {"format_version": FORMAT_VERSION, "browsers": [*_owners(), browser]}
                write_whole(path, json.dumps(record).encode())
    return browser in _owners()


def _owners() -> list[str]:
    """A damaged file names nobody and still bars a first claim, so only the link mends it."""
    try:
        record = json.loads((paths.home() / "owners.json").read_text())
        version, browsers = int(record["format_version"]), list(record["browsers"])
    except (OSError, ValueError, KeyError, TypeError):
        return []
    if version > FORMAT_VERSION:
        raise IgplError("owners.json is from a newer IGPL Explorer. Upgrade, or move it away.")
    return browsers


def is_private(option: Callable[[str], Any], headers: Mapping[str, str], remote_ip: str | None) -> bool:
    """A request can lie about itself, so with any setting that lets others in, none is private."""
    names = [
        option("server.address"),
        option("browser.serverAddress"),
        *(option("server.allowedHosts") or ["*"]),
        *(urlsplit(origin).hostname for origin in option("server.corsAllowedOrigins")),
        urlsplit(f"//{headers.get('Host', '')}").hostname,
        urlsplit(headers.get("Origin", "")).hostname,
    ]
    return (
        _LOOPBACK.issuperset(names)
        and option("server.enableCORS")
        and os.environ.get("IGPL_SHARED", "") in ("", "0")
        and remote_ip is None
        and not any(_PROXY_HEADER.search(name) for name in headers)
    )

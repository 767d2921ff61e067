"""The socket, which is taken before anything is loaded, so that a wrong address is told at once."""

import os
import socket
from ipaddress import ip_address

from igpl_engine.errors import IgplError


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def bind(host: str, port: int, api_key: str | None) -> socket.socket:
    """Nothing can connect until the server listens on it."""
    if not api_key and not is_loopback(host):
        raise IgplError(
            f"Other machines could reach {host!r}, and read or delete your users' data. To listen there, "
            "put a long random key in IGPL_API_KEY, and have callers send it."
        )
    if api_key and not (api_key.isascii() and api_key.isprintable() and " " not in api_key):
        raise IgplError("An API key has only ASCII letters, digits and signs, with no spaces.", "api_key")
    listener = None
    try:
        addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, kind, protocol, _, address = min(addresses, key=lambda one: one[0] != socket.AF_INET)
        listener = socket.socket(family, kind, protocol)
        if os.name == "posix":  # on Windows this would let another program take the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        if listener:
            listener.close()
        reason = getattr(error, "strerror", error)
        raise IgplError(f"Cannot listen on port {port} of {host}: {reason}. Choose another.") from None
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

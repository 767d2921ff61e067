"""A reverse proxy on loopback, set up as people set up nginx or Caddy in front of the app."""

import socket
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

_IDLE = 600  # seconds


class _Relay(StreamRequestHandler):
    timeout = _IDLE

    def handle(self):
        with suppress(OSError):
            head = list(iter(lambda: self.rfile.readline().rstrip(), b""))
            if not head:
                return
            # One request to a connection, so that every request gets the headers.
            is_websocket = any(line.lower().startswith(b"upgrade:") for line in head)
            head = [line for line in head if not line.lower().startswith(b"connection:")]
            head += [b"Connection: upgrade" if is_websocket else b"Connection: close"]
            head += [b"X-Forwarded-For: 127.0.0.1", b"X-Forwarded-Proto: http", b"", b""]
            with socket.create_connection(self.server.behind, _IDLE) as app:
                app.sendall(b"\r\n".join(head))
                Thread(target=_pump, args=(self.rfile.read1, app), daemon=True).start()
                _pump(app.recv, self.connection)


def _pump(read, target):
    with suppress(OSError, ValueError):
        while data := read(2**16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


@contextmanager
def proxy_for(port):
    """Gives the address at which the app on this loopback port is reached through the proxy."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.behind, proxy.daemon_threads = ("127.0.0.1", port), True
        proxy.socket.listen(64)
        Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()

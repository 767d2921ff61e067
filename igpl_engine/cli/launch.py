"""igpl, with no command: the app."""

import os
import socket
import sys
import time
import webbrowser
from threading import Thread
from typing import Annotated

import typer
from typer import Option

from igpl_engine import __version__
from igpl_engine.errors import IgplError

_LOOPBACK = "127.0.0.1"


def launch(
    context: typer.Context,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="The app's port. [default: the first free from 8501]")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Serve the app without opening it.")] = False,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Recommendations from graph neural networks. With no command, open the app."""
    if version:
        typer.echo(f"IGPL Explorer {__version__}")
        raise typer.Exit
    if context.invoked_subcommand:
        return
    from igpl_engine.runtime.paths import site_dir

    flags = [f"--server.address={_LOOPBACK}", "--server.headless=true"]
    if port:
        _check_free(port)
        flags.append(f"--server.port={port}")
    from igpl_engine.runtime.precompile import compile_ahead

    compile_ahead()
    from streamlit.web.cli import main as streamlit

    has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    Thread(target=_let_the_owner_in, args=[has_screen and not no_browser], daemon=True).start()
    streamlit(["run", str(site_dir() / "app.py"), *flags], prog_name="streamlit")


def _let_the_owner_in(open_browser: bool) -> None:
    from streamlit import runtime

    from igpl_engine.ui import ownership

    # The port is settled only once the server runs.
    while not runtime.exists() or runtime.get_instance().state == runtime.RuntimeState.INITIAL:
        time.sleep(0.02)
    ownership.print_link()
    if open_browser:
        webbrowser.open(ownership.new_link(once=True))


def _check_free(port: int) -> None:
    try:
        socket.create_server((_LOOPBACK, port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise IgplError(f"Cannot listen on port {port}: {reason}. Choose another, or leave it out.") from None

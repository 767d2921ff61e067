"""A connection on which the server's messages reach the browser only when a test says so."""

import re
from contextlib import contextmanager

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.ui.driving import wait_until


class SlowLine:
    """Make it before the page is opened. It stalls by itself after a message that holds `stall_after`."""

    def __init__(self, page, stall_after=None):
        self._page, self._stall_after = page, stall_after
        self._held, self._is_stalled = [], False
        page.route_web_socket(re.compile("stream"), self._connect)

    @contextmanager
    def unseen_run(self):
        """The run that is started inside comes to its end, and the browser hears nothing of it."""
        self._is_stalled, before = True, len(self._held)
        yield
        wait_until(self._page, lambda: has_finished(self._held[before:]))

    def catch_up(self):
        while self._held:
            self._browser.send(self._held.pop(0))
        self._is_stalled, self._stall_after = False, None

    def _connect(self, browser):
        self._browser = browser
        browser.connect_to_server().on_message(self._pass_on)

    def _pass_on(self, message):
        (self._held.append if self._is_stalled else self._browser.send)(message)
        if self._stall_after and self._stall_after in message:
            self._is_stalled = True


def has_finished(messages):
    """Whether a run of the page came to its end in these messages of the server."""
    return any(
        one.HasField("script_finished") and one.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
        for one in map(ForwardMsg.FromString, messages)
    )

import threading
import warnings
from contextlib import ExitStack, closing

import pytest
import requests

import igpl_engine as igpl
from igpl_engine.data.library import Library
from igpl_engine.service.generation import build, generation_of
from igpl_engine.service.listening import bind, url_of
from igpl_engine.service.live import Live
from igpl_engine.service.model_file import ModelFile
from igpl_engine.service.server import Server
from igpl_engine.service.table import ServedTable
from tests.service.shops import purchases, ratings


class Shop:
    """A real server on loopback. Its graph takes events in only when a test calls `live.refresh`."""

    def __init__(self, live, url, session):
        self.live, self.url, self.session = live, url, session

    def call(self, method, path, status=200, **options):
        response = self.session.request(method, self.url + path, timeout=120, **options)
        assert response.status_code == status, response.text
        return response

    def post(self, path, body, status=200, **options):
        return self.call("POST", path, status, json=body, **options).json()

    def listed(self, **request):
        return [row["item"] for row in self.post("/recommend", request)["items"]]


@pytest.fixture(scope="session")
def model():
    return igpl.load_model()


@pytest.fixture
def serve(model):
    def start(source, api_key=None, model=model, build=build, file=None, root_path=""):
        table = stack.enter_context(closing(ServedTable(Library(), source)))
        first = generation_of(table.unsaved or Library().snapshot(table.name), model, "cpu")
        live = Live(table, first, "cpu", build, file and ModelFile(file))
        listener = stack.enter_context(bind("127.0.0.1", 0, api_key))
        listener.listen()
        server = Server(live, api_key, root_path)
        thread = threading.Thread(target=server.run, args=([listener],))
        url, session = url_of(listener), requests.Session()
        session.trust_env = False
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        stack.callback(live.stop)
        return Shop(live, url, stack.enter_context(session))

    with warnings.catch_warnings(action="ignore", category=igpl.UnknownItemsWarning), ExitStack() as stack:
        yield start


@pytest.fixture
def shop(serve):
    """Dated purchases, saved as "shop"."""
    Library().save("shop", purchases())
    return serve("shop")


@pytest.fixture
def rated(serve):
    """Undated ratings from 1 to 5, saved as "rated"."""
    Library().save("rated", ratings())
    return serve("rated")

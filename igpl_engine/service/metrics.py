"""What /metrics tells Prometheus. No label holds anything that a caller wrote."""

import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from igpl_engine.service.live import Live

_UNANSWERED = 499  # what nginx logs for a caller who left
_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)  # seconds


class Metrics(Collector):
    def __init__(self, live: Live) -> None:
        self._live, self.registry = live, CollectorRegistry()
        self.requests = Counter("igpl_requests", "Requests", ["route", "status"], registry=self.registry)
        self.seconds = Histogram(
            "igpl_request_seconds", "Time to answer", ["route"], buckets=_BUCKETS, registry=self.registry
        )
        self.events = Counter("igpl_events", "Events stored", registry=self.registry)
        self.registry.register(self)
        ProcessCollector(registry=self.registry)

    def collect(self) -> Iterator[Metric]:
        live = self._live
        yield GaugeMetricFamily("igpl_waiting_events", "Events not yet in the graph", live.waiting_events())
        yield GaugeMetricFamily("igpl_graph_rows", "Rows in the graph", len(live.generation.dataset.arrays))
        yield GaugeMetricFamily("igpl_refresh_seconds", "Time of the last refresh", live.generation.seconds)
        yield CounterMetricFamily("igpl_refreshes", "Times that the graph was built anew", live.refreshes)
        yield CounterMetricFamily("igpl_refresh_failures", "Times that this failed", live.failures)


class Measured:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began, status = time.perf_counter(), _UNANSWERED

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self.app(scope, receive, send_and_note)
        except Exception:
            status = 500
            raise
        finally:
            route = getattr(scope.get("route"), "path_format", "other")
            self._metrics.requests.labels(route, status).inc()
            self._metrics.seconds.labels(route).observe(time.perf_counter() - began)

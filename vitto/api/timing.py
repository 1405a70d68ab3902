"""Times each request, by its route's pattern, so that no id becomes a label."""

import time

from prometheus_client import Histogram, disable_created_metrics
from starlette.types import ASGIApp, Message, Receive, Scope, Send

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = Histogram(
    "vitto_http_request_seconds",
    "From a request's arrival to the start of its reply.",
    ["route", "status"],
    buckets=[0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30],
)


def timed(app: ASGIApp) -> ASGIApp:
    async def timing(scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path_format", "other")
                _SECONDS.labels(route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        await app(scope, receive, noting)

    return timing

"""One process's connections and threads. Every call returns a future, which either kind of client can wait for."""

import json
import logging
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from datetime import datetime
from typing import Any

import httpx

from vitto.client.connection import cause, connect
from vitto.client.context import Context
from vitto.client.reports import Reports

REST_SECONDS = 5
"""After Vitto has failed to answer, tasks go without context for this long, instead of each waiting for it."""

logger = logging.getLogger("vitto.client")


class _Unasked(Exception):
    pass


class Session:
    def __init__(self, url: str, token: str | None, timeout: float, most_waiting: int) -> None:
        self._http = connect(url, token, timeout)
        self._resting_until, self._last_error = 0.0, ""
        self.reports = Reports(self._http, most_waiting)

    def context(self, request: Mapping[str, Any]) -> Future[Context]:
        body = encode(request)
        return self._ask(lambda: Context.of(self._json(self._http.post("/vitto-api/training/context", content=body))))

    def requested(self, agent_id: str) -> Future[list[Any]]:
        path, query = "/vitto-api/training/requested-tasks", {"agentId": agent_id}
        return self._ask(lambda: list(self._json(self._http.get(path, params=query))["items"]))

    def failed(self, error: Exception) -> Context:
        """A refusal is about one request, so it causes no rest."""
        if isinstance(error, _Unasked):
            return Context(error=str(error))
        said = "no answer in time" if isinstance(error, TimeoutError | httpx.TimeoutException) else cause(error)
        if not (isinstance(error, httpx.HTTPStatusError) and error.response.is_client_error):
            self._resting_until = time.monotonic() + REST_SECONDS
        if said != self._last_error:
            logger.warning("The agent carries on without Vitto at %s: %s", self._http.base_url.netloc.decode(), said)
        self._last_error = said
        return Context(error=said)

    def close(self, seconds: float) -> None:
        self.reports.close(seconds)
        self._http.close()

    def _ask[T](self, call: Callable[[], T]) -> Future[T]:
        """On a thread of its own. An executor would take no work once the main thread has ended."""
        answer = Future[T]()

        def run() -> None:
            try:
                answer.set_result(call())
            except Exception as error:
                answer.set_exception(error)

        answer.set_running_or_notify_cancel()
        if self._http.is_closed or time.monotonic() < self._resting_until:
            answer.set_exception(_Unasked("the client is closed" if self._http.is_closed else self._last_error))
        else:
            threading.Thread(target=run, name="vitto", daemon=True).start()
        return answer

    def _json(self, response: httpx.Response) -> Any:
        reply = response.raise_for_status().json()
        self._last_error = ""
        return reply


def encode(fields: Mapping[str, Any]) -> bytes:
    return json.dumps({name: value for name, value in fields.items() if value is not None}, default=_plain).encode()


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone().isoformat()
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    return value.tolist() if hasattr(value, "tolist") else str(value)

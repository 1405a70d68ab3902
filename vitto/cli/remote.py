"""Calls a running Vitto."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import httpx

from vitto.client.connection import base_url, connect
from vitto.errors import UnavailableError, VittoError

_TIMEOUT = httpx.Timeout(75, connect=5)  # the server may wait 30 s to write, and 30 s more for the work
PATIENT = httpx.Timeout(None, connect=5)  # for work whose limit is the server's to set


class Remote:
    def __init__(self, url: str, token: str | None = None) -> None:
        self._url, self._http = base_url(url), connect(url, token, _TIMEOUT)

    def tool(self, name: str, arguments: dict[str, Any]) -> Any:
        return self.call("POST", f"/vitto-api/tools/{quote(name, safe='')}", json=arguments, timeout=PATIENT)

    def call(self, method: str, path: str, **options: Any) -> Any:
        with self._asking(method, path, "application/json", **options) as response:
            return json.loads(response.read())

    def pages(self, path: str, query: dict[str, Any]) -> Iterator[Any]:
        """The items of every page."""
        cursor: dict[str, str] = {}
        while True:
            page = self.call("GET", path, params=query | {"limit": 1000} | cursor)
            yield from page["items"]
            if page["nextCursor"] is None:
                return
            cursor = {"cursor": page["nextCursor"]}

    def download(self, path: str) -> Iterator[bytes]:
        with self._asking("GET", path, "application/gzip") as response:
            yield from response.iter_bytes()

    @contextmanager
    def _asking(self, method: str, path: str, wanted: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                kind = response.headers.get("content-type", "")
                if kind.startswith("application/problem+json"):
                    if response.status_code == httpx.codes.UNAUTHORIZED:
                        raise VittoError(f"Vitto at {self._url} needs a valid token. Set VITTO_TOKEN.")
                    raise VittoError(json.loads(response.read())["detail"])
                if not response.is_success or not kind.startswith(wanted):
                    raise VittoError(f"{self._url} answered {response.status_code}, and is no Vitto. Check --url.")
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise UnavailableError(
                f"Vitto doesn't answer at {self._url} ({error}). Start it with `vitto serve`, or pass --url."
            ) from None

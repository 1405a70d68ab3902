"""Calls a running Vitto."""

from typing import Any
from urllib.parse import quote

import httpx

from vitto.errors import UnavailableError, VittoError

_TIMEOUT = httpx.Timeout(75, connect=5)  # the server may wait 30 s to write, and 30 s more for the work
PATIENT = httpx.Timeout(None, connect=5)  # for work whose limit is the server's to set


class Remote:
    def __init__(self, url: str, token: str | None = None) -> None:
        self._url = (url if "://" in url else f"http://{url}").rstrip("/")
        headers = {b"Authorization": b"Bearer " + token.strip().encode()} if token else {}
        local = self._url.startswith(("http://127.", "http://localhost", "http://[::1]"))
        self._http = httpx.Client(headers=headers, timeout=_TIMEOUT, trust_env=not local)

    def tool(self, name: str, arguments: dict[str, Any]) -> Any:
        return self.call("POST", f"/vitto-api/tools/{quote(name, safe='')}", json=arguments, timeout=PATIENT)

    def call(self, method: str, path: str, **options: Any) -> Any:
        try:
            response = self._http.request(method, self._url + path, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise UnavailableError(
                f"Vitto doesn't answer at {self._url} ({error}). Start it with `vitto serve`, or pass --url."
            ) from None
        kind = response.headers.get("content-type", "")
        if kind.startswith("application/problem+json"):
            if response.status_code == httpx.codes.UNAUTHORIZED:
                raise VittoError(f"Vitto at {self._url} needs a valid token. Set VITTO_TOKEN.")
            raise VittoError(response.json()["detail"])
        if not response.is_success or not kind.startswith("application/json"):
            raise VittoError(f"{self._url} answered {response.status_code}, and is no Vitto. Check --url.")
        return response.json()

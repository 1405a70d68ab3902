"""Request bodies: bounded, and read as JSON whatever their content type says."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

from vitto.errors import InvalidError
from vitto.formats import json_text

MAX_BODY_BYTES = 32 << 20


class _Request(Request):
    """Raises `HTTPException`, since FastAPI turns any other error in reading a body into a bare 400."""

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            _refuse_over_limit(int(self.headers.get("content-length", 0)))
            body = bytearray()
            async for chunk in self.stream():
                body += chunk
                _refuse_over_limit(len(body))
            self._body = bytes(body)
        return self._body

    async def json(self) -> Any:
        try:
            return json_text.load(await self.body())
        except InvalidError as error:
            raise HTTPException(422, f"body: {error}") from None


class JsonRoute(APIRoute):
    def admit(self, request: Request) -> None:
        """Raises to refuse a request unread. A dependency would run only after the body is parsed."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_json(request: Request) -> Response:
            self.admit(request)
            headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
            request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
            return await handle(_Request(request.scope, request.receive))

        return handle_as_json


def _refuse_over_limit(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"The body is larger than {MAX_BODY_BYTES >> 20} MB. Send it in several requests.")

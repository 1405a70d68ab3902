"""Request bodies: bounded, decompressed, and read as JSON whatever their content type says."""

import asyncio
import zlib
from collections.abc import Callable, Coroutine
from gzip import GzipFile
from io import BytesIO
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

from vitto.errors import InvalidError, TooLargeError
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
            encoding = self.headers.get("content-encoding", "identity").strip().lower()
            self._body = (
                bytes(body) if encoding == "identity" else await asyncio.to_thread(_decoded, bytes(body), encoding)
            )
        return self._body

    async def json(self) -> Any:
        try:
            return json_text.load(await self.body())
        except InvalidError as error:
            raise HTTPException(413 if isinstance(error, TooLargeError) else 422, f"body: {error}") from None


class JsonRoute(APIRoute):
    def admit(self, request: Request) -> None:
        """Raises to refuse a request unread. A dependency would run only after the body is parsed."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_json(request: Request) -> Response:
            self.admit(request)
            request.scope["stated_type"] = request.headers.get("content-type", "").lower()
            headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
            request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
            return await handle(_Request(request.scope, request.receive))

        return handle_as_json


def stated_type(request: Request) -> str:
    return str(request.scope["stated_type"])


def _decoded(body: bytes, encoding: str) -> bytes:
    """The limit holds for what it decompresses to."""
    if encoding not in ("gzip", "deflate"):
        raise HTTPException(415, "Content-Encoding must be gzip or deflate, or be left out.")
    try:
        if encoding == "gzip":
            plain = GzipFile(fileobj=BytesIO(body)).read(MAX_BODY_BYTES + 1)
        else:
            plain = (stream := zlib.decompressobj()).decompress(body, MAX_BODY_BYTES + 1)
            if len(plain) <= MAX_BODY_BYTES and not stream.eof:
                raise EOFError("it is cut off")
    except (OSError, EOFError, zlib.error) as error:
        raise HTTPException(400, f"The body is not {encoding}: {error}") from None
    _refuse_over_limit(len(plain))
    return plain


def _refuse_over_limit(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"The body is larger than {MAX_BODY_BYTES >> 20} MB. Send it in several requests.")

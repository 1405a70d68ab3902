"""Serves the Training Center's files. They hold no data, so they need no token."""

from functools import cache
from hashlib import blake2b
from pathlib import Path
from string import Template
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Response

from vitto.api.paths import register_id_convertor

register_id_convertor()

FOLDER = Path(__file__).parents[1] / "dashboard"
PAGES = (
    "/",
    "/agents",
    "/agents/{agentId:id}",
    "/review",
    "/corpus",
    "/patterns",
    "/memories",
    "/items/{itemId}",
    "/playground",
    "/replay",
    "/replay/{replayId}",
    "/dead-letters",
)

_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
_FOR_EVER = {"Cache-Control": "public, max-age=31536000, immutable"}

for_anyone = APIRouter(include_in_schema=False)


class _Site(NamedTuple):
    edition: str  # a hash of the files. It is part of their paths, so a browser may keep them for ever
    files: dict[str, bytes]
    page: str


@cache
def _site() -> _Site:
    paths = sorted(path for path in FOLDER.rglob("*") if path.suffix in _TYPES)
    files = {path.relative_to(FOLDER).as_posix(): path.read_bytes() for path in paths}
    files["styles.css"] = b"\n".join(body for name, body in files.items() if name.endswith(".css"))
    edition = blake2b(repr(files).encode(), digest_size=6).hexdigest()
    # Named up front, the modules load side by side, and not each after the one that imports it.
    links = (f'<link rel="modulepreload" href="/assets/{edition}/{name}">' for name in files if name.endswith(".js"))
    page = Template((FOLDER / "index.html").read_text(encoding="utf-8"))
    return _Site(edition, files, page.substitute(assets=f"/assets/{edition}", modules="\n".join(links)))


@for_anyone.get("/assets/{edition}/{name:path}")
async def get_asset(edition: str, name: str) -> Response:
    """During an upgrade, a page may ask one worker for another's edition. It gets this one's, and mustn't keep it."""
    site = _site()
    if name not in site.files:
        raise HTTPException(404, "The dashboard has no such file.")
    headers = _HEADERS | _FOR_EVER if edition == site.edition else _HEADERS
    return Response(site.files[name], media_type=_TYPES[Path(name).suffix], headers=headers)


async def get_page() -> Response:
    return Response(_site().page, media_type="text/html", headers=_HEADERS)


for _path in PAGES:
    for_anyone.add_api_route(_path, get_page, methods=["GET"])

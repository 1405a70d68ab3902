"""Who may call what."""

from contextlib import suppress
from ipaddress import ip_address
from secrets import compare_digest
from typing import Literal
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

from vitto.settings import Settings

Role = Literal["admin", "agent", "read"]


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def tokens(settings: Settings) -> dict[Role, bytes]:
    given: dict[Role, str | None] = {
        "admin": settings.admin_token,
        "agent": settings.agent_token,
        "read": settings.read_token,
    }
    return {role: token.strip().encode() for role, token in given.items() if token and token.strip()}


def require(role: Role, request: Request) -> None:
    """With tokens, the caller needs this role's or the admin's. With none, it must be a local program."""
    known: dict[Role, bytes] = request.app.state.tokens
    if not known:
        _refuse_web_pages(request)
        return
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    roles = {r for r, token in known.items() if compare_digest(token, offered.encode("latin-1").strip())}
    if scheme.lower() != "bearer" or not roles:
        raise HTTPException(401, "Send a valid token as `Authorization: Bearer …`.", {"WWW-Authenticate": "Bearer"})
    if not roles & {role, "admin"}:
        raise HTTPException(403, f"This route needs the {role} token.")


def _refuse_web_pages(request: Request) -> None:
    """A page in the user's browser can reach loopback too, directly or by a name that it points there."""
    host, origin = request.headers.get("host", "localhost"), request.headers.get("origin")
    with suppress(ValueError):
        if is_loopback(urlsplit(f"//{host}").hostname or "") and origin in (None, f"http://{host}"):
            return
    raise HTTPException(403, "With no token set, Vitto answers only local programs that call it by a loopback name.")

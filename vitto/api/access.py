"""Who may call what."""

from contextlib import suppress
from ipaddress import ip_address
from secrets import compare_digest
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

from vitto.plugins.tools import Role
from vitto.settings import Settings

_ROLES: tuple[Role, ...] = "admin", "agent", "read"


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
    if role not in roles_of(request):
        raise HTTPException(403, f"This needs the {role} token.")


def roles_of(request: Request) -> set[Role]:
    """The admin has them all. With no tokens set, so has any local program. Raises for a stranger."""
    known: dict[Role, bytes] = request.app.state.tokens
    if not known:
        _refuse_web_pages(request)
        return set(_ROLES)
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    roles = {r for r, token in known.items() if compare_digest(token, offered.encode("latin-1").strip())}
    if scheme.lower() != "bearer" or not roles:
        raise HTTPException(401, "Send a valid token as `Authorization: Bearer …`.", {"WWW-Authenticate": "Bearer"})
    return set(_ROLES) if "admin" in roles else roles


def _refuse_web_pages(request: Request) -> None:
    """A page in the user's browser can reach loopback too, directly or by a name that it points there."""
    host, origin = request.headers.get("host", "localhost"), request.headers.get("origin")
    is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")  # an image's GET has no origin
    with suppress(ValueError):
        if is_loopback(urlsplit(f"//{host}").hostname or "") and origin in (None, f"http://{host}") and not is_foreign:
            return
    raise HTTPException(403, "With no token set, Vitto answers only local programs that call it by a loopback name.")

"""How the client and the command line reach a server."""

import httpx

from vitto.errors import InvalidError


def base_url(url: str) -> str:
    return (url if "://" in url else f"http://{url}").rstrip("/")


def connect(url: str, token: str | None, timeout: httpx.Timeout | float) -> httpx.Client:
    """A proxy from the environment is never asked for loopback, which would be its own."""
    headers = {b"Authorization": b"Bearer " + token.strip().encode()} if token else {}
    try:
        base = httpx.URL(base_url(url))
    except httpx.InvalidURL as error:
        raise InvalidError(f"{url} is no URL: {error}") from None
    is_local = base.host in ("localhost", "::1") or base.host.startswith("127.")
    has_tls = base.scheme == "https"  # else no time goes on loading certificates
    return httpx.Client(base_url=base, headers=headers, timeout=timeout, trust_env=not is_local, verify=has_tls)


def cause(error: Exception) -> str:
    """In Vitto's own words, if it answered."""
    if not isinstance(error, httpx.HTTPStatusError):
        return str(error) or type(error).__name__
    response = error.response
    try:
        return f"{response.status_code} {response.json()['detail']}"
    except ValueError, LookupError, TypeError:
        return f"{response.status_code} {response.reason_phrase}"

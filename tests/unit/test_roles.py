"""Walks every route of the app. One that is added without a guard fails here."""

import asyncio
import re

import pytest
from fastapi.routing import iter_route_contexts

from vitto.api.app import create_app
from vitto.settings import Settings

ROLES = "admin", "agent", "read"

OPEN = r"GET /(healthz|readyz|openapi\.json|docs.*|schemas/.*)"
OPEN += r"|GET /(|assets/.*|agents.*|review|corpus|patterns|memories|items/x|playground|replay.*|dead-letters)"
OPEN += r"|POST /ai-api/platform/(agents/(test|x/train)|patterns/extract)"
FOR_ANY_TOKEN = r"GET /(vitto-api/tools|ai-api/platform/caller)|POST /vitto-api/tools/x|POST /mcp"
FOR_AGENTS = (
    r"POST /(v1/traces|vitto-api/(events/x|training/context|tools/(get_context|report_task|recall_decisions)))"
    r"|GET /vitto-api/training/requested-tasks"
)
FOR_READERS = r"GET /(?!vitto-api/archive).*|POST /ai-api/platform/training/preview"


def allowed(route):
    """None stands for no token. Whatever is not named above is the admin's."""
    rules = {
        OPEN: {None, *ROLES},
        FOR_ANY_TOKEN: set(ROLES),
        FOR_AGENTS: {"admin", "agent"},
        FOR_READERS: {"admin", "read"},
    }
    return next((roles for pattern, roles in rules.items() if re.fullmatch(pattern, route)), {"admin"})


def routes(app):
    found = ((method, route.path) for route in iter_route_contexts(app.routes) for method in route.methods or ())
    return sorted(f"{method} {re.sub('{.*?}', 'x', path)}" for method, path in found if method != "HEAD")


async def status(app, route, headers):
    """Of the reply's start, since a stream never ends. The body is broken, so nothing is changed."""
    method, path = route.split()
    pairs = [(name.encode(), value.encode()) for name, value in ({"host": "localhost"} | headers).items()]
    scope = {
        "type": "http",
        "method": method,
        "path": path,
        "raw_path": path.encode(),
        "query_string": b"",
        "headers": pairs,
    }
    incoming, started = asyncio.Queue(), asyncio.Future()
    incoming.put_nowait({"type": "http.request", "body": b"{oops"})

    async def send(message):
        if not started.done():
            started.set_result(message["status"])

    answering = asyncio.create_task(app(scope, incoming.get, send))
    await started
    answering.cancel()
    await asyncio.gather(answering, return_exceptions=True)
    return started.result()


def walk(vitto, settings, callers):
    """What each caller gets on each route."""
    app = create_app(vitto.operations, settings)

    async def run():
        async with app.router.lifespan_context(app):
            return {r: {name: await status(app, r, headers) for name, headers in callers.items()} for r in routes(app)}

    found = vitto.run(run())
    assert {"POST /mcp", "POST /v1/traces", "GET /vitto-api/training/events", "GET /metrics"} <= found.keys()
    return found


def test_each_route_lets_in_its_roles_alone(vitto):
    callers = {None: {}} | {role: {"authorization": f"Bearer {role}"} for role in ROLES}
    for route, statuses in walk(vitto, Settings(**{f"{role}_token": role for role in ROLES}), callers).items():
        refused = {role: code for role, code in statuses.items() if code in (401, 403)}
        assert refused == {role: 403 if role else 401 for role in callers if role not in allowed(route)}, route
        assert 500 not in statuses.values(), route


@pytest.mark.parametrize(
    "headers", [{"origin": "https://page.example"}, {"host": "page.example"}, {"sec-fetch-site": "cross-site"}]
)
def test_with_no_token_set_no_route_answers_a_page_elsewhere(vitto, headers):
    for route, statuses in walk(vitto, Settings(), {"page": headers}).items():
        assert (statuses["page"] == 403) == (None not in allowed(route)), route

"""The FastAPI app."""

import re
from collections import Counter
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute

from vitto.api import (
    dashboard,
    history_routes,
    import_routes,
    insight_routes,
    metrics,
    openapi,
    plugin_routes,
    routes,
    trace_routes,
)
from vitto.api.access import tokens
from vitto.api.mcp import McpEndpoint
from vitto.api.paths import route_escaped
from vitto.api.problems import answer_errors
from vitto.api.timing import timed
from vitto.errors import SetupError
from vitto.operations import Operations
from vitto.settings import Settings


def create_app(operations: Operations, settings: Settings) -> FastAPI:
    mcp = McpEndpoint(operations)
    app = FastAPI(title="Vitto", version=version("vitto"), redoc_url=None, lifespan=lambda _: mcp.serving())
    app.state.operations, app.state.tokens = operations, tokens(settings)
    routers = [history_routes.for_admins, history_routes.for_readers]
    routers += [routes.for_agents, routes.for_admins, routes.for_readers, routes.for_anyone]
    routers += [import_routes.for_admins, trace_routes.for_agents, metrics.for_readers]
    routers += [insight_routes.for_readers, insight_routes.for_any_token, dashboard.for_anyone]
    routers += plugin_routes.routers(operations.routes)
    _refuse_clashes(routers)
    for router in routers:
        app.include_router(router)
    app.router.add_route("/mcp", mcp, methods=["POST"], include_in_schema=False)  # type: ignore[arg-type]
    app.add_middleware(route_escaped)
    app.add_middleware(timed)
    openapi.describe(app)
    answer_errors(app)
    return app


def _refuse_clashes(routers: list[APIRouter]) -> None:
    declared = (route for router in routers for route in router.routes if isinstance(route, APIRoute))
    names = Counter(
        f"{method} {re.sub('{.*?}', '{}', route.path)}" for route in declared for method in route.methods or ()
    )
    for name, count in names.items():
        if count > 1:
            raise SetupError(f"A plugin declares the route {name}, which is taken. Give it another path.")

"""The FastAPI app."""

from importlib.metadata import version

from fastapi import FastAPI

from vitto.api import routes
from vitto.api.access import tokens
from vitto.api.paths import route_escaped
from vitto.api.problems import answer_errors
from vitto.operations import Operations
from vitto.settings import Settings


def create_app(operations: Operations, settings: Settings) -> FastAPI:
    app = FastAPI(title="Vitto", version=version("vitto"), redoc_url=None)
    app.state.operations, app.state.tokens = operations, tokens(settings)
    for router in (routes.for_agents, routes.for_admins, routes.for_readers, routes.for_probes):
        app.include_router(router)
    app.add_middleware(route_escaped)
    answer_errors(app)
    return app

"""Routers whose routes check the caller before they read the request."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.security import HTTPBearer

from vitto.api.access import require, roles_of
from vitto.api.bodies import JsonRoute
from vitto.operations import Operations
from vitto.plugins.tools import Role


async def _operations(request: Request) -> Operations:
    return request.app.state.operations  # type: ignore[no-any-return]


Vitto = Annotated[Operations, Depends(_operations)]


def router(role: Role | None) -> APIRouter:
    """With no role, any valid token will do."""

    class GuardedRoute(JsonRoute):
        def admit(self, request: Request) -> None:
            if role is None:
                roles_of(request)
            else:
                require(role, request)

    # The dependency checks nothing. It lets `/docs` ask for a token.
    return APIRouter(route_class=GuardedRoute, dependencies=[Depends(HTTPBearer(auto_error=False))])

"""Tools and endpoints: a plugin's methods that callers can reach."""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args, get_type_hints

from pydantic import BaseModel

from vitto.errors import SetupError
from vitto.schemas.replies import ToolView
from vitto.schemas.wire import Strict

Role = Literal["admin", "agent", "read"]
Method = Literal["GET", "POST", "PUT", "DELETE"]

TOOLS_PATH = "/vitto-api/tools"
_MARK = "_vitto_route"


class NoArguments(Strict):
    pass


@dataclass(frozen=True)
class Route:
    """A method, as it is declared. A tool's `path` is one more way to it, beside `/vitto-api/tools/{name}`."""

    is_tool: bool
    method: Method
    path: str | None
    role: Role
    seconds: float
    plugin_id: str = ""
    name: str = ""
    description: str = ""
    request_type: type[BaseModel] = NoArguments
    reply_type: Any = Any

    @cached_property
    def view(self) -> ToolView:
        schema = self.request_type.model_json_schema()
        schema = _inlined(schema, schema.pop("$defs", {}))
        return ToolView(name=self.name, description=self.description, role=self.role, input_schema=schema)


def tool[F: Callable[..., Awaitable[Any]]](
    *, path: str | None = None, role: Role = "admin", seconds: float = 60
) -> Callable[[F], F]:
    """Offers a method over REST, over MCP and on the command line, under its name and with its docstring.

    It takes one pydantic model or nothing, and returns a model or anything else that is JSON.
    """
    return _marking(Route(True, "POST", path, role, seconds))


def endpoint[F: Callable[..., Awaitable[Any]]](
    method: Method, path: str, *, role: Role = "admin", seconds: float = 60
) -> Callable[[F], F]:
    """Offers such a method over REST alone. Its model is read from the path, and the query of a GET or else the body.

    A path that starts with neither `/vitto-api/` nor `/ai-api/` goes under `/vitto-api/plugins/{id}`.
    """
    return _marking(Route(False, method, path, role, seconds))


def routes_of(plugin: Any) -> list[Route]:
    methods = inspect.getmembers(type(plugin), lambda member: hasattr(member, _MARK))
    return [_completed(getattr(method, _MARK), plugin.id, name, method) for name, method in methods]


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """Many MCP clients follow no reference. A model within itself becomes any value."""
    if isinstance(schema, list):
        return [_inlined(part, definitions) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if isinstance(reference := schema.get("$ref"), str):
        others = dict(definitions)
        return _inlined(others.pop(reference.rpartition("/")[2], {}), others)
    return {key: _inlined(part, definitions) for key, part in schema.items()}


def _marking[F: Callable[..., Awaitable[Any]]](route: Route) -> Callable[[F], F]:
    def mark(method: F) -> F:
        setattr(method, _MARK, route)
        return method

    return mark


def _completed(route: Route, plugin_id: str, name: str, method: Callable[..., Any]) -> Route:
    hints, (_, *arguments) = get_type_hints(method), inspect.signature(method).parameters
    request_type = hints.get(arguments[0]) if arguments else NoArguments
    is_model = isinstance(request_type, type) and issubclass(request_type, BaseModel)
    if not (inspect.iscoroutinefunction(method) and is_model and len(arguments) < 2):
        raise SetupError(f"{method.__qualname__} must be an `async def` that takes one pydantic model, or nothing.")
    if route.role not in get_args(Role) or route.method not in get_args(Method):
        raise SetupError(f"{method.__qualname__} needs one of the roles {get_args(Role)} and {get_args(Method)}.")
    path = route.path
    if path is not None and not re.match("/(vitto|ai)-api/", path):
        path = f"/vitto-api/plugins/{plugin_id}/{path.lstrip('/')}"
    return replace(
        route,
        path=path,
        plugin_id=plugin_id,
        name=name,
        description=inspect.getdoc(method) or "",
        request_type=request_type or NoArguments,
        reply_type=hints.get("return", Any),
    )

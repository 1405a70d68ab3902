"""Finds the plugins, checks them, and puts them in order."""

import inspect
import re
from collections import Counter
from collections.abc import Iterable
from importlib.metadata import EntryPoint, entry_points

from vitto.errors import SetupError
from vitto.plugins.api import Plugin
from vitto.plugins.built_in import BUILT_IN
from vitto.plugins.runner import HOOKS
from vitto.plugins.tools import routes_of

ENTRY_POINTS = "vitto.plugins"


def installed() -> list[Plugin]:
    """Those that other packages declare."""
    return [_load(entry) for entry in entry_points(group=ENTRY_POINTS)]


def registered(extra: Iterable[Plugin] = ()) -> list[Plugin]:
    """The built-in plugins and `extra`, in the order of their turns."""
    plugins = [*(plugin() for plugin in BUILT_IN), *extra]
    for plugin in plugins:
        _check(plugin)
    _refuse_twice("plugins have the id", (plugin.id for plugin in plugins))
    _refuse_twice("tools have the name", (route.name for p in plugins for route in routes_of(p) if route.is_tool))
    return sorted(plugins, key=lambda plugin: (plugin.priority, plugin.id))


def _load(entry: EntryPoint) -> Plugin:
    try:
        plugin: Plugin = entry.load()()
    except Exception as error:
        package = entry.dist.name if entry.dist else entry.module
        raise SetupError(f"The plugin {entry.value} can't be loaded: {error!r}. Mend or uninstall {package}.") from None
    return plugin


def _check(plugin: object) -> None:
    if isinstance(plugin, type):
        raise SetupError(f"The plugin {plugin.__name__} is a class. Pass an instance: {plugin.__name__}().")
    name = type(plugin).__name__
    if not isinstance(plugin, Plugin):
        raise SetupError(f"The plugin {name} must derive from `vitto.plugins.Plugin`.")
    if not isinstance(getattr(plugin, "id", None), str) or not re.fullmatch(r"[\w.-]+", plugin.id):
        raise SetupError(f"The plugin {name} has no id. Set `id` on its class, to letters, digits and hyphens.")
    if not isinstance(plugin.priority, int):
        raise SetupError(f"{name}.priority must be a whole number.")
    for hook in (hook for hook in dir(plugin) if hook.startswith("on_")):
        if hook not in HOOKS:
            raise SetupError(f"{name}.{hook} is no hook. The hooks are {', '.join(sorted(HOOKS))}.")
        if not inspect.iscoroutinefunction(getattr(plugin, hook)):
            raise SetupError(f"{name}.{hook} must be an `async def`.")


def _refuse_twice(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise SetupError(f"Two {what} {name!r}. Give each its own.")

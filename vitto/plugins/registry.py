"""Checks plugins, orders them, and runs one over a batch so that its faults stay its own."""

import asyncio
import inspect
from collections.abc import Iterable, Sequence
from contextlib import suppress
from traceback import format_exception_only
from typing import NamedTuple, get_args

from vitto.errors import SetupError
from vitto.plugins.api import AgentInfo, Learn, Plugin, Proposal, Skip
from vitto.plugins.self_learning import SelfLearning
from vitto.schemas.inbox import Decision, Skill, Task
from vitto.schemas.items import Refusal

DEADLINE = 5.0
"""The seconds that a plugin has for one batch."""

_HOOKS = frozenset(name for name in vars(Plugin) if name.startswith("on_"))
_REASONS = get_args(Refusal)


class Call(NamedTuple):
    hook: str
    event: Task | Decision | Skill
    agent: AgentInfo


class Fault(NamedTuple):
    error: str


Answer = Proposal | Fault | None


def registered(extra: Iterable[Plugin] = ()) -> list[Plugin]:
    """The built-in plugins and `extra`, in the order in which their proposals count."""
    plugins = [SelfLearning(), *extra]
    for plugin in plugins:
        _check(plugin)
    ids = [plugin.id for plugin in plugins]
    if twice := {name for name in ids if ids.count(name) > 1}:
        raise SetupError(f"Two plugins have the id {twice.pop()!r}. Give each its own.")
    return sorted(plugins, key=lambda plugin: (plugin.priority, plugin.id))


async def consult(plugin: Plugin, calls: Sequence[Call], deadline: float = DEADLINE) -> list[Answer]:
    """One answer for each call, whatever the plugin does."""
    answers: list[Answer] = []
    with suppress(TimeoutError):
        async with asyncio.timeout(deadline) as limit:
            for call in calls:
                answer = await _answer(plugin, call)
                if limit.expired():
                    break  # the hook caught its cancellation, and no second one will come
                answers.append(answer)
    return answers + [Fault(f"the plugin did not answer within {deadline:g} s")] * (len(calls) - len(answers))


async def _answer(plugin: Plugin, call: Call) -> Answer:
    try:
        answer = await getattr(plugin, call.hook)(call.event, call.agent)
        if answer is None or type(answer) is Learn or (type(answer) is Skip and answer.reason in _REASONS):
            return answer
        error = f"a hook must return Learn, Skip with a known reason, or None, and returned {answer!r}"
    except (Exception, SystemExit, asyncio.CancelledError) as raised:
        task = asyncio.current_task()
        if isinstance(raised, asyncio.CancelledError) and task is not None and task.cancelling():
            raise  # the deadline, or the worker is stopping
        error = f"{call.hook} raised {''.join(format_exception_only(raised)).strip()}"
    return Fault(error.encode(errors="replace").decode())  # a lone surrogate could not be stored


def _check(plugin: Plugin) -> None:
    if isinstance(plugin, type):
        raise SetupError(f"The plugin {plugin.__name__} is a class. Pass an instance: {plugin.__name__}().")
    name = type(plugin).__name__
    if not isinstance(getattr(plugin, "id", None), str):
        raise SetupError(f"The plugin {name} has no id. Set `id` on its class.")
    if not isinstance(getattr(plugin, "priority", None), int):
        raise SetupError(f"{name}.priority must be a whole number. Derive the class from `Plugin` for the default.")
    for hook in (hook for hook in dir(plugin) if hook.startswith("on_")):
        if hook not in _HOOKS:
            raise SetupError(f"{name}.{hook} is no hook. The hooks are {', '.join(sorted(_HOOKS))}.")
        if not inspect.iscoroutinefunction(getattr(plugin, hook)):
            raise SetupError(f"{name}.{hook} must be an `async def`.")

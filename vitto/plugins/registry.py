"""Checks plugins, orders them, and runs one over a batch so that its faults stay its own."""

import asyncio
import inspect
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, get_args

from vitto.errors import SetupError
from vitto.plugins.api import AgentInfo, Learn, Plugin, Proposal, Skip
from vitto.plugins.self_learning import SelfLearning
from vitto.schemas.inbox import Decision, Skill, Task
from vitto.schemas.items import Refusal

DEADLINE = 5.0
"""The seconds that a plugin has for one batch."""

_HOOKS = frozenset(name for name in vars(Plugin) if name.startswith("on_"))
_REASONS = frozenset(get_args(Refusal))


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
    try:
        async with asyncio.timeout(deadline):
            for hook, event, agent in calls:
                try:
                    answers.append(_checked(await getattr(plugin, hook)(event, agent)))
                except Exception as error:
                    answers.append(Fault(f"{hook} raised {type(error).__name__}: {error}"))
    except TimeoutError:
        answers += [Fault(f"the plugin did not answer within {deadline:g} s")] * (len(calls) - len(answers))
    return answers


def _checked(answer: Any) -> Answer:
    if answer is None or type(answer) is Learn or (type(answer) is Skip and answer.reason in _REASONS):
        return answer
    return Fault(f"a hook must return Learn, Skip with a known reason, or None, and returned {answer!r:.80}")


def _check(plugin: Plugin) -> None:
    name = type(plugin).__name__
    if not isinstance(getattr(plugin, "id", None), str):
        raise SetupError(f"The plugin {name} has no id. Set `id` on its class.")
    for hook in (hook for hook in dir(plugin) if hook.startswith("on_")):
        if hook not in _HOOKS:
            raise SetupError(f"{name}.{hook} is no hook. The hooks are {', '.join(sorted(_HOOKS))}.")
        if not inspect.iscoroutinefunction(getattr(plugin, hook)):
            raise SetupError(f"{name}.{hook} must be an `async def`.")

"""A plugin sees typed events and read-only state, and returns proposals. The rules have the last word."""

from typing import ClassVar

from vitto.schemas.inbox import Decision, Skill, Task
from vitto.schemas.items import Refusal
from vitto.schemas.policy import Policy
from vitto.schemas.records import Value


class AgentInfo(Value, frozen=True):
    id: str
    policy: Policy
    self_learning: bool  # both the global toggle and the agent's own


class Learn(Value, frozen=True):
    """Make this task a candidate. The gate, the duplicate check, the rates and the caps still apply."""


class Skip(Value, frozen=True):
    """Don't learn from this task. The reason becomes its fate."""

    reason: Refusal


Proposal = Learn | Skip


class Plugin:
    """Subclass it, set `id`, and override the hooks that you need.

    Of the proposals for a task, the first in order of `priority` and `id` holds; None abstains.
    A hook may be called again for an event after a fault, so it should have no other effect.
    It runs on the event loop and must not block.
    """

    id: ClassVar[str]
    priority: ClassVar[int] = 100

    async def on_task_completed(self, task: Task, agent: AgentInfo) -> Proposal | None:
        """`task.outcome` is the outcome that holds, even if it was reported before the task came."""
        return None

    async def on_task_reconsidered(self, task: Task, agent: AgentInfo) -> Proposal | None:
        """A task was passed over, and has been fetched again because a better outcome came."""
        return await self.on_task_completed(task, agent)

    async def on_decision_logged(self, decision: Decision, agent: AgentInfo) -> None:
        return None

    async def on_skill_extracted(self, skill: Skill, agent: AgentInfo) -> None:
        return None

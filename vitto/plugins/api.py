"""A plugin sees typed events and read-only state, and returns proposals. The rules have the last word."""

from typing import Annotated, ClassVar

from pydantic import Field
from pydantic.dataclasses import dataclass

from vitto.plugins.host import Host
from vitto.schemas.events import MAX_EVENT_BYTES
from vitto.schemas.inbox import Decision, Skill, Task
from vitto.schemas.items import Refusal
from vitto.schemas.policy import Policy
from vitto.schemas.records import Value
from vitto.schemas.replies import Context, ItemView
from vitto.schemas.wire import MOST_TAGS, Label


class AgentInfo(Value, frozen=True):
    id: str
    policy: Policy
    self_learning: bool  # both the global toggle and the agent's own
    is_vitto: bool = False  # whether it is the one that VITTO_OWN_AGENT names


class Learn(Value, frozen=True):
    """Make this task a candidate. The gate, the duplicate check, the rates and the caps still apply."""


class Skip(Value, frozen=True):
    """Don't learn from this event. The reason becomes a task's fate."""

    reason: Refusal


@dataclass(frozen=True)
class Remember:
    """Keep a decision as a memory, or a skill as knowledge for the agents whose specializations match `tags`."""

    content: Annotated[str, Field(pattern=r"\S", max_length=MAX_EVENT_BYTES)]
    tags: Annotated[tuple[Label, ...], Field(max_length=MOST_TAGS)] = ()
    promotable: bool = False  # whether a successful outcome makes the decision knowledge too


@dataclass(frozen=True)
class Veto:
    """Don't admit this item. The reason is logged."""

    reason: str


class FollowUp(Value, frozen=True):
    """Call this plugin's `on_follow_up` once the item is active. The call outlasts a restart."""


@dataclass(frozen=True)
class Brief:
    """What a context is assembled for. A hook may change the prompt, lower the limits, and add items."""

    agent_id: str
    prompt: str
    task_id: str | None
    scope: str | None
    k: Annotated[int, Field(ge=0)]
    max_tokens: Annotated[int, Field(ge=0)]
    item_ids: tuple[str, ...] = ()  # up to `k` more to serve, if they are active, in scope, and fit


Proposal = Learn | Skip


class Plugin:
    """Subclass it, set `id`, and override the hooks that you need.

    A hook has 5 seconds, unless it says otherwise. After a fault it may be called again for the same thing.
    """

    id: ClassVar[str]
    priority: ClassVar[int] = 100  # plugins take their turns by this, and then by id
    isolated: ClassVar[bool] = True  # it has a thread and an event loop of its own, so it may block
    vitto: Host  # set before `on_init`

    async def on_init(self) -> None:
        """It has 30 seconds. If it fails, the plugin is paused, and it is called again later."""

    async def on_destroy(self) -> None:
        """The worker is stopping."""

    # Events. The 5 seconds are for a whole batch. The first proposal holds, and None abstains.

    async def on_task_completed(self, task: Task, agent: AgentInfo) -> Learn | Skip | None:
        """`task.outcome` is the outcome that holds, even if it was reported before the task came."""
        return None

    async def on_task_reconsidered(self, task: Task, agent: AgentInfo) -> Learn | Skip | None:
        """A task has been read again: in a replay, or because it was passed over and a better outcome came."""
        return await self.on_task_completed(task, agent)

    async def on_decision_logged(self, decision: Decision, agent: AgentInfo) -> Remember | Skip | None:
        return None

    async def on_skill_extracted(self, skill: Skill, agent: AgentInfo) -> Remember | Skip | None:
        return None

    # Context. The first two are chained: each plugin gets what the one before returned, and None changes nothing.

    async def on_before_context_assembly(self, brief: Brief) -> Brief | None:
        return None

    async def on_before_response(self, brief: Brief, items: list[ItemView]) -> list[ItemView] | None:
        """It may drop, reorder and reword the items. The reply's messages are made from what is left."""
        return None

    async def on_after_response(self, brief: Brief, context: Context) -> None:
        """All plugins at once, and the reply waits for none."""

    # Memory. All plugins at once, in a job.

    async def on_memory_admission(self, item: ItemView) -> Veto | FollowUp | None:
        """Sees all that Vitto learns by itself. One veto rejects the item, and a failure sends it to review."""
        return None

    async def on_memory_consolidation(self, item: ItemView, twins: list[ItemView]) -> FollowUp | None:
        """Daily, for each new item that has older near twins."""
        return None

    # Slow work, such as model calls. Each has 15 minutes, and is tried again if a model or the budget is wanting.

    async def on_follow_up(self, item: ItemView) -> None:
        """The plugin returned `FollowUp` for this item."""

    async def on_new_day(self, agent: AgentInfo) -> None:
        """Once in a UTC day, on one worker, for each agent that has new items."""

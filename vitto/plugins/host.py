"""What a plugin can ask of Vitto, as `self.vitto`. The event hooks may only read: no stream waits for a write."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from vitto.schemas.events import TaskRequested
from vitto.schemas.inbox import Task
from vitto.schemas.items import Relation
from vitto.schemas.replies import AgentView, ChatMessage, Context, ItemView, Page, Published
from vitto.schemas.requests import AgentQuery, ContextRequest, ItemQuery, PageQuery

Purpose = Literal["stream", "background", "people", "preview"]
purpose = ContextVar[Purpose]("purpose", default="background")
"""On whose behalf a plugin's code is running. It decides what that may do, and how much it may spend."""


class Lesson(NamedTuple):
    """An example or, with no output, knowledge."""

    prompt: str
    output: str | None = None


class Reads(Protocol):
    async def agent(self, agent_id: str) -> AgentView:
        """Raises `NotFoundError`."""

    async def agents(self) -> list[AgentView]: ...

    async def items(self, query: ItemQuery) -> Page[ItemView]: ...

    async def context(self, request: ContextRequest) -> Context: ...

    async def memories(self, about: str, scope: str | None, most: int, reader: str = "") -> list[ItemView]:
        """Every agent's that `scope` may see, best first. The preamble of the agent `reader` is left out of `about`."""

    async def successes(self, agent_id: str, most: int) -> list[ItemView]:
        """An agent's latest tasks that were verified or scored as good, whether served or still waiting."""

    async def validation_candidates(self, agent_id: str, query: PageQuery) -> Page[ItemView]: ...

    async def twins(self, item: ItemView) -> list[ItemView]:
        """The older active items that say much the same, or may be in conflict with it."""

    async def lesson(self, agent_id: str, instruction: str, scope: str | None) -> ItemView | None:
        """The item that this instruction became, if it has been taught."""

    async def vectors(self, texts: Sequence[str], agent_id: str | None = None) -> NDArray[np.float32]:
        """A unit vector for each text, without what all of that agent's prompts have in common."""

    async def familiarity(self, text: str, scope: str | None) -> dict[str, float]:
        """For each agent that has examples or taught knowledge, the cosine of the one closest to a text."""

    async def documents(self, collection: str, query: AgentQuery) -> Page[dict[str, Any]]:
        """What was filed, newest first."""


class Writes(Protocol):
    """Each returns once its change is durable and can be read. Texts are scrubbed."""

    async def publish(self, topic: str, event: Mapping[str, Any]) -> Published: ...

    async def teach(
        self,
        agent_id: str,
        lesson: Lesson,
        scope: str | None = None,
        topic: str | None = None,
        instruction: str | None = None,
    ) -> ItemView:
        """On a person's behalf, so no gate or cap applies. `instruction` is what an example was drawn from."""

    async def add_pattern(self, content: str, tasks: Sequence[ItemView], is_twin: bool = False) -> ItemView:
        """From items of one agent and scope. It returns once the admission hooks have spoken.

        A twin of another pattern is retired at once, and only records that its tasks have been looked at.
        """

    async def cite(self, pattern: ItemView, tasks: Sequence[ItemView]) -> None: ...

    async def index_questions(self, item: ItemView, questions: Sequence[str]) -> None:
        """Lets search find a statement by up to five questions too."""

    async def reconcile(self, item: ItemView, twin: ItemView, relation: Relation) -> None:
        """Retires the older, unless they are unrelated or only the older is from a person."""

    async def choose(self, agent_id: str) -> int:
        """Sends to the gate now all the candidates that the caps have room for, whatever the rates.

        Returns how many still wait for the judge, which has failed on them or has no budget.
        """

    async def validate(self, items: Sequence[ItemView]) -> list[ItemView]:
        """Puts an agent's examples to the gate again, after judging those that have no verdict on record.

        It returns them as they are then, but for those that got only malformed replies.
        """

    async def mark_trained(self, agent_id: str) -> None: ...

    async def request_task(self, request: TaskRequested, seconds: float) -> Task | None:
        """Publishes it, and waits for the completed task. None: it broke off. Raises `TimedOutError`."""

    async def file(
        self, collection: str, agent_id: str, document: Mapping[str, Any], scope: str | None, task_id: str | None = None
    ) -> None:
        """It is erased with its agent, and with the task that it is about."""

    async def announce(self, name: str, agent_id: str, **data: Any) -> None:
        """Adds to the event stream. `name` starts with `conscience.` or `introspection.`."""


class Score(NamedTuple):
    score: float
    reason: str


class Model(Protocol):
    """Every call counts against the daily budget. Each may raise `NoModelError`, `BudgetError` or `BadReplyError`."""

    async def is_set(self) -> bool: ...

    async def require(self) -> None:
        """Raises now what a call would, so that a request can fail before it has done anything."""

    async def ask[M: BaseModel](
        self, request: str, texts: Sequence[tuple[str, str]], reply: type[M], share: float = 1
    ) -> M:
        """Shows named texts as data, then `request`, which should spell out the JSON of the reply.

        It is refused once `share` of the day's budget is spent. A malformed reply gets one more try.
        """

    async def run(self, model: str, messages: Sequence[ChatMessage], max_tokens: int) -> str:
        """A plain completion by a model of LiteLLM's."""

    async def judge(self, agent_id: str, task: Lesson, scope: str | None, expected: str | None) -> Score:
        """From 0 to 10, on the rubric and by what the agent has been taught."""

    async def grade(self, task: Lesson, model: str | None = None) -> Score:
        """From 1 to 10, just as a candidate is scored, by the judge or by another model of LiteLLM's."""


class Host(NamedTuple):
    read: Reads
    write: Writes
    model: Model

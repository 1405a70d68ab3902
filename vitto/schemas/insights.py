"""What Vitto answers to a dashboard, beside the replies that agents and people get."""

from datetime import datetime
from typing import Any, Literal

from vitto.schemas.items import Kind, Reason, Source, Wait
from vitto.schemas.policy import Policy
from vitto.schemas.replies import ChatMessage, ItemView
from vitto.schemas.wire import Wire

Step = Literal["hour", "day"]
StageName = Literal["filters", "pool", "checks", "verdict", "review", "upkeep"]
Cause = (
    Literal["disabled", "no-model", "no-content", "budget-spent", "outage", "guard", "judge-failed", "plugin"] | Wait
)


class Caller(Wire):
    roles: list[str]
    needs_token: bool
    version: str


class Criterion(Wire):
    name: str
    question: str


class Rules(Wire):
    """`policy` is that of an agent with none of its own, and `rubric` what the judge is asked."""

    policy: Policy
    rubric: list[Criterion]
    rubric_version: int


class Hindrance(Wire):
    """A notice of `Learning`. `count` is how many it holds back, and `agent_ids` has the first five that it hits."""

    cause: Cause
    detail: str
    count: int | None = None
    agent_ids: list[str] = []


class Exit(Wire):
    """Tasks that got no further, or have not yet. One with no `reason` waits for a person, or is on its way."""

    reason: Reason | None
    count: int
    waits: bool
    detail: str


class Stage(Wire):
    name: StageName
    entered: int
    exits: list[Exit]


class Funnel(Wire):
    """Each task counts once, by its fate as it is now. `events` has outcomes, decisions and skills too."""

    events: int
    tasks: int
    stages: list[Stage]
    served: int


class Period(Wire):
    """The last three count the items that came to be served. `statements` are those that no person wrote."""

    start: datetime
    tasks: int = 0
    successes: int = 0
    failures: int = 0
    self_learned: int = 0
    taught: int = 0
    statements: int = 0


class Activity(Wire):
    step: Step
    periods: list[Period]


class SourceCount(Wire):
    source: Source
    kind: Kind
    count: int


class TopicCount(Wire):
    """For a cluster of prompts, `sample` is one of them."""

    topic: str
    sample: str | None
    count: int
    self_learned: int


class Caps(Wire):
    """Those of one scope. A limit is how many it allows at its present size, and null if the cap is lifted."""

    scope: str | None
    examples: int
    self_learned: int
    self_learned_limit: int | None
    topic_limit: int | None
    topic_count: int
    topics: list[TopicCount]


class Composition(Wire):
    """An agent's own active items. `scopes` names up to 1,000, largest first, and `caps` has those of the first 20."""

    sources: list[SourceCount]
    caps: list[Caps]
    scopes: list[str]


class Helpfulness(Wire):
    """`difference` is the success rate of the tasks that were served the item, less the agent's."""

    item: ItemView
    outcomes: int
    success_rate: float
    difference: float


class Match(Wire):
    item: ItemView
    similarity: float


class Considered(Match):
    tokens: int
    why: str


class Preview(Wire):
    """`left_out` has the closest items that are not served."""

    served: list[Considered]
    left_out: list[Considered]
    messages: list[ChatMessage]
    tokens: int
    max_tokens: int


class Happening(Wire):
    """`data` is as on the event stream. `text` opens the item that it names, if that still has one."""

    data: dict[str, Any]
    text: str | None

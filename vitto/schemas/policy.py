"""The limits on what an agent learns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from vitto.errors import InvalidError
from vitto.schemas.costs import DOLLAR
from vitto.schemas.wire import Strict, explain

MOST_AGENTS, MOST_SCOPES = 10_000, 100_000

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=10**12)]
Threshold = Annotated[float, Field(ge=0, le=11)]  # 11 is above every score

Overrides = dict[str, bool | int | float]
"""The keys of a policy that one agent sets for itself, in camelCase."""


class Policy(Strict):
    model_config = ConfigDict(frozen=True)

    accept_score: Threshold = 7
    review_score: Threshold = 5
    duplicate_threshold: Share = 0.92
    per_hour: Count = 10
    per_day: Count = 50
    pool_size: Count = 1500
    review_queue_size: Count = 200
    context_tokens: Count = 4000
    max_self_learned_share: Share = 0.30
    max_topic_share: Share = 0.20
    starter_allowance: Count = 10
    trust_verified_outcomes: bool = False
    holdout_share: Share = 0.10
    decision_confidence: Share = 0.9

    def overridden(self, overrides: Mapping[str, Any]) -> Self:
        if not overrides:
            return self
        try:
            return self.model_validate(self.model_dump() | _camel_keys(overrides))
        except ValidationError as error:
            raise InvalidError(f"The policy is wrong: {explain(error)}") from None


PolicyChanges = dict[str, bool | int | float | None]
"""Overrides to set. None puts a key back to its default."""


def merged(overrides: Overrides, changes: PolicyChanges) -> Overrides:
    return {key: value for key, value in (overrides | changes).items() if value is not None}


def checked_changes(changes: Mapping[str, Any]) -> PolicyChanges:
    """Spells the keys in camelCase and validates each value."""
    named = _camel_keys(changes)
    defaults = Policy().model_dump()
    probe = {key: defaults.get(key) if value is None else value for key, value in named.items()}
    valid = Policy().overridden(probe).model_dump()
    return {key: None if value is None else valid[key] for key, value in named.items()}


def _camel_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    return {to_camel(key) if "_" in key else key: value for key, value in values.items()}


@dataclass(frozen=True)
class Defaults:
    """What the settings say about every agent."""

    policy: Policy = field(default_factory=Policy)
    self_learning: bool = True
    judges: tuple[str, ...] = ()  # model names, in failover order
    daily_budget: int = 5 * DOLLAR
    models: tuple[str, ...] = ()  # for all but scoring
    own_agent: str | None = None
    most_agents: int = MOST_AGENTS
    most_scopes: int = MOST_SCOPES  # of one agent

    @property
    def all_models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.judges + self.models))

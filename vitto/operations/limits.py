"""The most agents, and the most scopes of one, so that a producer that makes up names can't exhaust the workers."""

from collections import defaultdict
from collections.abc import Callable

from vitto.errors import TooLargeError
from vitto.projections.state import State
from vitto.schemas.events import Event, SkillExtracted
from vitto.schemas.inbox import NO_AGENT

_PERIOD = 30_000

_Names = dict[str, set[str | None]]


class Limits:
    """Counts the names in the state, and those that it has let in lately, which may not be there yet."""

    def __init__(self, state: State, now: Callable[[], int]) -> None:
        self._state, self._now, self._since = state, now, -_PERIOD
        self._lately: _Names = defaultdict(set)
        self._counted: _Names = {}
        self._read: set[str] = set()  # the agents whose scopes have been taken from the state

    def admit_event(self, event: Event) -> None:
        if isinstance(event, SkillExtracted):
            self.admit(event.agent_id or NO_AGENT, None)
            self.admit(NO_AGENT, event.scope or None)
        else:
            self.admit(event.agent_id, event.scope or None)

    def admit(self, agent_id: str, scope: str | None) -> None:
        """Raises `TooLargeError` for a new name that there is no room for."""
        if (now := self._now()) >= self._since + _PERIOD:
            known: _Names = {name: set() for name in (NO_AGENT, *self._state.agent_ids())}
            self._counted = known | (self._lately if now < self._since + 2 * _PERIOD else {})
            self._lately, self._read, self._since = defaultdict(set), set(), now
        if scope not in self._lately.get(agent_id, ()):
            self._count(agent_id, scope)
            self._lately[agent_id].add(scope)

    def _count(self, agent_id: str, scope: str | None) -> None:
        defaults = self._state.defaults
        if (
            agent_id not in self._counted
            and len(self._counted) > defaults.most_agents
            and not self._state.knows(agent_id)
        ):
            raise TooLargeError(
                f"there are {defaults.most_agents:,} agents, and no room for another. An agentId names a kind of "
                "agent, and not one run. Delete some, or raise VITTO_MAX_AGENTS"
            )
        scopes = self._counted.setdefault(agent_id, set())
        if scope is None:
            return
        if agent_id not in self._read:
            corpus = self._state.agent(agent_id, 0).corpus
            scopes.update(corpus.waiting, corpus.review, corpus.active, (its for _, its in corpus.statements))
            self._read.add(agent_id)
        if scope not in scopes and len(scopes) - (None in scopes) >= defaults.most_scopes:
            raise TooLargeError(
                f"the agent has {defaults.most_scopes:,} scopes, and no room for another. Raise VITTO_MAX_SCOPES"
            )
        scopes.add(scope)

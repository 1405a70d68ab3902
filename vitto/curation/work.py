"""Jobs are derived from state, so none is lost with a worker."""

from vitto.curation import upkeep
from vitto.curation.agent import Agent
from vitto.curation.selection import choose


def pending(agent: Agent, most: int) -> int:
    """How much work can run for an agent now, counting up to `most` candidates."""
    return len(agent.corpus.wanted) + (len(choose(agent, most)) or upkeep.is_due(agent))

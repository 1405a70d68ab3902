"""Finds the agent that an instruction is meant for."""

import re

from vitto.plugins import AgentView, Host, InvalidError

_COMMAND = re.compile(r"/teach(?:\s+|$)", re.IGNORECASE)
_NAMED = re.compile(r"(\S+?)[:,]?(?:\s+(.*))?", re.DOTALL)
_LIKE_AN_AGENT = re.compile(r"(?!user-agent$)[a-z0-9][a-z0-9_-]{0,100}[-_]agent")

_LEAST_FIT, _LEAD = 0.15, 0.1  # the best agent needs this fit, and this much more than the next
_MENTION = 0.3  # what it adds to be named, or to have a specialization that is
_BY_CHANCE = 0.15  # a bare name, or the closest of many items, is about this close to any text
_LISTED = 5


def is_command(instruction: str) -> bool:
    return bool(_COMMAND.match(instruction))


def read_command(command: str, agent_ids: list[str]) -> tuple[str | None, str]:
    """The agent that `/teach [agent] instruction` names, and its instruction.

    The first word is an agent if there is one of that id, or if it is written as `name-agent`.
    """
    rest = _COMMAND.sub("", command, count=1)
    if words := _NAMED.fullmatch(rest):
        name = words[1].removeprefix("@")
        known = [name] if name in agent_ids else [each for each in agent_ids if each.casefold() == name.casefold()]
        if known or _LIKE_AN_AGENT.fullmatch(name):
            return (known or [name])[0], words[2] or ""
    return None, rest


async def best_agent(vitto: Host, text: str, scope: str | None) -> str:
    """By descriptions, specializations and corpora. Raises `InvalidError`, with the choices, for a toss-up."""
    agents = await vitto.read.agents()
    if not agents:
        raise InvalidError("There is no agent yet. Name the one to teach, as agentId.")
    if len(agents) == 1:
        return agents[0].agent_id
    vectors = await vitto.read.vectors([text, *map(_portrait, agents)])
    familiar = await vitto.read.familiarity(text, scope)
    fits = {
        agent.agent_id: max(_told(agent, float(described)), familiar.get(agent.agent_id, 0) - _BY_CHANCE)
        + _MENTION * _is_mentioned(agent, text)
        for agent, described in zip(agents, vectors[1:] @ vectors[0], strict=True)
    }
    best, *others = sorted(fits, key=lambda agent_id: (-fits[agent_id], agent_id))
    close = others if fits[best] < _LEAST_FIT else [other for other in others if fits[best] - fits[other] < _LEAD]
    if close:
        choices = ", ".join([best, *close][:_LISTED]) + (" and others" if len(close) >= _LISTED else "")
        raise InvalidError(f"It isn't clear which agent this is for. Name one as agentId. The choices are {choices}.")
    return best


def _portrait(agent: AgentView) -> str:
    return ". ".join(filter(None, [agent.name or _bare(agent), agent.description, ", ".join(agent.specializations)]))


def _told(agent: AgentView, cosine: float) -> float:
    return cosine if agent.description or agent.specializations else cosine - _BY_CHANCE


def _is_mentioned(agent: AgentView, text: str) -> bool:
    names = filter(str.strip, [_bare(agent), *agent.specializations])
    return any(re.search(rf"(?<!\w){re.escape(name.strip())}(?!\w)", text, re.IGNORECASE) for name in names)


def _bare(agent: AgentView) -> str:
    return re.sub(r"[-_]agent$", "", agent.agent_id)

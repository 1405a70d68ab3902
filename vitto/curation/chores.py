"""The work that plugins do in their own time: follow-ups on items, and each agent's daily round."""

from vitto.curation.agent import Agent
from vitto.curation.draft import Draft
from vitto.curation.windows import DAY
from vitto.schemas.commands import SetFollowUp
from vitto.schemas.facts import ItemAmended
from vitto.schemas.inbox import NO_AGENT


def pending(agent: Agent) -> int:
    return 0 if agent.now < agent.profile.chores_wait_until else len(agent.corpus.followed) + round_is_due(agent)


def round_is_due(agent: Agent) -> bool:
    """Once in a UTC day, and only if the agent has had a new item since the last."""
    profile = agent.profile
    is_time = agent.now // DAY > profile.round_day and profile.items_added > profile.round_serial
    return is_time and agent.id != NO_AGENT


def set_follow_up(draft: Draft, command: SetFollowUp) -> None:
    item = draft.agent.corpus.items.get(command.item_id)
    if item is not None and (command.plugin in item.follow_ups) != command.wanted:
        draft.record_item(ItemAmended(item.id, follow_ups=tuple(sorted({*item.follow_ups} ^ {command.plugin}))))

"""The work that plugins do in their own time: follow-ups on items, and each agent's daily round."""

from vitto.curation.agent import Agent
from vitto.curation.draft import Draft
from vitto.curation.windows import DAY
from vitto.schemas.commands import AskFollowUp, ChoreTried, EndRound
from vitto.schemas.facts import ChoresPostponed, DailyChoresSet, ItemAmended, RoundHeld
from vitto.schemas.inbox import NO_AGENT

MOST_SETBACKS = 5
"""A chore whose calls fail is tried again after 1, 4, 16 and 64 minutes, and then given up."""

_REST = 60_000


def pending(agent: Agent) -> int:
    daily, followed = agent.profile.daily_chores, agent.corpus.followed
    return round_is_due(agent) + sum((plugin in daily) + len(followed.get(plugin, ())) for plugin in at_work(agent))


def at_work(agent: Agent) -> list[str]:
    """The plugins that have chores for an agent, and wait for nothing."""
    plugins, waits = {*agent.profile.daily_chores, *agent.corpus.followed}, agent.profile.chores_wait_until
    return sorted(plugin for plugin in plugins if agent.now >= waits.get(plugin, 0))


def round_is_due(agent: Agent) -> bool:
    """Once in a UTC day, and only if the agent has had a new item since the last."""
    profile = agent.profile
    is_time = agent.now // DAY > (profile.round_day or profile.first_day) and profile.items_added > profile.round_serial
    return is_time and agent.id != NO_AGENT


def end_round(draft: Draft, command: EndRound) -> None:
    if round_is_due(draft.agent):
        draft.record(RoundHeld(command.serial))
        draft.record(DailyChoresSet(dict.fromkeys(command.plugins, 0)))


def ask_follow_up(draft: Draft, command: AskFollowUp) -> None:
    item = draft.agent.corpus.items.get(command.item_id)
    if item is not None and command.plugin not in item.follow_ups:
        draft.record_item(ItemAmended(item.id, follow_ups=(*item.follow_ups, command.plugin), setbacks=0))


def conclude(draft: Draft, tried: ChoreTried) -> None:
    """One plugin's wait holds up no other's chores."""
    plugin, daily, now = tried.plugin, draft.agent.profile.daily_chores, draft.now
    item = draft.agent.corpus.items.get(tried.item_id or "")
    if tried.result in ("lacked-budget", "held-up"):
        draft.record(ChoresPostponed(plugin, now - now % DAY + DAY if tried.result == "lacked-budget" else now + _REST))
        return
    setbacks = (item.setbacks if item else daily.get(plugin, 0)) + (tried.result == "call-failed")
    is_over = tried.result == "done" or setbacks >= MOST_SETBACKS
    if item is not None:
        left = tuple(other for other in item.follow_ups if other != plugin or not is_over)
        draft.record_item(ItemAmended(item.id, follow_ups=left, setbacks=setbacks))
    elif tried.item_id is None and plugin in daily:
        others = {other: count for other, count in daily.items() if other != plugin}
        draft.record(DailyChoresSet(others if is_over else others | {plugin: setbacks}))
    if not is_over:
        draft.record(ChoresPostponed(plugin, now + _REST * 4 ** (setbacks - 1)))

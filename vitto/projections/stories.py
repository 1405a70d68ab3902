"""The story of a task or an item: what was checked, decided and paid, and how serving it went."""

from datetime import UTC, datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from vitto.curation.agent import UNKNOWN_TASK, Agent
from vitto.projections import fates
from vitto.projections.items import item_view, verdict_view
from vitto.projections.state import State
from vitto.projections.store import Store
from vitto.schemas import facts
from vitto.schemas.items import LIVE, SELF_LEARNED, Item, TaskRecord
from vitto.schemas.records import pack
from vitto.schemas.replies import Check, Fate, Happened, Neighbour, ServedTo, Story

_Step = facts.ItemMoved | facts.ItemJudged | facts.ItemRuled | facts.ItemRescored | facts.TrialScheduled
_unpack = msgspec.msgpack.Decoder(list[_Step]).decode
_MOST_SERVED = 50

_CHECKS = {
    "filters": "not-completed zero-duration training-eval failed empty disabled too-long text-expired",
    "pool": "pool-full",
    "place": "rate cap topic-cap paused review-full",
    "echo": "echo",
    "bans": "withdrawn harmful erased",
    "duplicate": "duplicate",
    "plugins": "vetoed plugin-error",
    "verdict": "low-score no-verdict budget judge-failed",
}
"""In order, each with the reasons that it gives."""

_AT_ONCE = {"echo", "bans", "duplicate", "plugins", "verdict"}  # they can also stop a task on its arrival


def step(fact: facts.ItemFact) -> bytes | None:
    """What is kept of a fact. The pool's own comings and goings, which are most facts, can be told without."""
    if isinstance(fact, facts.ItemAdded):
        item = fact.item
        is_news = (
            (item.status != "candidate" or item.ruling)
            and item.reason != "erased"
            and not (item.ruling and item.ruling.before)
        )
        if not is_news:
            return None
        undone = [facts.ItemRuled(item.id, item.ruling)] if item.ruling else []
        return pack([*undone, facts.ItemMoved(item.id, item.status)])
    if isinstance(fact, facts.ItemRuled):
        return pack([replace(fact, ruling=replace(fact.ruling, before=None))])
    if isinstance(fact, _Step) and getattr(fact, "reason", None) not in ("pool-full", "erased"):
        return pack([fact])
    return None


def story(state: State, agent: Agent, key: str, task_id: str | None, fate: Fate) -> Story:
    store, item = state.store, state.item(key)
    task = store.tasks([key]).get(key, UNKNOWN_TASK)
    if fate.reason == "erased":
        item, task = None, UNKNOWN_TASK
    digests = dict.fromkeys(filter(None, [task.origin and task.origin.digest, item and item.digest]))
    verdicts = [verdict_view(each, store) for digest in digests for each in store.judgements(agent.id, str(digest))]
    return Story(
        agent_id=(item.author if item else None) or agent.id or None,
        task_id=task_id,
        fate=fate,
        item=item_view(state, agent, item) if item else None,
        success=task.result,
        reported_score=task.outcome.score if task.outcome else None,
        context_item_ids=list(task.served.items if task.served else item.context if item else ()),
        holdout=task.served.holdout if task.served else None,
        checks=_checks(fate, item) if task.arrived and (item is None or item.source == SELF_LEARNED) else [],
        neighbour=_neighbour(state, agent, item, task),
        verdicts=verdicts,
        cost_usd=sum(verdict.cost_usd for verdict in verdicts),
        history=_history(agent, store, item) if item else [],
        served_to=_served_to(store, item) if item else [],
    )


def _checks(fate: Fate, item: Item | None) -> list[Check]:
    """One that has been through the gate passed them all, whatever has become of it since."""
    stopped = next((name for name, reasons in _CHECKS.items() if fate.reason in reasons.split()), None)
    if item and item.status in ("active", "retired"):
        stopped = None
    elif fate.status == "review":
        stopped = "plugins" if stopped == "plugins" else "verdict"
    checks, result = [], "passed"
    for name in _CHECKS:
        is_skipped = (
            stopped in _AT_ONCE
            and name != "filters"
            and (item is None or (fate.status == "candidate" and not item.trial))
        )
        ending: Literal["waiting", "failed"] = "waiting" if fate.status in LIVE else "failed"
        shown = ending if name == stopped else "not reached" if is_skipped else result
        checks.append(Check.model_validate({"name": name, "result": shown}))
        result = "not reached" if name == stopped else result
    return checks


def _neighbour(state: State, agent: Agent, item: Item | None, task: TaskRecord) -> Neighbour | None:
    found = item.neighbour if item else None
    if found is None and task.origin and task.reason in ("duplicate", "echo"):
        found = (twin.id, 1) if (twin := agent.corpus.with_text(task.origin.digest)) else None
    if found is None or (other := state.item(found[0])) is None or other.reason == "erased":
        return None
    text = state.text(other.shown_text)
    return Neighbour(item_id=other.id, similarity=found[1], prompt=text.prompt if text else None)


def _history(agent: Agent, store: Store, item: Item) -> list[Happened]:
    rows = store.db.execute("select time, step from stories where id = ? order by rowid", [item.id])
    steps = [(time, _told(agent, fact)) for time, raw in rows for fact in _unpack(raw)]
    first = min([item.created_at, *(time for time, _ in steps)]), f"It came, with the source {item.source}."
    return [Happened(time=_time(time), detail=detail) for time, detail in [first, *steps]]


def _told(agent: Agent, fact: _Step) -> str:
    match fact:
        case facts.ItemMoved(_, status, reason):
            where = {"active": "is served", "review": "went to review", "candidate": "went back to the pool"}
            return f"It {where.get(status, f'was {status}')}." + (f" {fates.why(agent, reason)}" if reason else "")
        case facts.ItemJudged(_, judgement):
            return f"{judgement.model} gave it {judgement.score:.3g}."
        case facts.ItemRuled(_, ruling):
            did = {"approve": "approved it", "edit": "edited it", "reject": "rejected it", "undo": "undid the decision"}
            return f"{ruling.reviewer} {did[ruling.decision]}."
        case facts.ItemRescored(_, verified, score):
            return f"Its task was reported as a {'success' if verified else 'failure'}" + (
                f", with {score:g}." if score else "."
            )
        case facts.TrialScheduled(_, trial):
            return "The judge gave no score, and is to try again." if trial.tries else "It went to the judge."


def _served_to(store: Store, item: Item) -> list[ServedTo]:
    query = "select time, key from served where id = ? order by time desc, key limit ?"
    rows = store.db.execute(query, [item.id, _MOST_SERVED]).fetchall()
    tasks = store.tasks([key for _, key in rows])
    served = ((time, tasks[key]) for time, key in rows)
    return [
        ServedTo(task_id=t.served.task_id if t.served else None, time=_time(time), success=t.result)
        for time, t in served
    ]


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)

"""An agent as it would be if the commit being decided were accepted."""

from typing import Protocol

from vitto.curation.agent import UNKNOWN_TASK, Agent
from vitto.schemas.content import Body, Text
from vitto.schemas.erasure import Erasure, Trace
from vitto.schemas.facts import Fact, ItemFact, ItemJudged, ItemMoved, TaskFact, TaskSettled, TextRequested
from vitto.schemas.items import Item, Judgement, Refusal, TaskRecord


class Archive(Protocol):
    """What the rules may look up that is too large for an agent's own state."""

    def judgement(self, agent_id: str, digest: str) -> Judgement | None: ...

    def item(self, item_id: str) -> Item | None: ...

    def text(self, key: str | None) -> Text | None: ...

    def erasure(self, trace: Trace) -> Erasure | None: ...


class Draft:
    """The rules read `agent` and add facts. Each fact applies at once, here and nowhere else."""

    def __init__(self, agent: Agent, tasks: dict[str, TaskRecord], archive: Archive, commit_id: str) -> None:
        self.agent = agent
        self.now = agent.now
        self.outcomes_before = agent.watch.outcomes
        self.facts: list[Fact] = []
        self.content: dict[str, Body] = {}
        self.turned_away: set[object] = set()
        """The standings that the pool has no room for. Only a fact about an item or the agent can change that."""
        self._copied = False
        self._tasks = tasks
        self._archive = archive
        self._changed: dict[str, Item] = {}
        self._judged: dict[str, Judgement] = {}
        self._commit_id = commit_id

    def task(self, key: str) -> TaskRecord:
        return self._tasks.get(key, UNKNOWN_TASK)

    def know_tasks(self, stored: dict[str, TaskRecord]) -> None:
        self._tasks.update(stored | self._tasks)

    def judgement(self, digest: str) -> Judgement | None:
        """The verdict that one of today's judges has given on this very text, if any."""
        if not self.agent.corpus.judged:
            return None
        return self._judged.get(digest) or self._archive.judgement(self.agent.id, digest)

    def item(self, item_id: str) -> Item | None:
        """Live or not."""
        return self._changed.get(item_id) or self._archive.item(item_id)

    def text(self, item: Item) -> Text | None:
        new = self.content.get(item.text or "")
        return new if isinstance(new, Text) else self._archive.text(item.text)

    def is_erased(self, trace: Trace | None) -> bool:
        return trace is not None and self._archive.erasure(trace) is not None

    def may_keep(self, item_id: str, trace: Trace | None) -> bool:
        """Whether a text about an item, or about the event that would make it, has not been erased meanwhile."""
        item = self.item(item_id)
        return not self.is_erased(trace) and (item.reason != "erased" if item else trace is not None)

    def record(self, fact: Fact) -> None:
        self.turned_away.clear()
        self.facts.append(fact)
        self.agent.evolve(fact)

    def record_task(self, fact: TaskFact) -> None:
        if isinstance(fact, TaskSettled | TextRequested):
            self._own_corpus()
        self.facts.append(fact)
        self._tasks[fact.key] = self.agent.evolve_task(self.task(fact.key), fact)

    def record_item(self, fact: ItemFact) -> None:
        self._own_corpus()
        self.turned_away.clear()
        self.facts.append(fact)
        _, item = self.agent.evolve_item(fact)
        self._changed[item.id] = item
        if isinstance(fact, ItemJudged):
            self._judged[item.digest] = fact.judgement

    def drop(self, item: Item, reason: Refusal) -> None:
        """Ends a live item. One that was served is retired, and keeps its text. One that did harm stays banned."""
        reason = "harmful" if item.reason == "harmful" and reason != "withdrawn" else reason
        self.record_item(ItemMoved(item.id, "retired" if item.status == "active" else "rejected", reason))

    def store(self, name: str, body: Body) -> str:
        """Adds content to the commit, and returns the key by which a fact can name it."""
        key = f"{name}/{self._commit_id}"
        self.content[key] = body
        return key

    def _own_corpus(self) -> None:
        if not self._copied:
            self.agent.corpus = self.agent.corpus.copy()
            self._copied = True

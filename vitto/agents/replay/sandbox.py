"""A copy of one agent that the rules and the jobs can change, with no Kafka behind it."""

from collections.abc import Callable, Sequence
from itertools import count

from msgspec.structs import replace

from vitto.curation import upkeep
from vitto.curation.agent import OFFERS_A_DAY, Agent
from vitto.curation.corpus import Corpus
from vitto.curation.draft import Draft
from vitto.curation.watch import Watch
from vitto.curation.windows import HOUR, Windows
from vitto.projections.folder import Projections
from vitto.projections.state import State, Tally
from vitto.schemas.content import Body, Content, Text
from vitto.schemas.erasure import Erasure, Trace
from vitto.schemas.facts import Fact, GuardMoved, ItemAdded, PoolWeighed, TaskFact
from vitto.schemas.items import ADMITTED, Item, Judgement
from vitto.schemas.ledger import Commit
from vitto.schemas.records import encode

_UNBOUND = dict.fromkeys(["perHour", "perDay", "poolSize"], 10**12)


class Sandbox:
    """It starts with all but the candidates. The rates don't bind, and none go to review for being held back.

    What it lacks, such as texts, verdicts and ended items, it reads from the live state.
    """

    def __init__(self, projections: Projections, live: State, agent: Agent) -> None:
        """`agent` is as it is to be replayed."""
        self.projections, self._live, self._id, self._now = projections, live, agent.id, agent.now
        self._state, self._commits = projections.state, count()
        self._state.store.behind = live.store
        corpus = live.corpora[agent.id]
        self.before = {item.id: item for item in corpus.items.values()}
        self.compared = {item.id for item in corpus.items.values() if item.status in ADMITTED} | corpus.banned.keys()
        """The items that whatever it admits has been compared with."""

        blank = Corpus(agent.policy.overridden(_UNBOUND), agent.corpus.judged)
        profile = replace(agent.profile, weighed=PoolWeighed(0, False))
        windows = Windows(agent.now // HOUR, offered_today=OFFERS_A_DAY)
        watch = Watch(phase="watching" if agent.watch.phase == "watching" else "halted")
        self._state.put(
            Agent(agent.id, self._state.defaults, profile, blank, windows, watch, self._state.budget, agent.now),
            Tally(),
        )
        seeds = [item for item in (*corpus.banned.values(), *corpus.items.values()) if item.id in self.compared]
        self._commit([ItemAdded(item) for item in sorted(seeds, key=lambda item: (item.serial, item.id))], {})
        sketches = live.store.db.execute("select * from sketches where agent = ?", [agent.id])
        self._state.store.db.executemany("replace into sketches values (?, ?, ?, ?)", sketches)

    @property
    def agent(self) -> Agent:
        return self._state.agent(self._id, self._now)

    def change(self, rule: Callable[[Draft], object], tasks: Sequence[str] = ()) -> None:
        """`tasks` are the keys of those whose records the rule reads."""
        draft = Draft(self.agent, self._live.store.tasks(tasks), self, f"sandbox-{next(self._commits)}")
        rule(draft)
        upkeep.restore_limits(draft)
        self._commit([fact for fact in draft.facts if not isinstance(fact, TaskFact | GuardMoved)], draft.content)

    def judgement(self, agent_id: str, digest: str) -> Judgement | None:
        return self._live.judgement(agent_id, digest, self._state.defaults.judges)

    def item(self, item_id: str) -> Item | None:
        return self._state.item(item_id) or self._live.item(item_id)

    def text(self, key: str | None) -> Text | None:
        return self._state.text(key)

    def erasure(self, trace: Trace) -> Erasure | None:
        return self._live.erasure(trace)

    def _commit(self, facts: list[Fact], content: dict[str, Body]) -> None:
        head, fold = self._state.head(0), self.projections.fold
        fold.content(0, [(key.encode(), encode(Content(head.sequence + 1, body))) for key, body in content.items()], 0)
        fold.ledger(0, 0, Commit(str(head.sequence), head.id, self._now, 0, 0, {}, 0, {self._id: facts}))

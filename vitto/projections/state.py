"""All that a worker knows: the tables, and the store that they are saved in."""

from collections import defaultdict
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from typing import Any

from vitto.curation.agent import Agent, Profile
from vitto.curation.arms import Arms
from vitto.curation.budget import Budget
from vitto.curation.corpus import Corpus
from vitto.curation.watch import Watch
from vitto.curation.windows import HOUR, Windows
from vitto.errors import NotFoundError
from vitto.projections import erasures
from vitto.projections.store import Store
from vitto.schemas.content import Text
from vitto.schemas.costs import DayCosts, Health
from vitto.schemas.erasure import Erasure, Trace
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.items import RUBRIC, Item, Judgement
from vitto.schemas.ledger import Head
from vitto.schemas.policy import Defaults
from vitto.schemas.records import Value

NewTable = Callable[[str], MutableMapping[Any, Any]]
"""Makes a table from its name: a Faust table in a worker, and a dict in the test driver."""


class Tally(Value, frozen=True):
    events: int = 0
    invalid: int = 0
    tasks: int = 0
    successes: int = 0
    failures: int = 0
    holdouts: dict[float, Arms] = {}  # for each `holdoutShare` that the agent has had
    fates: dict[str, int] = {}  # how many tasks have each live status, or each reason for having none
    forgotten: int = 0  # the number of its last task before it was last deleted


class State:
    def __init__(self, store: Store, defaults: Defaults, new_table: NewTable) -> None:
        self.store = store
        self.defaults = defaults
        self.heads: MutableMapping[int, Head] = new_table("heads")
        self.profiles: MutableMapping[str, Profile] = new_table("profiles")
        self.corpora: MutableMapping[str, Corpus] = new_table("corpora")
        self.rates: MutableMapping[str, Windows] = new_table("rates")
        self.watches: MutableMapping[str, Watch] = new_table("watches")
        self.tallies: MutableMapping[str, Tally] = new_table("tallies")
        self.budget = Budget(new_table("costs"), new_table("models"))
        self.with_trials: set[str] = set()  # the agents that have a candidate on trial
        self.with_follow_ups: set[str] = set()
        self._unsaved: set[str] = set()
        self._derived: dict[str, dict[object, tuple[object, Any]]] = {}
        self.load()

    @property
    def tables(self) -> dict[str, MutableMapping[Any, Any]]:
        by_agent = {"profiles": self.profiles, "rates": self.rates, "watches": self.watches, "tallies": self.tallies}
        others = {"corpora": self.corpora, "heads": self.heads, "costs": self.budget.days, "models": self.budget.models}
        return {**by_agent, **others}  # type: ignore[dict-item]

    def head(self, partition: int) -> Head:
        return self.heads.get(partition) or Head()

    def agent_ids(self) -> Iterator[str]:
        return filter(self.knows, self.profiles)

    def knows(self, agent_id: str) -> bool:
        return agent_id != NO_AGENT and agent_id in self.profiles and not self.profiles[agent_id].deleted

    @property
    def erased_at(self) -> int:
        """The time of the last erasure, or 0."""
        return max((head.erased_at for head in self.heads.values()), default=0)

    def erasures(self, traces: Sequence[Trace]) -> list[Erasure | None]:
        return erasures.covering(self.store, traces)

    def erasure(self, trace: Trace) -> Erasure | None:
        return self.erasures([trace])[0]

    def agent(self, agent_id: str, time: int) -> Agent:
        """The agent as of `time`; a blank one if it is unknown. Its corpus is the table's own."""
        profile = self.profiles.get(agent_id)
        if profile is None:
            corpus = Corpus(self.defaults.policy, bool(self.defaults.judges))
            profile, windows, watch = Profile(), Windows(), Watch()
        else:
            corpus, windows, watch = self.corpora[agent_id], self.rates[agent_id], self.watches[agent_id]
        return Agent(agent_id, self.defaults, profile, corpus, windows.at(time), watch, self.budget, time)

    def known_agent(self, agent_id: str, time: int) -> Agent:
        if not self.knows(agent_id):
            raise NotFoundError(f"There is no agent {agent_id!r}. An agent exists from its first event.")
        return self.agent(agent_id, time)

    def known_item(self, item_id: str, time: int) -> tuple[Agent, Item]:
        """An item, and the agent whose corpus it is in."""
        if (found := self.store.owned([item_id]).get(item_id)) is None or found[1].reason == "erased":
            raise NotFoundError(f"There is no item {item_id!r}.")
        return self.agent(found[0], time), found[1]

    def judgement(self, agent_id: str, digest: str, judges: Sequence[str] = ()) -> Judgement | None:
        """A verdict on a text that holds today: one by a model that still judges, under the same rubric."""
        recorded = self.store.judgements(agent_id, digest)
        return next((j for j in recorded if j.rubric == RUBRIC and j.model in (judges or self.defaults.judges)), None)

    def item(self, item_id: str) -> Item | None:
        return self.store.items([item_id]).get(item_id)

    def text(self, key: str | None) -> Text | None:
        return self.store.body(key, Text)

    def specializations(self, agent: Agent) -> list[str]:
        key = agent.profile.notes.get("specializations")
        return (key and self.store.note(key)) or []

    def derived[T](self, agents: Sequence[Agent], work_out: Callable[[State, Agent], T]) -> list[T]:
        """What `work_out` makes of each agent. So that a total over many is quick, it runs only for those that changed.

        Apart from the agent, it may depend only on the hour, and on whether the budget is spent.
        """
        found, is_spent = [], bool(agents) and agents[0].out_of_budget
        for agent in agents:
            known, basis = self._derived.get(agent.id, {}), (agent.now // HOUR, is_spent)
            if (kept := known.get(work_out)) is None or kept[0] != basis:
                known[work_out] = kept = basis, work_out(self, agent)
            found.append(kept[1])
        return found

    def put(self, agent: Agent, tally: Tally) -> None:
        self._derived[agent.id] = {}
        self.profiles[agent.id] = agent.profile
        self.corpora[agent.id] = agent.corpus
        self.rates[agent.id] = agent.windows
        self.watches[agent.id] = agent.watch
        self.tallies[agent.id] = tally
        self._unsaved.add(agent.id)
        (self.with_trials.add if agent.corpus.on_trial else self.with_trials.discard)(agent.id)
        (self.with_follow_ups.add if agent.corpus.followed else self.with_follow_ups.discard)(agent.id)

    def save(self) -> None:
        """One transaction holds the tables, the ledger positions and all else folded since the last."""
        rows = (
            (key, (self.profiles[key], self.rates[key], self.watches[key], self.tallies[key])) for key in self._unsaved
        )
        self.store.save("agents", rows)
        self.store.save("heads", self.heads.items())
        self.store.save("costs", self.budget.days.items())
        self.store.save("models", self.budget.models.items())
        self.store.commit()
        self._unsaved.clear()

    def load(self) -> None:
        """Makes the tables what is saved."""
        for table in self.tables.values():
            for key in list(table):
                del table[key]
        self._derived.clear()
        self.store.no_tasks.clear()
        self.with_trials.clear()
        self.with_follow_ups.clear()
        self.heads.update(dict(self.store.saved("heads", Head)))
        self.budget.days.update(dict(self.store.saved("costs", DayCosts)))
        self.budget.models.update(dict(self.store.saved("models", Health)))
        wanted = defaultdict(list)
        for agent_id, key in self.store.wanted():
            wanted[agent_id].append(key)
        for agent_id, (profile, windows, watch, tally) in self.store.saved(
            "agents", tuple[Profile, Windows, Watch, Tally]
        ):
            policy = self.defaults.policy.overridden(profile.policy)
            corpus = Corpus(policy, bool(self.defaults.judges), self.store.corpus_items(agent_id), wanted[agent_id])
            self.put(Agent(agent_id, self.defaults, profile, corpus, windows, watch, self.budget, 0), tally)
        self._unsaved.clear()

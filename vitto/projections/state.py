"""All that a worker knows: the tables, and the store that they are saved in."""

from collections import defaultdict
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

from vitto.curation.agent import Agent, Profile
from vitto.curation.corpus import Corpus
from vitto.curation.windows import Windows
from vitto.projections.store import Store
from vitto.schemas.inbox import NO_AGENT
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


class State:
    def __init__(self, store: Store, defaults: Defaults, new_table: NewTable) -> None:
        self.store = store
        self.defaults = defaults
        self.heads: MutableMapping[int, Head] = new_table("heads")
        self.profiles: MutableMapping[str, Profile] = new_table("profiles")
        self.corpora: MutableMapping[str, Corpus] = new_table("corpora")
        self.rates: MutableMapping[str, Windows] = new_table("rates")
        self.tallies: MutableMapping[str, Tally] = new_table("tallies")
        self._unsaved: set[str] = set()
        self._load()

    def head(self, partition: int) -> Head:
        return self.heads.get(partition) or Head()

    def agent_ids(self) -> Iterator[str]:
        return (agent_id for agent_id in self.profiles if agent_id != NO_AGENT)

    def agent(self, agent_id: str, time: int) -> Agent:
        """The agent as of `time`; a blank one if it is unknown. Its corpus is the table's own."""
        profile = self.profiles.get(agent_id)
        if profile is None:
            return Agent(agent_id, self.defaults, Profile(), Corpus(self.defaults.policy), Windows().at(time))
        return Agent(agent_id, self.defaults, profile, self.corpora[agent_id], self.rates[agent_id].at(time))

    def put(self, agent: Agent, tally: Tally) -> None:
        self.profiles[agent.id] = agent.profile
        self.corpora[agent.id] = agent.corpus
        self.rates[agent.id] = agent.windows
        self.tallies[agent.id] = tally
        self._unsaved.add(agent.id)

    def save(self) -> None:
        """One transaction holds the tables, the ledger positions and all else folded since the last."""
        rows = ((key, (self.profiles[key], self.rates[key], self.tallies[key])) for key in self._unsaved)
        self.store.save("agents", rows)
        self.store.save("heads", self.heads.items())
        self.store.commit()
        self._unsaved.clear()

    def _load(self) -> None:
        self.heads.update(dict(self.store.saved("heads", Head)))
        wanted = defaultdict(list)
        for agent_id, key in self.store.wanted():
            wanted[agent_id].append(key)
        for agent_id, (profile, windows, tally) in self.store.saved("agents", tuple[Profile, Windows, Tally]):
            policy = self.defaults.policy.overridden(profile.policy)
            corpus = Corpus(policy, self.store.live_items(agent_id), wanted[agent_id])
            self.put(Agent(agent_id, self.defaults, profile, corpus, windows), tally)
        self._unsaved.clear()

"""The job that has a model score the candidates on trial."""

import logging

from vitto.adapters.models import Question
from vitto.agents.calls import Answer, ModelCalls
from vitto.curation.agent import Agent
from vitto.curation.budget import background_ceiling
from vitto.curation.work import due_trials
from vitto.errors import InvalidError
from vitto.formats import rubric
from vitto.operations import Log
from vitto.projections.context import Chooser
from vitto.projections.folder import Projections
from vitto.schemas.commands import Judged, Misjudged
from vitto.schemas.content import Text
from vitto.schemas.items import RUBRIC, Item, Trial
from vitto.schemas.keys import Keyring

REPLY_TOKENS = 400
MOST_CONVENTIONS, CONVENTION_TOKENS = 8, 1000

logger = logging.getLogger(__name__)


class Judge:
    def __init__(self, log: Log, projections: Projections, keys: Keyring, calls: ModelCalls) -> None:
        self._log, self._keys, self._calls = log, keys, calls
        self._projections, self._state = projections, projections.state
        self._models = self._state.defaults.judges
        self._ceiling = background_ceiling(self._state.defaults.daily_budget)
        # The candidates that the budget had no room for, for as long as the circumstances are these.
        self._too_dear: set[str] = set()
        self._circumstances: object = None

    def due(self) -> list[tuple[str, Item]]:
        """Every agent's candidates that are worth an attempt now, the longest waiting first."""
        now, budget = self._log.now(), self._state.budget
        awake = [name for name in self._models if not (budget.rests(name, now) or self._calls.throttle.cools(name))]
        if self._circumstances != (circumstances := (awake, budget.day(now))):
            self._too_dear, self._circumstances = set(), circumstances
        agents = (self._state.agent(agent_id, now) for agent_id in self._state.with_trials if awake)
        due = [(agent.id, item) for agent in agents for item in due_trials(agent) if item.id not in self._too_dear]
        return sorted(due, key=lambda pair: (_trial(pair[1]).due, pair[1].serial))

    async def attempt(self, agent_id: str, item: Item) -> bool:
        """Says whether it came to a call. After a failure, the next model gets the first try."""
        agent, too_dear = self._state.agent(agent_id, self._log.now()), self._too_dear
        if (text := self._state.store.body(item.text, Text)) is None:
            await self._log.submit(Misjudged(agent_id, item.id, _trial(item).tries, "bad-reply"))
            return True
        turn = _trial(item).tries % len(self._models)
        models = self._models[turn:] + self._models[:turn]
        asked = await question(self._projections, self._keys, agent, item.scope, text)
        async with self._calls.ask(models, asked, self._ceiling) as answer:
            if answer is not None:
                await self._log.submit(_result(agent_id, item, answer))
            elif agent.out_of_budget:
                too_dear.add(item.id)
        return answer is not None


async def question(
    projections: Projections,
    keys: Keyring,
    agent: Agent,
    scope: str | None,
    text: Text,
    expected: str | None = None,
    lowest: int = 1,
) -> Question:
    about = f"{projections.index.focus(agent.id, text.prompt)}\n{text.output}"
    conventions = await Chooser(projections, agent, scope).conventions(about, MOST_CONVENTIONS, CONVENTION_TOKENS)
    mark = keys.digest("sections", text, expected)[:12]
    return Question(rubric.question(text, conventions, mark, expected, lowest), rubric.SCHEMA, REPLY_TOKENS)


def _result(agent_id: str, item: Item, answer: Answer) -> Judged | Misjudged:
    attempt, tries = answer.attempt, _trial(item).tries
    if attempt.outage:
        return Misjudged(agent_id, item.id, tries, "error" if answer.was_well else "outage")
    fault = attempt.fault
    if fault is None:
        try:
            score, reason = rubric.read_reply(attempt.reply)
            return Judged(agent_id, item.id, score, reason, answer.model, RUBRIC, attempt.cost)
        except InvalidError as error:
            fault = str(error)
    logger.warning("%s gave no score for the item %s: %s.", answer.model, item.id, fault)
    return Misjudged(agent_id, item.id, tries, "bad-reply")


def _trial(item: Item) -> Trial:
    assert item.trial is not None
    return item.trial

"""Implements `plugins.host.Model`. What people ask for may use all of the budget, and all else 80% of it."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel

from vitto.adapters.models import Attempt, Question
from vitto.agents import judge
from vitto.agents.calls import Answer, ModelCalls
from vitto.curation.agent import Agent
from vitto.curation.budget import background_ceiling
from vitto.errors import BadReplyError, BudgetError, FailedCallError, InvalidError, ModelError, NoModelError, SetupError
from vitto.formats import prompts, rubric
from vitto.formats.chat import plain_text
from vitto.formats.secrets import scrub
from vitto.operations.part import Part
from vitto.plugins.host import Lesson, Score, purpose
from vitto.projections import spending
from vitto.schemas.commands import Judged
from vitto.schemas.content import Text
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.items import RUBRIC, Item
from vitto.schemas.replies import ChatMessage

TRIES = 2
REPLY_TOKENS = 800
_LEAST_QUESTION = Question([{"role": "user", "content": "x" * 1500}], None, judge.REPLY_TOKENS)

logger = logging.getLogger(__name__)


def refuse_in_a_stream() -> None:
    if purpose.get() == "stream":
        raise RuntimeError("on_init, on_destroy and the event hooks may only read. Return a proposal instead.")
    if purpose.get() == "preview":
        raise BudgetError("The preview of a replay spends nothing, and changes nothing.")


class ModelAccess(Part):
    def __init__(self, calls: ModelCalls | None, *wiring: Any) -> None:
        super().__init__(*wiring)
        self._model_calls, self._defaults, self._budget = calls, self._state.defaults, self._state.budget

    async def is_set(self) -> bool:
        return self._model_calls is not None

    async def require(self) -> None:
        if lack := self._lack(self._defaults.all_models, _LEAST_QUESTION):
            raise lack

    async def ask[M: BaseModel](
        self, request: str, texts: Sequence[tuple[str, str]], reply: type[M], share: float = 1
    ) -> M:
        if share < 1 and self._budget.day(self._log.now()).spent >= share * self._defaults.daily_budget:
            raise BudgetError(f"{share:.0%} of today's budget is spent, and this work may use no more.")
        shown = [(name, scrub(text)) for name, text in texts]
        messages = prompts.question(request, shown, self._keys.digest("sections", shown)[:12])
        question = Question(messages, reply, REPLY_TOKENS)
        answer, _ = await self._answer(self._defaults.models, question, lambda a: prompts.read_reply(_whole(a), reply))
        return answer

    async def run(self, model: str, messages: Sequence[ChatMessage], max_tokens: int) -> str:
        self.add(model)
        clean = [m | {"content": scrub(m["content"])} if isinstance(m.get("content"), str) else m for m in messages]
        output, _ = await self._answer([model], Question(clean, None, max_tokens), lambda a: a.reply or _whole(a))
        return scrub(output)

    async def judge(self, agent_id: str, task: Lesson, scope: str | None, expected: str | None) -> Score:
        text = Text(scrub(task.prompt), scrub(task.output or ""))
        graded, _ = await self._grade(self._agent(agent_id), scope, text, expected and scrub(expected), 0)
        return Score(*graded)

    async def grade(self, task: Lesson, model: str | None = None) -> Score:
        if model is not None:
            self.add(model)
        text = plain_text(task.prompt, task.output or "")
        graded, _ = await self._grade(self._agent(NO_AGENT), None, text, None, 1, model)
        return Score(*graded)

    async def verdict(self, agent: Agent, item: Item, text: Text, model: str | None = None) -> Judged:
        """The judge's, or another model's, as for a candidate."""
        graded, answer = await self._grade(agent, item.scope, text, None, 1, model)
        return Judged(agent.id, item.id, *graded, answer.model, RUBRIC, answer.attempt.cost)

    def verdict_cost(self, text: Text, model: str) -> int:
        """What one usually costs."""
        return self._calls.models.usual_cost(
            model, Question(rubric.question(text, [], "x" * 12), None, judge.REPLY_TOKENS)
        )

    @property
    def _calls(self) -> ModelCalls:
        if self._model_calls is None:
            raise NoModelError("This needs a model, and none is set. Set VITTO_MODELS, as in gpt-4o-mini.")
        return self._model_calls

    @property
    def _ceiling(self) -> int:
        whole = self._defaults.daily_budget
        return whole if purpose.get() == "people" else background_ceiling(whole)

    async def _grade(
        self, agent: Agent, scope: str | None, text: Text, expected: str | None, lowest: int, model: str | None = None
    ) -> tuple[rubric.Graded, Answer]:
        question = await judge.question(self._projections, self._keys, agent, scope, text, expected, lowest)
        names = [model] if model else self._defaults.judges
        return await self._answer(names, question, lambda a: rubric.read_reply(_whole(a), lowest))

    def add(self, model: str) -> None:
        try:
            self._calls.models.add(model)
        except SetupError as error:
            raise NoModelError(str(error)) from None

    async def _answer[T](
        self, names: Sequence[str], question: Question, read: Callable[[Attempt], T]
    ) -> tuple[T, Answer]:
        """After a malformed reply, the next model gets the first try."""
        refuse_in_a_stream()
        calls, cause = self._calls, ""
        for turn in (tries % len(names) for tries in range(TRIES)):
            async with calls.ask([*names[turn:], *names[:turn]], question, self._ceiling) as answer:
                pass
            if answer is None:
                raise self._lack(names, question) or NoModelError(self._outage(names))
            if answer.attempt.outage:
                raise FailedCallError(self._outage(names))
            try:
                return read(answer.attempt), answer
            except InvalidError as error:
                cause = f"{answer.model} gave no usable reply: {error}."
                logger.warning("%s", cause)
        raise BadReplyError(cause)

    def _lack(self, names: Sequence[str], question: Question) -> ModelError | None:
        """Why no grant would be given now, if none would."""
        models, now = self._calls.models, self._log.now()
        if not (awake := [name for name in names if not self._budget.rests(name, now)]):
            return NoModelError(self._outage(names))
        least = min(models.request(name, question).most for name in awake)
        if (spent := self._budget.day(now).spent) + least > self._ceiling:
            return BudgetError(spending.no_room(spent, least, self._defaults))
        return None

    def _outage(self, names: Sequence[str]) -> str:
        return " ".join(spending.outages(self._budget, names)) or "No model took the call. Try again."


def _whole(attempt: Attempt) -> str:
    if attempt.fault:
        raise InvalidError(attempt.fault)
    return attempt.reply

"""A replay's verdicts: those on record, and for the rest a call or, in a preview, a guess and its price."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from vitto.agents.host.model import ModelAccess
from vitto.agents.replay.sandbox import Sandbox
from vitto.curation.draft import Draft
from vitto.errors import BadReplyError, ModelError
from vitto.operations.part import Part
from vitto.schemas.commands import RecordVerdict
from vitto.schemas.erasure import Trace
from vitto.schemas.facts import ItemJudged
from vitto.schemas.items import RUBRIC, Item, Judgement
from vitto.schemas.requests import ReplayRequest

_AT_ONCE = 16


class Verdicts(Part):
    def __init__(self, model: ModelAccess, request: ReplayRequest, *wiring: Any) -> None:
        super().__init__(*wiring)
        self._model, self._request = model, request
        self.missing = self.estimate = self.spent = self.failures = 0
        self.has_stopped: str | None = None  # why no more calls are made

    async def give(
        self, sandbox: Sandbox, items: list[Item], traces: Mapping[str, Trace], then: Callable[[Draft, Item], None]
    ) -> None:
        """An example that gets none stays as it is, and a candidate is left out."""
        for start in range(0, len(items) if sandbox.agent.corpus.judged else 0, _AT_ONCE):
            some = items[start : start + _AT_ONCE]
            found = await asyncio.gather(*(self._judgement(sandbox, item, traces.get(item.id)) for item in some))
            sandbox.change(partial(_record, list(zip(some, found, strict=True)), then))

    async def _judgement(self, sandbox: Sandbox, item: Item, trace: Trace | None) -> Judgement | None:
        agent, text = sandbox.agent, sandbox.text(item.text)
        if recorded := sandbox.judgement(agent.id, item.digest):
            return recorded
        if text is None or (trace and sandbox.erasure(trace)):
            return None
        judge = agent.defaults.judges[0]
        if self._request.apply and not self.has_stopped:
            try:
                verdict = await self._model.verdict(self._agent(agent.id), item, text, self._request.judge)
                self.spent += verdict.cost
                await self._log.submit(RecordVerdict(agent.id, verdict, item.digest, item.subject, trace))
                return sandbox.judgement(agent.id, item.digest)
            except ModelError as error:
                self.has_stopped = self.has_stopped if isinstance(error, BadReplyError) else str(error)
        self.missing += 1
        self.estimate += self._model.verdict_cost(text, judge)
        if self._request.apply:
            self.failures += 1
            return None
        return Judgement(max(agent.policy.accept_score, item.grade or 0), "", judge, RUBRIC, 0)


def _record(judged: list[tuple[Item, Judgement | None]], then: Callable[[Draft, Item], None], draft: Draft) -> None:
    for item, judgement in judged:
        if (now := draft.agent.corpus.items.get(item.id)) is None or now.status != item.status:
            continue
        if judgement is not None:
            draft.record_item(ItemJudged(item.id, judgement))
            then(draft, draft.agent.corpus.items[item.id])
        elif item.trial:
            draft.drop(item, "judge-failed")

"""Context: what an agent is served for a task, less what an experiment withholds, and the record of it."""

from dataclasses import replace
from typing import Any

from vitto.curation.agent import Agent
from vitto.curation.arms import draw
from vitto.formats.chat import plain_text
from vitto.operations.part import Part
from vitto.plugins.answers import Call, one_of
from vitto.plugins.api import Brief
from vitto.projections.basket import Basket
from vitto.projections.context import Chooser, Withheld
from vitto.projections.search import views
from vitto.schemas import replies, requests
from vitto.schemas.commands import Served
from vitto.schemas.items import Serving

DEFAULT_K = 4


class Contexts(Part):
    async def context(self, request: requests.ContextRequest, is_preview: bool = False) -> replies.Context:
        with self._log.precedence.taken():
            if request.k != 0 and request.prompt.strip() and self._state.knows(request.agent_id):
                focus = self._index.focus(request.agent_id, plain_text(request.prompt, "").prompt)
                self._index.embedder.expect(views(focus))  # while Kafka is asked for the ledger's end
            await self._log.catch_up()
            return await self._context(request, is_preview)

    async def _context(self, request: requests.ContextRequest, is_preview: bool) -> replies.Context:
        """No hook can change whose context it is, take it past its limits, or put back what is withheld."""
        if not self._state.knows(request.agent_id):
            return replies.Context()
        agent, scope, plugins = self._agent(request.agent_id), request.scope or None, self._plugins
        key, share = request.task_id and self._keys.task(scope, agent.id, request.task_id), agent.policy.holdout_share
        holdout = bool(key and draw(key, "holdout") < share)

        brief = await self._brief(agent, request)
        withheld, denied = Withheld(self_learned=holdout), None
        basket = await Chooser(self._projections, agent, scope, withheld).fill(brief)
        # Only a request that is due a suspect can tell anything about them.
        if any(item.suspect for item in basket.items) and (
            denied := draw(key or self._keys.digest(request.prompt), agent.watch.round) < 1 / 2
        ):
            withheld = Withheld(item_ids=agent.suspects)
            basket = await Chooser(self._projections, agent, scope, withheld).fill(brief)

        def laid_out(items: list[replies.ItemView]) -> Basket:
            checked = (replies.ItemView.model_validate(dict(item)) for item in one_of(items, list))
            served = (item for item in checked if item.status == "active" and item.scope in (scope, None))
            return Basket.of((item for item in served if not withheld.covers(item)), brief.max_tokens)

        basket = await plugins.chain("on_before_response", basket, laid_out, lambda latest: (brief, [*latest.items]))
        context = basket.context()
        context.holdout = holdout
        if key:
            item_ids = tuple(item.id for item in basket.items)
            self._log.post(
                Served(agent.id, key, Serving(item_ids, holdout, share, agent.watch.round, denied, request.task_id))
            )
        if plugins.having("on_after_response") and not is_preview:
            plugins.fire(Call("on_after_response", (brief, context.model_copy(deep=True))))
        return context

    async def _brief(self, agent: Agent, request: requests.ContextRequest) -> Brief:
        scope, k = request.scope or None, DEFAULT_K if request.k is None else request.k
        budget = agent.policy.context_tokens if request.max_tokens is None else request.max_tokens

        def within_limits(changed: Brief) -> Brief:
            limits: dict[str, Any] = {
                "k": min(one_of(changed, Brief).k, k),
                "max_tokens": min(changed.max_tokens, budget),
            }
            return replace(changed, agent_id=agent.id, scope=scope, **limits)

        brief = Brief(agent.id, request.prompt, request.task_id, scope, k, budget)
        return await self._plugins.chain("on_before_context_assembly", brief, within_limits, lambda latest: (latest,))

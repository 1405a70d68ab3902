"""The context that an agent would get, with the grounds for it. Nothing is recorded."""

from vitto.operations.part import Part
from vitto.operations.serving import DEFAULT_K, Contexts
from vitto.projections.context import Chooser
from vitto.projections.grounds import Grounds
from vitto.schemas.insights import Preview
from vitto.schemas.requests import ContextRequest, PreviewRequest


class Previews(Part):
    async def preview(self, request: PreviewRequest) -> Preview:
        """With no task, it is in no holdout, and counts towards no item's usage."""
        await self._log.catch_up()
        self._state.known_agent(request.agent_id, self._log.now())
        context = await Contexts(*self._wiring).context(ContextRequest(**dict(request)), is_preview=True)

        agent, scope = self._agent(request.agent_id), request.scope or None
        k = DEFAULT_K if request.k is None else request.k
        max_tokens = agent.policy.context_tokens if request.max_tokens is None else request.max_tokens
        focus = await Chooser(self._projections, agent, scope).focus(request.prompt)
        return await Grounds(self._projections, agent, scope, k, max_tokens).of(context, focus)

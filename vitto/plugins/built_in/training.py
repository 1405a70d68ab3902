"""Train: curates an agent's examples now. No weights change."""

from statistics import fmean

from vitto.plugins import Id, ItemView, ModelError, PageQuery, Plugin, Strict, Wire, tool

_AT_ONCE = 32


class TrainRequest(Strict):
    agent_id: Id


class Trained(Wire):
    """`success` is false if some examples got no score, for a bad reply or for want of budget."""

    success: bool
    validated_count: int
    total_count: int
    unjudged_count: int
    avg_quality: float | None


class Training(Plugin):
    id = "training"
    isolated = False

    @tool(path="/vitto-api/training/train/{agentId}", seconds=3600)
    async def train_agent(self, request: TrainRequest) -> Trained:
        """Choose from an agent's waiting candidates now, then judge and validate its examples."""
        agent_id, write = request.agent_id, self.vitto.write
        await self.vitto.read.agent(agent_id)
        await write.announce("conscience.training.started", agent_id)
        try:
            trained = await self._train(agent_id)
        except ModelError as error:
            await write.announce("conscience.training.failed", agent_id, error=str(error))
            raise
        if trained.success:
            await write.mark_trained(agent_id)
        await write.announce("conscience.training.completed", agent_id, **trained.model_dump())
        return trained

    async def _train(self, agent_id: str) -> Trained:
        write = self.vitto.write
        if on_trial := await write.choose(agent_id):
            await self.vitto.model.require()
        candidates, judged = await self._candidates(agent_id), list[ItemView]()
        for start in range(0, len(candidates), _AT_ONCE):
            judged += await write.validate(candidates[start : start + _AT_ONCE])
            done = min(start + _AT_ONCE, len(candidates))
            await write.announce("conscience.training.progress", agent_id, done=done, total=len(candidates))
        scores = [item.score for item in judged if item.score is not None]
        return Trained(
            success=len(judged) == len(candidates) and not on_trial,
            validated_count=sum(item.validated for item in judged),
            total_count=len(candidates),
            unjudged_count=len(candidates) - len(judged) + on_trial,
            avg_quality=round(fmean(scores), 2) if scores else None,
        )

    async def _candidates(self, agent_id: str) -> list[ItemView]:
        items, cursor = list[ItemView](), None
        while True:
            page = await self.vitto.read.validation_candidates(agent_id, PageQuery(limit=1000, cursor=cursor))
            items += page.items
            if (cursor := page.next_cursor) is None:
                return items

"""Approving, editing and rejecting items, one or many, and undoing that."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from vitto.curation.agent import Agent
from vitto.curation.review import can_undo
from vitto.errors import ConflictError, InvalidError, NotFoundError
from vitto.formats.secrets import scrub
from vitto.operations.part import Part
from vitto.operations.people import People, check_size
from vitto.projections import twins
from vitto.projections.topics import Topics
from vitto.schemas import replies, requests
from vitto.schemas.commands import Review, Undo
from vitto.schemas.content import Text
from vitto.schemas.items import ADMITTED, LIVE, Item

ANONYMOUS = "admin"
"""The reviewer, where a request names none: a token tells only a role."""

_TRIES = 5


class Reviews(Part):
    async def review(self, item_id: str, request: requests.ReviewRequest) -> replies.ItemView:
        await self._log.catch_up()
        if request.output is not None and not (request.decision == "approve" and request.output.strip()):
            raise InvalidError("output: it goes with the decision approve, and must not be blank")
        reviewer = request.reviewer or ANONYMOUS
        if request.decision == "undo":
            return await self._undo(item_id, reviewer)
        command = await self._command(item_id, request.decision == "approve", reviewer, request.output)
        await self._log.submit(command)
        return await self._decided(command)

    async def review_many(self, request: requests.BulkReviewRequest) -> replies.Reviewed:
        """One that can't be decided holds up no other. Each agent's take effect together."""
        await self._log.catch_up()
        reviewer, result = request.reviewer or ANONYMOUS, replies.Reviewed(items=[], refused=[])
        by_agent, in_turn = defaultdict[str, list[Review | Undo]](list), list[str]()

        @contextmanager
        def deciding(item_id: str) -> Iterator[None]:
            try:
                yield
            except (NotFoundError, ConflictError) as error:
                result.refused.append(replies.Undecided(id=item_id, error=str(error)))

        for item_id in dict.fromkeys(request.ids):
            with deciding(item_id):
                if request.decision != "undo":
                    command: Review | Undo = await self._command(item_id, request.decision == "approve", reviewer)
                elif self._state.known_item(item_id, self._log.now())[1].banned:
                    in_turn.append(item_id)  # it may be a twin of another that comes back
                    continue
                else:
                    command = await self._undoing(item_id, reviewer)
                by_agent[command.agent_id].append(command)
        for commands in by_agent.values():
            await self._log.submit(*commands)
            for command in commands:
                with deciding(command.item_id):
                    if isinstance(command, Review):
                        result.items.append(await self._decided(command))
                    else:
                        result.items.append(await self._undone(command) or await self._undo(command.item_id, reviewer))
        for item_id in in_turn:
            with deciding(item_id):
                result.items.append(await self._undo(item_id, reviewer))
        return result

    async def _command(self, item_id: str, approve: bool, reviewer: str, output: str | None = None) -> Review:
        agent, item = self._state.known_item(item_id, self._log.now())
        if item.status not in LIVE:
            raise ConflictError(f"The item is {item.status} already.")
        if not approve:
            return Review(agent.id, item.id, False, reviewer)
        if item.approved and item.status == "active" and not (output or agent.corpus.rivals(item)):
            raise ConflictError("The item is approved already.")
        if item.source == "correction" and item.status == "candidate":
            raise ConflictError("The correction still waits for its task, or for room in the queue.")
        edit = self._edit(agent, item, scrub(output)) if output else None
        text, vector, cluster = edit[0] if edit else self._state.text(item.text), None, None
        if text and (edit or item.status == "candidate"):
            focus = self._index.focus(agent.id, text.prompt) if item.kind == "example" else text.prompt
            (vector,) = await self._index.embedder.embed([focus])
            if item.kind == "example" and not item.capped_topic:
                cluster = await Topics(agent, self._index, self._store).search(item.id, item.scope, focus, vector)
        return Review(agent.id, item.id, True, reviewer, edit, vector, cluster)

    async def _decided(self, command: Review) -> replies.ItemView:
        await People(*self._wiring).contest(command.agent_id, command.item_id)
        view = self._view(command.item_id)
        if not (view.approved if command.approve else view.review and view.review.decision == "reject"):
            raise ConflictError(f"The item has changed meanwhile, and is {view.status}.")
        return view

    async def _undo(self, item_id: str, reviewer: str) -> replies.ItemView:
        for _ in range(_TRIES):
            await self._log.submit(command := await self._undoing(item_id, reviewer))
            if view := await self._undone(command):
                return view
        raise ConflictError("The agent's examples kept changing meanwhile. Try again.")

    async def _undoing(self, item_id: str, reviewer: str) -> Undo:
        """A self-learned example comes back only if no twin has taken its place."""
        agent, item = self._state.known_item(item_id, self._log.now())
        if not (item.ruling and item.ruling.before and can_undo(item)):
            raise ConflictError("The item has no decision to undo, or has changed since.")
        before, revision = item.ruling.before, None
        rivals = [twin for twin in [agent.corpus.with_text(before.digest)] if twin and twin.status != "candidate"]
        if item.banned and before.unvouched and before.status in ADMITTED:
            revision = agent.profile.revision
            rivals += [twin for twin, _ in await twins.near(agent, before, self._index, self._store)]
        if rival := next((rival for rival in rivals if rival.id != item.id), None):
            raise ConflictError(f"The item {rival.id} has taken its place. Reject that one first.")
        return Undo(agent.id, item.id, item.ruling.time, reviewer, item.origin or item.id, revision)

    async def _undone(self, command: Undo) -> replies.ItemView | None:
        """None if the command came to nothing."""
        if not ((review := self._view(command.item_id).review) and review.decision == "undo"):
            return None
        await People(*self._wiring).contest(command.agent_id, command.item_id)
        return self._view(command.item_id)

    def _edit(self, agent: Agent, item: Item, output: str) -> tuple[Text, str]:
        if item.kind != "example":
            text = Text(output.strip(), "")
            digest = item.id if item.digest == item.id else self._keys.statement(item.scope, text.prompt)
        elif before := self._state.text(item.text):
            text = Text(before.prompt, output, before.steps)
            digest = self._keys.text(item.scope, text)
        else:
            raise ConflictError("The item's text is gone.")
        check_size(agent, item.kind, text)
        if (twin := agent.corpus.with_text(digest)) and twin.id != item.id:
            raise ConflictError(f"The item {twin.id} has that very text.")
        return text, digest

"""Events in, context out, and the plugins' tools."""

import asyncio
import json
from collections.abc import Container, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from vitto.curation import work
from vitto.errors import InvalidError, PluginError, UnavailableError
from vitto.formats import events
from vitto.formats.secrets import scrub
from vitto.operations.archiving import Archiving
from vitto.operations.erasing import Erasing
from vitto.operations.importing import Importing
from vitto.operations.letters import Letters
from vitto.operations.limits import Limits
from vitto.operations.log import Receipt
from vitto.operations.part import Part
from vitto.operations.people import People
from vitto.operations.queries import Queries
from vitto.operations.replays import Replays
from vitto.operations.reviews import Reviews
from vitto.operations.serving import Contexts
from vitto.operations.standings import EventStandings
from vitto.operations.tracing import Tracing
from vitto.operations.verifying import Verifying
from vitto.plugins.answers import Call
from vitto.plugins.tools import NoArguments, Role, Route
from vitto.schemas import replies, requests
from vitto.schemas.wire import explain

WAIT_SECONDS = 30
_EVENTS_BETWEEN_PAUSES = 200


class Operations(Part):
    @property
    def queries(self) -> Queries:
        return Queries(*self._wiring)

    @property
    def people(self) -> People:
        return People(*self._wiring)

    @property
    def reviews(self) -> Reviews:
        return Reviews(*self._wiring)

    @property
    def erasing(self) -> Erasing:
        return Erasing(*self._wiring)

    @property
    def replays(self) -> Replays:
        return Replays(*self._wiring)

    @property
    def verifying(self) -> Verifying:
        return Verifying(*self._wiring)

    @property
    def archiving(self) -> Archiving:
        return Archiving(*self._wiring)

    @property
    def letters(self) -> Letters:
        return Letters(*self._wiring)

    @property
    def importing(self) -> Importing:
        return Importing(*self._wiring)

    @property
    def standings(self) -> EventStandings:
        return EventStandings(*self._wiring)

    @cached_property
    def limits(self) -> Limits:
        return self._new_limits()

    @property
    def tracing(self) -> Tracing:
        return Tracing(*self._wiring)

    @property
    def routes(self) -> list[Route]:
        return self._plugins.routes

    def tools(self, roles: Container[Role]) -> list[replies.ToolView]:
        return [route.view for route in self._plugins.tools.values() if route.role in roles]

    def tool(self, name: str) -> Route:
        return self._plugins.tool(name)

    async def call(self, route: Route, arguments: Any) -> Any:
        """Runs a plugin's tool or endpoint."""
        try:
            request = route.request_type.model_validate(arguments)
        except ValidationError as error:
            raise InvalidError(explain(error)) from None
        await self._log.catch_up()
        call = Call(route.name, () if route.request_type is NoArguments else (request,))
        try:
            return await self._plugins.runner(route.plugin_id).call(call, route.seconds)
        except PluginError:
            self._store.db.check()  # a full disk is the worker's fault, and not the plugin's
            raise

    async def call_as_json(self, route: Route, arguments: Any) -> Any:
        reply = await self.call(route, arguments)
        try:
            return json.loads(to_json(reply, by_alias=True, inf_nan_mode="null"))
        except ValueError as error:
            raise PluginError(f"In the plugin {route.plugin_id}, {route.name} returned no JSON: {error}") from None

    async def publish(self, topic: str, records: Sequence[bytes]) -> tuple[replies.Published, list[Receipt]]:
        """Publishes the valid events, scrubbed: no secret reaches Kafka by way of Vitto."""
        events.event_type(topic)
        valid, rejected = [], []
        for index, raw in enumerate(records):
            try:
                event = events.parse(topic, raw)
                self.limits.admit_event(event)
                valid.append((events.agent_of(event), events.scrubbed(event, self._keys)))
            except InvalidError as error:
                rejected.append(replies.Rejection(index=index, error=scrub(str(error))))
            if index % _EVENTS_BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)
        return replies.Published(accepted=len(valid), rejected=rejected), await self._log.publish(topic, valid)

    async def settled(self, receipts: Sequence[Receipt]) -> bool:
        """Waits until published events are in effect, and the work that can run for their agents is done."""

        def done() -> bool:
            heads = (self._state.head(self._log.partition(receipt.agent_id)) for receipt in receipts)
            read = all(head.sources.get(r.source, 0) >= r.end for head, r in zip(heads, receipts, strict=True))
            return read and not any(work.pending(self._agent(receipt.agent_id), 1) for receipt in receipts)

        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                await self._log.until(done)
                return True
        return False

    async def context(self, request: requests.ContextRequest) -> replies.Context:
        return await Contexts(*self._wiring).context(request)

    async def ready(self) -> None:
        await self._log.catch_up()
        if not await self._index.qdrant.is_there():
            raise UnavailableError("Qdrant no longer has this worker's collection.")

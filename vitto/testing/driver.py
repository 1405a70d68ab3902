"""The synchronous face of a whole Vitto."""

import asyncio
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from vitto.adapters.embeddings import Embedder
from vitto.agents.calls import configured_models
from vitto.agents.parts import Parts
from vitto.formats import json_text
from vitto.formats.events import event_type
from vitto.formats.traces import otlp
from vitto.operations import Operations, refolding
from vitto.operations.tracing import Taken
from vitto.plugins.api import Plugin
from vitto.plugins.discovery import registered
from vitto.plugins.registry import DEADLINE
from vitto.projections import journal
from vitto.projections.folder import Projections
from vitto.schemas import imports, replies, requests
from vitto.schemas.events import TASK_COMPLETED, TASK_REQUESTED
from vitto.schemas.inbox import DeadLetter
from vitto.schemas.keys import Keyring
from vitto.schemas.policy import Policy
from vitto.schemas.wire import Strict
from vitto.settings import Settings
from vitto.testing.memory import MemoryLog

START = datetime(2030, 1, 1, tzinfo=UTC)


_embedder = cache(Embedder)


def _request[R: Strict](model: type[R], /, **fields: Any) -> R:
    return model.model_validate(_as_json(fields))


def _as_json(fields: Mapping[str, Any]) -> Any:
    """Reads the fields as the body of an HTTP request is read."""
    return json_text.load(json.dumps(fields).encode())


class Driver:
    """Runs the real intake, plugins, rules, fold, jobs and search. Each call returns with all work done.

    Events are dicts, or raw bytes, as on Kafka. Options are the fields of the HTTP interface.
    """

    def __init__(
        self,
        *,
        policy: Mapping[str, Any] | None = None,
        plugins: Sequence[Plugin] = (),
        self_learning: bool = True,
        start: datetime = START,
        plugin_deadline: float = DEADLINE,
        answer: Callable[[dict[str, Any]], Mapping[str, Any] | None] = lambda request: None,
        **settings: Any,
    ) -> None:
        """`settings` are those of the judge, named as in `Settings`: `models`, `model_base_url` and so on.

        `answer` plays the agents: it turns a `task.requested` into its `task.completed`.
        """
        given = {"policy": Policy().overridden(policy or {}), "self_learning": self_learning}
        self._set(given | settings)
        self._plugins, self._keys = registered(plugins), Keyring(b"the test driver's key")
        self._folder = TemporaryDirectory(prefix="vitto-driver-")
        self.state_folder = Path(self._folder.name, "state")
        self._runner = asyncio.Runner()
        self.run = self._runner.run
        self._deadline, self._answer, self._answered = plugin_deadline, answer, 0
        self.log = MemoryLog(self._open(), self._keys, round(start.timestamp() * 1000))
        self.log.work = self._work
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.run(self._parts.plugins.stop())
        self.log.projections.close()
        self._runner.close()
        self._folder.cleanup()

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self.log.time / 1000, UTC)

    @property
    def dead_letters(self) -> list[DeadLetter]:
        return self.log.dead_letters

    def advance(self, **duration: float) -> None:
        """Moves the clock on by the arguments of a `timedelta`, in one step."""
        self.log.time += timedelta(**duration) // timedelta(milliseconds=1)
        self.log.projections.fold.stirred.update(self.log.projections.state.profiles)
        self.settle()

    def publish(self, topic: str, *events: Mapping[str, Any] | bytes) -> None:
        """All of `events` come in one batch."""
        event_type(topic)
        self.run(self.log.append(topic, [e if isinstance(e, bytes) else json.dumps(e).encode() for e in events]))
        self.settle()

    def trace(self, export: Mapping[str, Any]) -> Taken:
        """Takes a request of OTLP's JSON. Its tasks come once the clock has moved on."""
        taken = self.run(self.operations.tracing.receive(otlp.from_json(_as_json(export))))
        self.settle()
        return taken

    def expire_tasks(self) -> None:
        """Empties `task.completed`, as its retention would."""
        self.log.topics[TASK_COMPLETED] = [(time, None) for time, _ in self.log.topics[TASK_COMPLETED]]
        self.log.firsts[TASK_COMPLETED] = len(self.log.topics[TASK_COMPLETED])

    def restart(self, *, rebuild: bool = False, save: bool = True, **settings: Any) -> None:
        """Opens the saved state again or, with `rebuild`, folds the ledger afresh. Without `save`, it is a kill."""
        self._set(self._given | settings)
        self.run(self._parts.plugins.stop())
        if save:
            self.log.projections.save()
        self.log.projections.close()
        if rebuild:
            shutil.rmtree(self.state_folder)
        self.log.projections = self._open()
        self.run(refolding.fold_up_to(self.log, self.log.projections, self.run(refolding.ends(self.log))))
        self._start()
        self.advance()

    def settle(self) -> None:
        while self.run(self._parts.assembly.run(frozenset([0]))):
            pass
        self.run(self._work())
        while self.run(self._parts.replays.run_next()):
            self.run(self._work())
        while due := self._parts.chores.due(self.log.projections.state.profiles):
            self.run(self._parts.chores.run(due[0]))
            self.run(self._work())

    def tool(self, name: str, /, **arguments: Any) -> Any:
        """Calls any plugin's tool, and returns what that does."""
        try:
            return self.run(self.operations.call(self.operations.tool(name), _as_json(arguments)))
        finally:
            self.settle()

    def teach(self, agent_id: str | None, prompt: str | None = None, output: str | None = None, **options: Any) -> Any:
        return self.tool("teach_agent", agent_id=agent_id, prompt=prompt, output=output, **options)

    def import_items(self, agent_id: str, *items: Mapping[str, Any], **options: Any) -> list[imports.Result]:
        request = _request(imports.ImportRequest, agent_id=agent_id, items=items, **options)
        imported = self.run(self.operations.importing.add(request))
        self.settle()
        return imported.results

    def review(self, item_id: str, decision: str, output: str | None = None, **options: Any) -> replies.ItemView:
        request = _request(requests.ReviewRequest, decision=decision, output=output, **options)
        item = self.run(self.operations.reviews.review(item_id, request))
        self.settle()
        return item

    def review_many(self, ids: Sequence[str], decision: str, **options: Any) -> replies.Reviewed:
        request = _request(requests.BulkReviewRequest, ids=ids, decision=decision, **options)
        reviewed = self.run(self.operations.reviews.review_many(request))
        self.settle()
        return reviewed

    def review_queue(self, **filters: Any) -> list[replies.ItemView]:
        """Up to a thousand, oldest first."""
        return self.run(self.operations.queries.review_queue(requests.AgentQuery(**filters, limit=1000))).items

    def judge_agreement(self, agent_id: str | None = None, scope: str | None = None) -> replies.JudgeAgreement:
        return self.run(self.operations.queries.judge_agreement(agent_id, scope))

    def replay(self, **options: Any) -> replies.Replay:
        return self._ended(self.run(self.operations.replays.start(_request(requests.ReplayRequest, **options))))

    def roll_back(self, replay_id: str) -> replies.Replay:
        return self._ended(self.run(self.operations.replays.roll_back(replay_id)))

    def erase(self, **what: Any) -> int:
        erased = self.run(self.operations.erasing.erase(_request(requests.EraseRequest, **what)))
        self.settle()
        return erased.erased

    def delete(self, agent_id: str) -> int:
        erased = self.run(self.operations.erasing.delete_agent(agent_id))
        self.settle()
        return erased.erased

    def verify(self, repair: bool = False) -> replies.Verified:
        return self.run(self.operations.verifying.verify(requests.VerifyRequest(repair=repair)))

    def explain(self, agent_id: str, task_id: str, scope: str | None = None) -> replies.Story:
        return self.run(self.operations.queries.task_story(agent_id, task_id, scope))

    def resend(self, plugin: str) -> replies.Resending:
        """Sends a plugin its dead letters again."""
        result = self.run(self.operations.letters.resend(requests.ResendRequest(plugin=plugin)))
        self.settle()
        return result

    def events(self) -> list[dict[str, Any]]:
        """All that the event stream has told."""
        told = list[journal.Happening]()
        while more := journal.read(self.log.projections.state, told[-1].position if told else (0,)):
            told += more
        return [happening.data for happening in told]

    def configure(self, agent_id: str, **changes: Any) -> replies.AgentView:
        self.run(self.operations.people.configure(agent_id, _request(requests.AgentChanges, **changes)))
        self.settle()
        return self.agent(agent_id)

    def context(self, agent_id: str, prompt: str, **options: Any) -> replies.Context:
        request = _request(requests.ContextRequest, agent_id=agent_id, prompt=prompt, **options)
        context = self.run(self.operations.context(request))
        self.run(self._hear_out())
        if self.log.projections.fold.stirred:
            self.settle()
        return context

    def fate(self, agent_id: str, task_id: str, scope: str | None = None) -> replies.Fate:
        return self.run(self.operations.queries.fate(agent_id, task_id, scope))

    def agent(self, agent_id: str, scope: str | None = None) -> replies.AgentView:
        return self.run(self.operations.queries.agent(agent_id, scope))

    def examples(self, **filters: Any) -> list[replies.ItemView]:
        """Every page, newest first."""
        items, cursor = [], None
        while True:
            page = self.run(self.operations.queries.examples(requests.ItemQuery(**filters, cursor=cursor)))
            items += page.items
            if (cursor := page.next_cursor) is None:
                return items

    def stats(self) -> replies.Stats:
        return self.run(self.operations.queries.stats())

    def self_learning_stats(self) -> replies.SelfLearningStats:
        return self.run(self.operations.queries.self_learning_stats())

    @property
    def operations(self) -> Operations:
        """For what the driver has no shortcut to. Pass its coroutines to `run`."""
        return self._parts.operations

    def _ended(self, replay: replies.Replay) -> replies.Replay:
        self.settle()
        return self.run(self.operations.replays.get(replay.replay_id))

    def _set(self, given: dict[str, Any]) -> None:
        settings = Settings.model_validate(given)
        self._given, self._settings, self._models = given, settings, configured_models(settings)

    def _start(self) -> None:
        at_once, log = self._settings.model_concurrency, self.log
        self._parts = Parts(log, log.projections, self._keys, self._plugins, self._models, at_once, self._deadline)
        log.plugins, log.limits = self._parts.plugins, self._parts.operations.limits
        self.run(self._parts.start())

    async def _work(self) -> None:
        """All but the chores, which may themselves be waiting for this."""
        await self.log.flush()
        for _, raw in self.log.topics[TASK_REQUESTED][self._answered :]:
            self._answered += 1
            if task := self._answer(json.loads(raw or b"")):
                await self.log.append(TASK_COMPLETED, [json.dumps(task).encode()])
        stirred = self.log.projections.fold.stirred
        while stirred or await self._hold_a_trial():
            if stirred and not await self._parts.jobs.run(agent_id := min(stirred)):
                stirred.discard(agent_id)

    async def _hold_a_trial(self) -> bool:
        judge = self._parts.judge
        for due in judge.due() if judge else ():
            if judge and await judge.attempt(*due):
                return True
        return False

    async def _hear_out(self) -> None:
        await asyncio.gather(*self._parts.plugins.unawaited)
        await self.log.flush()

    def _open(self) -> Projections:
        return Projections(self.state_folder, self._keys, self._settings.defaults, _embedder(), lambda name: {})

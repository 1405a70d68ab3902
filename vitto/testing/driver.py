"""The synchronous face of a whole Vitto."""

import asyncio
import json
import shutil
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

from vitto.adapters.embeddings import Embedder
from vitto.agents.calls import ModelCalls, configured_models
from vitto.agents.jobs import Jobs
from vitto.agents.judge import Judge
from vitto.formats import json_text
from vitto.formats.events import event_type
from vitto.operations import Operations
from vitto.plugins.api import Plugin
from vitto.plugins.registry import DEADLINE, registered
from vitto.projections.folder import Projections
from vitto.schemas import replies, requests
from vitto.schemas.events import TASK_COMPLETED
from vitto.schemas.inbox import DeadLetter
from vitto.schemas.keys import Keyring
from vitto.schemas.policy import Policy
from vitto.schemas.wire import Strict
from vitto.settings import Settings
from vitto.testing.memory import MemoryLog

START = datetime(2030, 1, 1, tzinfo=UTC)

R = TypeVar("R", bound=Strict)

_embedder = cache(Embedder)


def _request(model: type[R], /, **fields: Any) -> R:
    """Reads the fields as the body of an HTTP request is read."""
    return model.model_validate(json_text.load(json.dumps(fields).encode()))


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
        **settings: Any,
    ) -> None:
        """`settings` are those of the judge, named as in `Settings`: `models`, `model_base_url` and so on."""
        given = {"policy": Policy().overridden(policy or {}), "self_learning": self_learning}
        self._set(given | settings)
        self._plugins, self._keys = registered(plugins), Keyring(b"the test driver's key")
        self._folder = TemporaryDirectory(prefix="vitto-driver-")
        self.state_folder = Path(self._folder.name, "state")
        self._runner = asyncio.Runner()
        self.run = self._runner.run
        self.log = MemoryLog(self._open(), self._keys, self._plugins, round(start.timestamp() * 1000), plugin_deadline)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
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
        self.log.projections.fold.stirred.update(self.log.projections.state.agent_ids())
        self.settle()

    def publish(self, topic: str, *events: Mapping[str, Any] | bytes) -> None:
        """All of `events` come in one batch."""
        event_type(topic)
        self.run(self.log.append(topic, [e if isinstance(e, bytes) else json.dumps(e).encode() for e in events]))
        self.settle()

    def expire_tasks(self) -> None:
        """Empties `task.completed`, as its retention would."""
        self.log.topics[TASK_COMPLETED] = [(time, None) for time, _ in self.log.topics[TASK_COMPLETED]]

    def restart(self, *, rebuild: bool = False, save: bool = True, **settings: Any) -> None:
        """Opens the saved state again or, with `rebuild`, folds the ledger afresh. Without `save`, it is a kill."""
        self._set(self._given | settings)
        if save:
            self.log.projections.save()
        self.log.projections.close()
        if rebuild:
            shutil.rmtree(self.state_folder)
        self.log.projections = self._open()
        self.run(self.log.catch_up())
        self.advance()

    def settle(self) -> None:
        stirred, jobs = self.log.projections.fold.stirred, Jobs(self.log, self.log.projections, self._keys)
        while stirred or self._hold_a_trial():
            if stirred and not self.run(jobs.run(agent_id := min(stirred))):
                stirred.discard(agent_id)

    def teach(
        self, agent_id: str, prompt: str | None = None, output: str | None = None, **options: Any
    ) -> replies.Taught:
        request = _request(requests.TeachRequest, agent_id=agent_id, prompt=prompt, output=output, **options)
        taught = self.run(self.operations.teach(request))
        self.settle()
        return taught

    def configure(self, agent_id: str, **changes: Any) -> replies.AgentView:
        self.run(self.operations.configure(agent_id, _request(requests.AgentChanges, **changes)))
        self.settle()
        return self.agent(agent_id)

    def context(self, agent_id: str, prompt: str, **options: Any) -> replies.Context:
        request = _request(requests.ContextRequest, agent_id=agent_id, prompt=prompt, **options)
        return self.run(self.operations.context(request))

    def fate(self, agent_id: str, task_id: str, scope: str | None = None) -> replies.Fate:
        return self.run(self.operations.fate(agent_id, task_id, scope))

    def agent(self, agent_id: str, scope: str | None = None) -> replies.AgentView:
        return self.run(self.operations.agent(agent_id, scope))

    def examples(self, **filters: Any) -> list[replies.ItemView]:
        """Every page, newest first."""
        items, cursor = [], None
        while True:
            page = self.run(self.operations.examples(requests.ItemQuery(**filters, cursor=cursor)))
            items += page.items
            if (cursor := page.next_cursor) is None:
                return items

    def stats(self) -> replies.Stats:
        return self.run(self.operations.stats())

    def self_learning_stats(self) -> replies.SelfLearningStats:
        return self.run(self.operations.self_learning_stats())

    @property
    def operations(self) -> Operations:
        """For what the driver has no shortcut to. Pass its coroutines to `run`."""
        return Operations(self.log, self.log.projections, self._keys)

    def _set(self, given: dict[str, Any]) -> None:
        settings = Settings.model_validate(given)
        self._given, self._defaults, self._models = given, settings.defaults, configured_models(settings)

    def _hold_a_trial(self) -> bool:
        if self._models is None:
            return False
        projections = self.log.projections
        judge = Judge(self.log, projections, self._keys, ModelCalls(self.log, projections.state, self._models))
        return any(self.run(judge.attempt(*due)) for due in judge.due())

    def _open(self) -> Projections:
        return Projections(self.state_folder, self._keys, self._defaults, _embedder(), lambda name: {})

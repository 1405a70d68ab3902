"""A worker's parts that don't depend on Kafka. The test driver has the same."""

from collections.abc import Sequence

from vitto.adapters.models import Models
from vitto.adapters.throttle import Throttle
from vitto.agents.assembly import Assembly
from vitto.agents.calls import ModelCalls
from vitto.agents.chores import Chores
from vitto.agents.host import host
from vitto.agents.host.model import ModelAccess
from vitto.agents.jobs import Jobs
from vitto.agents.judge import Judge
from vitto.agents.replay.job import Replayer
from vitto.operations import Log, Operations
from vitto.plugins.api import Plugin
from vitto.plugins.registry import DEADLINE, Registry
from vitto.projections.folder import Projections
from vitto.schemas.keys import Keyring


class Parts:
    def __init__(
        self,
        log: Log,
        projections: Projections,
        keys: Keyring,
        plugins: Sequence[Plugin],
        models: Models | None,
        calls_at_once: int,
        deadline: float = DEADLINE,
        throttle: Throttle | None = None,
    ) -> None:
        self.plugins = Registry(plugins, log.now, deadline)
        wiring = log, projections, keys, self.plugins
        calls = (
            ModelCalls(log, projections.state, models, calls_at_once, throttle or Throttle(log.now)) if models else None
        )
        self.operations, self.jobs, self.chores = Operations(*wiring), Jobs(*wiring), Chores(*wiring)
        self.assembly = Assembly(*wiring)
        self.judge = Judge(log, projections, keys, calls) if calls else None
        model = ModelAccess(calls, *wiring)
        self.replays, self._host = Replayer(model, *wiring), host(*wiring, model)

    async def start(self) -> None:
        await self.plugins.start(self._host)

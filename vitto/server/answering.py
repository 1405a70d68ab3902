"""Runs the worker and answers HTTP, until there is a reason to stop."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, suppress

import uvicorn
import uvloop
from sse_starlette.sse import AppStatus
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vitto.adapters.disk import disk_fault
from vitto.adapters.embeddings import Embedder
from vitto.agents import worker
from vitto.agents.calls import configured_models
from vitto.api.app import create_app
from vitto.api.problems import problem
from vitto.errors import SetupError
from vitto.plugins import Plugin
from vitto.server import WhenReady
from vitto.settings import Settings
from vitto.streams.app import end
from vitto.streams.broker import Broker
from vitto.streams.cluster import Cluster

logger = logging.getLogger(__name__)


def run(
    settings: Settings,
    servers: str,
    broker: Broker | None,
    plugins: Sequence[Plugin],
    listener: socket.socket,
    when_ready: WhenReady,
) -> None:
    """`broker` may still be starting."""
    models, embedder, cluster = configured_models(settings), Embedder(), Cluster.of(settings, servers)
    logger.info("%s", _about_the_judge(settings))
    logger.info("Kafka is at %s, and the data is in %s", cluster.servers, settings.data_dir)
    starting = worker.running(settings, cluster, embedder, models, plugins, broker)
    try:
        uvloop.run(_run(starting, settings, cluster, listener, when_ready))
    except Exception as error:
        if (cause := disk_fault(error)) is None:
            raise
        raise SetupError(
            f"The disk that holds {settings.data_dir} is full, or failing: {cause}. Make room, and start Vitto "
            "again. All that it confirmed is in Kafka."
        ) from None


def _about_the_judge(settings: Settings) -> str:
    if judges := settings.defaults.judges:
        return f"The judge is {', then '.join(judges)}, under a budget of ${settings.daily_budget_usd:,} a day."
    return "No model is called, whatever keys are set. To turn the judge on, set VITTO_MODELS, as in gpt-4o-mini."


def _minding_the_stop(app: ASGIApp, fault: asyncio.Future[BaseException]) -> ASGIApp:
    """A request that meets a full disk stops the worker, since SQLite then drops all that was folded and not saved.

    It gets a 503, and so does one that a stop cuts off.
    """

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def watched(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await app(scope, receive, watched)
            return
        except asyncio.CancelledError:
            if scope["type"] != "http" or not AppStatus.should_exit:
                raise
        except Exception as error:
            if disk_fault(error) is None:
                raise
            if not fault.done():
                fault.set_result(error)
        if not has_begun:
            detail = "This worker is stopping. A change may still take effect, and trying again is safe."
            await problem(503, detail)(scope, receive, send)

    return answer


class _Http(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves the signals to `serve`, which has more than HTTP to stop."""
        yield


async def _run(
    starting: AbstractAsyncContextManager[worker.Worker],
    settings: Settings,
    cluster: Cluster,
    listener: socket.socket,
    when_ready: WhenReady,
) -> None:
    main = asyncio.current_task()
    assert main is not None
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, main.cancel)

    failure = None
    try:
        async with starting as running:
            failure = await _answer(running, settings, listener, when_ready)
    except asyncio.CancelledError:
        # Not always a signal: an aiokafka consumer raises this if it is closed while Kafka is away.
        if failure is None and not main.cancelling():
            raise SetupError(
                f"Kafka at {cluster.servers} stopped answering. Start it, and then Vitto, again."
            ) from None
    finally:
        await end(asyncio.all_tasks() - {main})  # Faust may still be waiting for a Kafka that is away
    if failure is not None:
        raise failure


async def _answer(
    running: worker.Worker, settings: Settings, listener: socket.socket, when_ready: WhenReady
) -> BaseException | None:
    """Answers HTTP until there is a reason to stop, and returns that reason if it is a failure."""
    gc.freeze()  # what is loaded by now lasts, and needn't be walked again
    app = create_app(running.operations, settings)
    app.add_middleware(_minding_the_stop, running.fault)
    http = _Http(uvicorn.Config(app, log_config=None, access_log=False, lifespan="on", timeout_graceful_shutdown=2))
    serving = asyncio.create_task(http.serve([listener]))
    host, port = listener.getsockname()[:2]
    tasks = [asyncio.ensure_future(when_ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"))]
    if settings.kafka is None:
        tasks.append(asyncio.create_task(_watch_broker(settings)))
    with suppress(asyncio.CancelledError):
        await asyncio.wait([serving, running.fault, *tasks], return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
    http.should_exit = AppStatus.should_exit = True  # the second ends the event streams
    await serving
    failures = [task.exception() for task in tasks if not task.cancel()]
    return running.fault.result() if running.fault.done() else next(filter(None, failures), None)


async def _watch_broker(settings: Settings) -> None:
    while True:
        await asyncio.sleep(2)
        try:
            _, connection = await asyncio.open_connection("127.0.0.1", settings.kafka_port)
        except ConnectionRefusedError:
            log = settings.data_dir / "kafka" / "broker.log"
            raise SetupError(f"The built-in Kafka has stopped. See {log}, and start Vitto again.") from None
        connection.close()

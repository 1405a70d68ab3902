"""Runs a worker and its HTTP interface, with the built-in Kafka if no other is set."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import uvicorn
import uvloop
from filelock import FileLock, Timeout
from sse_starlette.sse import AppStatus
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vitto.adapters.disk import disk_fault
from vitto.adapters.embeddings import Embedder
from vitto.adapters.models import Models
from vitto.agents import worker
from vitto.agents.calls import configured_models
from vitto.api.access import is_loopback, tokens
from vitto.api.app import create_app
from vitto.api.problems import problem
from vitto.errors import SetupError
from vitto.plugins import Plugin
from vitto.plugins.built_in import BUILT_IN
from vitto.plugins.discovery import installed, registered
from vitto.settings import Settings
from vitto.streams import restoring
from vitto.streams.app import end
from vitto.streams.broker import built_in_broker
from vitto.streams.cluster import Cluster

WhenReady = Callable[[str], Awaitable[None]]
"""Gets the server's URL. The server stops when it returns."""

logger = logging.getLogger(__name__)


async def _for_ever(url: str) -> None:
    logger.info("Vitto is ready at %s", url)
    await asyncio.Future()


def serve(
    settings: Settings,
    host: str = "127.0.0.1",
    port: int = 3003,
    plugins: Sequence[Plugin] = (),
    when_ready: WhenReady = _for_ever,
) -> None:
    """Returns after SIGINT or SIGTERM. Raises `SetupError` if it can't start, and any fault of the worker."""
    if not is_loopback(host) and not tokens(settings):
        raise SetupError(f"Anyone who reaches {host} could read and teach your agents. Set VITTO_ADMIN_TOKEN first.")
    plugins = registered([*installed(), *plugins])
    if others := [plugin.id for plugin in plugins if type(plugin) not in BUILT_IN]:
        logger.info("Plugins: %s", ", ".join(others))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, asyncio.CancelledError), ExitStack() as stack:
        stack.enter_context(_claim(settings.data_dir))
        listener = stack.enter_context(_listen(host, port))
        models, embedder = configured_models(settings), Embedder()
        logger.info("%s", _about_the_judge(settings))
        cluster = _kafka(settings, stack)
        logger.info("Kafka is at %s, and the data is in %s", cluster.servers, settings.data_dir)
        try:
            uvloop.run(_run(settings, cluster, embedder, models, plugins, listener, when_ready))
        except Exception as error:
            if (cause := disk_fault(error)) is None:
                raise
            raise SetupError(
                f"The disk that holds {settings.data_dir} is full, or failing: {cause}. Make room, and start Vitto "
                "again. All that it confirmed is in Kafka."
            ) from None


def restore(settings: Settings, archive: Path) -> None:
    """Into the Kafka that `serve` would use."""
    header = restoring.check(archive)
    with ExitStack() as stack:
        stack.enter_context(_claim(settings.data_dir))
        uvloop.run(restoring.restore(_kafka(settings, stack), archive, header))


def _kafka(settings: Settings, stack: ExitStack) -> Cluster:
    built_in = built_in_broker(settings.data_dir / "kafka", settings.kafka_port)
    return Cluster.of(settings, settings.kafka or stack.enter_context(built_in))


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
    settings: Settings,
    cluster: Cluster,
    embedder: Embedder,
    models: Models | None,
    plugins: Sequence[Plugin],
    listener: socket.socket,
    when_ready: WhenReady,
) -> None:
    main = asyncio.current_task()
    assert main is not None
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, main.cancel)

    failure = None
    try:
        async with worker.running(settings, cluster, embedder, models, plugins) as running:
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
    gc.set_threshold(100_000)  # a batch makes that many objects, and frees them itself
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


@contextmanager
def _claim(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "lock", blocking=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise SetupError(
            f"Another Vitto is already running on the folder {folder}. Stop it, or give this one its own "
            "VITTO_DATA_DIR."
        ) from None
    except OSError as error:
        raise SetupError(f"The folder {folder} can't be used: {error.strerror}. Set VITTO_DATA_DIR.") from None
    try:
        yield
    finally:
        lock.release()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SetupError(
            f"Vitto can't listen on port {port} of {host}: {error.strerror}. Stop what uses it, or pass another --port."
        ) from None

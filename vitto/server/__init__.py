"""Runs a worker and its HTTP interface, with the built-in Kafka if no other is set.

The built-in Kafka takes seconds to start. So it is launched first, and most of Vitto is imported meanwhile.
"""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import uvloop
from filelock import FileLock, Timeout

from vitto.api.access import is_loopback, tokens
from vitto.errors import SetupError
from vitto.plugins import Plugin
from vitto.plugins.built_in import BUILT_IN
from vitto.plugins.discovery import installed, registered
from vitto.settings import Settings
from vitto.streams.broker import Broker, launched_broker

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
    gc.set_threshold(100_000)  # a batch makes that many objects, and frees them itself. A start frees hardly any
    sys.setswitchinterval(0.001)  # the thread that embeds a request needs Python's lock several times
    if not is_loopback(host) and not tokens(settings):
        raise SetupError(f"Anyone who reaches {host} could read and teach your agents. Set VITTO_ADMIN_TOKEN first.")
    plugins = registered([*installed(), *plugins])
    if others := [plugin.id for plugin in plugins if type(plugin) not in BUILT_IN]:
        logger.info("Plugins: %s", ", ".join(others))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, asyncio.CancelledError), ExitStack() as stack:
        stack.enter_context(_claim(settings.data_dir))
        listener = stack.enter_context(_listen(host, port))
        servers, broker = _kafka(settings, stack)
        from vitto.server import answering

        answering.run(settings, servers, broker, plugins, listener, when_ready)


def restore(settings: Settings, archive: Path) -> None:
    """Into the Kafka that `serve` would use."""
    from vitto.streams import restoring
    from vitto.streams.cluster import Cluster

    header = restoring.check(archive)
    with ExitStack() as stack:
        stack.enter_context(_claim(settings.data_dir))
        servers, broker = _kafka(settings, stack)
        if broker:
            broker.wait()
        uvloop.run(restoring.restore(Cluster.of(settings, servers), archive, header))


def _kafka(settings: Settings, stack: ExitStack) -> tuple[str, Broker | None]:
    if settings.kafka:
        return settings.kafka, None
    broker = stack.enter_context(launched_broker(settings.data_dir / "kafka", settings.kafka_port))
    return broker.address, broker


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

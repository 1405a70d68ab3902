"""The two loopback ports of the built-in Kafka: one for clients, and the next for its controller."""

import errno
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from vitto.errors import SetupError

HOST = "127.0.0.1"


def free_port_pair() -> int:
    """A port that is free, as is the next, and that the system will not give to an outgoing connection."""
    ephemeral = _ephemeral_ports()
    # Even ports only, so that the pairs of two callers never half overlap.
    even = range(10_000, 65_535, 2)
    candidates = [port for port in even if port not in ephemeral and port + 1 not in ephemeral] or even
    for _ in range(200):
        port = secrets.choice(candidates)
        if not (_refusal(port) or _refusal(port + 1)):
            return port
    raise SetupError(f"Found no two free ports in a row on {HOST}. Check that programs may listen there.")


def require_port_pair(port: int) -> None:
    """Raises `SetupError` unless `port` and the next can be listened on."""
    if not 0 < port < 65_535:
        raise SetupError(f"The built-in Kafka cannot use port {port}. Set VITTO_KAFKA_PORT to 1024-65534.")
    for needed in (port, port + 1):
        if error := _refusal(needed):
            problem = "is taken" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
            raise SetupError(
                f"Port {needed} {problem}, and the built-in Kafka needs {port} and {port + 1}. "
                "Set VITTO_KAFKA_PORT to another port, or VITTO_KAFKA to use a Kafka that is running already."
            )


def _refusal(port: int) -> OSError | None:
    with socket.socket() as probe:
        # As Kafka does: connections that linger after a stop do not make a port taken.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            return error
    return None


def _ephemeral_ports() -> range:
    with suppress(OSError, ValueError):
        low, high = Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()
        return range(int(low), int(high) + 1)
    return range(32_768, 65_536)

"""Kafka, Qdrant and Redis for the tests: those of docker-compose.yml where Docker runs, and else local ones."""

import shutil
import socket
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
import yaml

from tests.harness import eventually
from vitto.streams.ports import free_port_pair

COMPOSE = yaml.safe_load((Path(__file__).parents[1] / "docker-compose.yml").read_text())["services"]


@cache
def has_docker():
    return bool(shutil.which("docker")) and subprocess.run(["docker", "info"], capture_output=True).returncode == 0


@contextmanager
def container(name, inner_port, port, ready, **changes):
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    made = DockerContainer(COMPOSE[name]["image"]).waiting_for(LogMessageWaitStrategy(ready))
    for key, value in (COMPOSE[name].get("environment", {}) | changes).items():
        made.with_env(key, str(value))
    with made.with_bind_ports(inner_port, ("127.0.0.1", port)):
        yield


@contextmanager
def kafka():
    """None stands for the built-in broker."""
    if not has_docker():
        yield None
        return
    port = free_port_pair()
    listeners = f"INSIDE://localhost:19092,HOST://127.0.0.1:{port}"
    with container("kafka", 9092, port, "Kafka Server started", KAFKA_ADVERTISED_LISTENERS=listeners):
        yield f"127.0.0.1:{port}"


@contextmanager
def qdrant():
    """Its URL, or None: there is no server but in Docker."""
    if not has_docker():
        yield None
        return
    with container("qdrant", 6333, port := free_port_pair(), "Qdrant HTTP listening"):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def redis(port):
    if has_docker():
        with container("redis", 6379, port, "Ready to accept connections"):
            yield
        return
    if not shutil.which("redis-server"):
        pytest.skip("it needs Docker or redis-server")
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: answers(port))
            yield
        finally:
            process.kill()


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

"""Runs schemathesis on the OpenAPI document of a real server. Further arguments are its own."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import schemathesis

from tests.harness import Server
from tests.model_server import ModelServer, replying
from vitto.schemas.catalogue import EXAMPLES
from vitto.schemas.events import EVENT_TYPES

CHECKS = "not_a_server_error,response_schema_conformance"
CONFIG = """
hooks = "tests.fuzz"

[checks.not_a_server_error]
expected-statuses = ["2xx", "3xx", "4xx", "503"] # a model that isn't set up is a 503

[[operations]]
include-path-regex = "/evaluate(_agent)?$"
checks.not_a_server_error.expected-statuses = ["2xx", "4xx", "503", "504"] # an agent that doesn't answer is a 504
"""
ENDLESS = "/vitto-api/training/events"

AGENT_SECONDS = 0.1


@schemathesis.hook("before_call").apply_to(path_regex="/evaluate(_agent)?$")
def wait_briefly(context, case, kwargs):
    """No agent answers here, and an evaluation may wait a quarter of an hour for one."""
    if isinstance(case.body, dict):
        asked = case.body.get("timeout", 120)
        if isinstance(asked, int | float) and AGENT_SECONDS < asked <= 900:
            case.body["timeout"] = AGENT_SECONDS


def main() -> int:
    with (
        TemporaryDirectory() as folder,
        ModelServer(replying()) as model,
        Server(folder, **model.environment) as server,
    ):
        for topic in EVENT_TYPES:
            server.publish(topic, EXAMPLES[topic])
        Path(folder, "schemathesis.toml").write_text(CONFIG)
        server.configure("sql", model="judge")
        options = ["--checks", CHECKS, "--exclude-path", ENDLESS, "--seed", "1"]
        options += ["--phases", "examples,coverage,fuzzing", "--max-examples", "25", "--request-timeout", "60"]
        command = [Path(sys.executable).with_name("st"), "run", f"{server.url}/openapi.json", *options, *sys.argv[1:]]
        code = subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(Path.cwd())}).returncode
        if "Traceback" in (log := server.log.read_text()):
            print(log[log.index("Traceback") :][:20_000])
            return 1
        return code or int(server.process.poll() is not None or not server.post("/vitto-api/verify", {})["ok"])


if __name__ == "__main__":
    sys.exit(main())

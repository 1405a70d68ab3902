"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import logging
import sys
from typing import Annotated

import typer

from vitto.cli import files, history, plugins, setup, training
from vitto.cli.logs import log_to_stderr
from vitto.cli.options import DEFAULT_PORT, DEFAULT_URL, Agent, Json, Scope, Url, remote, text_or_stdin
from vitto.errors import VittoError

app = typer.Typer(
    help="Vitto makes a team's AI agents better from their own work.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def demo(
    stop: Annotated[bool, typer.Option("--exit", help="Stop at the end, instead of serving on.")] = False,
) -> None:
    """Learn from a small sample in a throwaway folder, and show what happened."""
    from vitto.cli.demo import run

    log_to_stderr(logging.WARNING)
    run(DEFAULT_PORT, keep_serving=not stop)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = DEFAULT_PORT,
) -> None:
    """Run a worker and its HTTP interface. Without VITTO_KAFKA, it starts a Kafka of its own."""
    from vitto import server, settings

    given = settings.load()
    log_to_stderr(logging.INFO, given.log_format, given.secrets)
    server.serve(given, host, port)


@app.command()
def stats(url: Url = DEFAULT_URL, json: Json = False) -> None:
    """Show what has been learned, and what holds learning back."""
    from vitto.cli import show

    vitto = remote(url)
    platform = vitto.call("GET", "/ai-api/platform/stats")
    learning = vitto.call("GET", "/vitto-api/training/self-learning/stats")
    agreement = vitto.call("GET", "/ai-api/platform/training/judge-agreement")
    if json:
        show.as_json(platform | {"selfLearning": learning, "judgeAgreement": agreement})
    else:
        show.stats(platform, learning, agreement, vitto.call("GET", "/ai-api/platform/agents"))


@app.command()
def context(
    agent: Agent,
    prompt: Annotated[str, typer.Argument(help="The prompt; - reads it from standard input.")],
    scope: Scope = None,
    k: Annotated[int | None, typer.Option("-k", "--k", help="The most examples; 4 by default.")] = None,
    max_tokens: Annotated[int | None, typer.Option(help="By default, the agent's contextTokens.")] = None,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Show what an agent would get for a prompt."""
    from vitto.cli import show

    request = {"agentId": agent, "prompt": text_or_stdin(prompt), "scope": scope, "k": k, "maxTokens": max_tokens}
    reply = remote(url).call("POST", "/vitto-api/training/context", json=request)
    (show.as_json if json else show.context)(reply)


app.add_typer(files.commands)
app.add_typer(training.commands)
app.add_typer(history.commands)
app.add_typer(plugins.commands)
app.add_typer(setup.commands)


def main() -> None:
    try:
        app(prog_name="vitto")
    except VittoError as error:
        from vitto.cli import show

        show.complaint(f"vitto: {error}")
        sys.exit(1)

"""What the commands that talk to a server have in common."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from vitto.address import DEFAULT_PORT as DEFAULT_PORT
from vitto.address import DEFAULT_URL as DEFAULT_URL

if TYPE_CHECKING:
    from vitto.cli.remote import Remote


Url = Annotated[str, typer.Option(envvar="VITTO_URL", help="The server. VITTO_TOKEN holds its token, if any.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Agent = Annotated[str, typer.Argument(help="The agent's id.")]
AnyAgent = Annotated[str | None, typer.Option("--agent", help="The agent's id.")]
Scope = Annotated[str | None, typer.Option(help="The tenant.")]


def remote(url: str) -> Remote:
    from vitto.cli.remote import Remote

    return Remote(url, os.environ.get("VITTO_TOKEN"))


def text_or_stdin(text: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if text == "-" else text

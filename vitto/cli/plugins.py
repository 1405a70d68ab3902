"""The commands that reach any plugin: its tools, and its dead letters."""

from typing import Annotated

import typer

from vitto.cli.options import DEFAULT_URL, Json, Url, remote

commands = typer.Typer()


@commands.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
def tool(
    words: Annotated[list[str] | None, typer.Argument()] = None, url: Url = DEFAULT_URL, json: Json = False
) -> None:
    """List the plugins' tools, or call one: vitto tool NAME --help"""
    from vitto.cli import show, tools

    vitto = remote(url)
    offered = vitto.call("GET", "/vitto-api/tools")
    if words:
        show.as_json(vitto.tool(*tools.parse(offered["items"], words)))
    elif json:
        show.as_json(offered)
    else:
        show.table(["Tool", "Does"], [(t["name"], t["description"].partition("\n")[0]) for t in offered["items"]])


@commands.command()
def mcp(url: Url = DEFAULT_URL) -> None:
    """Offer a running Vitto's tools to an MCP client, over standard input and output."""
    from vitto.cli.stdio import serve

    serve(remote(url))


@commands.command()
def dead_letters(
    plugin: Annotated[str | None, typer.Option(help="Only this plugin's.")] = None,
    resend: Annotated[
        bool, typer.Option("--resend", help="Send them to that plugin again, and end its pause.")
    ] = False,
    ids: Annotated[list[str] | None, typer.Option("--id", help="With --resend, only this letter.")] = None,
    limit: Annotated[int, typer.Option(help="How many to list, newest first.")] = 20,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """List the events that could not be read, or that a plugin failed on. Exits with 1 if a resent one fails again."""
    from vitto.cli import show
    from vitto.cli.remote import PATIENT

    vitto = remote(url)
    if not resend:
        query = {"limit": limit, "plugin": plugin} if plugin else {"limit": limit}
        (show.as_json if json else show.letters)(vitto.call("GET", "/ai-api/platform/dead-letters", params=query))
        return
    if plugin is None:
        raise typer.BadParameter(
            "Name the plugin with --plugin. An unreadable event must be mended and published anew."
        )
    result = vitto.call("POST", "/vitto-api/dead-letters/resend", json={"plugin": plugin, "ids": ids}, timeout=PATIENT)
    summary = "{delivered:,} delivered, {failed:,} failed again, {expired:,} no longer in Kafka."
    show.as_json(result) if json else show.line(summary.format(**result))
    raise typer.Exit(1 if result["failed"] or result["expired"] else 0)

"""The commands that read files."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from vitto.cli.options import DEFAULT_URL, Json, Url, remote

if TYPE_CHECKING:
    from vitto.cli.sending import Sender

commands = typer.Typer()

Files = Annotated[list[Path], typer.Argument(help="Files or folders; - is standard input.", readable=False)]
Tenant = Annotated[str | None, typer.Option(help="The tenant. A row that names another is rejected.")]
PromptColumn = Annotated[str | None, typer.Option(help="The prompt's column or field, if its name isn't obvious.")]
OutputColumn = Annotated[str | None, typer.Option(help="The output's column or field, if its name isn't obvious.")]
Form = Annotated[
    Literal["json", "csv", "xlsx", "markdown"] | None,
    typer.Option("--format", help="By default, a file's ending or its content tells it."),
]
Encoding = Annotated[str, typer.Option(help="That of text files.")]
Dry = Annotated[bool, typer.Option("--dry-run", help="Print what is read, as JSON Lines, and send nothing.")]


@commands.command()
def publish(
    files: Files,
    agent: Annotated[str | None, typer.Option(help="The agent of the events that name none.")] = None,
    scope: Tenant = None,
    topic: Annotated[str | None, typer.Option(help="By default, each event's fields tell its topic.")] = None,
    prompt_column: PromptColumn = None,
    output_column: OutputColumn = None,
    form: Form = None,
    encoding: Encoding = "utf-8",
    wait: Annotated[bool, typer.Option(help="Wait until the events have been learned from.")] = True,
    dry_run: Dry = False,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Publish events from files: JSON, JSON Lines, CSV, xlsx, OTLP and Langfuse traces, or decision records.

    Publishing a file twice changes nothing. Exits with 1 if any row is rejected.
    """
    from vitto.cli.dry_run import DryRun, event_view
    from vitto.cli.publish import Publisher
    from vitto.formats.files.as_events import EventReader
    from vitto.formats.files.examples import Columns
    from vitto.formats.files.reading import Options

    reader, options = EventReader(topic, agent, scope, Columns(prompt_column, output_column)), Options(form, encoding)
    sender = DryRun(reader, options, event_view) if dry_run else Publisher(remote(url), topic, wait, reader, options)
    _run(sender, files, dry_run, json)


@commands.command("import")
def import_items(
    files: Files,
    agent: Annotated[str, typer.Option(help="The agent that gets them.")],
    scope: Tenant = None,
    prompt_column: PromptColumn = None,
    output_column: OutputColumn = None,
    form: Form = None,
    encoding: Encoding = "utf-8",
    dry_run: Dry = False,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Import examples and documents that you vouch for: chats, Alpaca, CSV, xlsx, Markdown or SKILL.md.

    They are served at once. Importing a file twice changes nothing. Exits with 1 if any row is rejected.
    """
    from vitto.cli.dry_run import DryRun, item_view
    from vitto.cli.importing import Importer
    from vitto.formats.files.as_items import ItemReader
    from vitto.formats.files.examples import Columns
    from vitto.formats.files.reading import Options

    reader, options = ItemReader(Columns(prompt_column, output_column)), Options(form, encoding)
    view = partial(item_view, scope)
    sender = DryRun(reader, options, view) if dry_run else Importer(remote(url), agent, scope, reader, options)
    _run(sender, files, dry_run, json)


def _run(sender: Sender, files: list[Path], dry_run: bool, json: bool) -> None:
    sender.run(files, progress=not dry_run)
    raise typer.Exit(sender.report(as_json=json))

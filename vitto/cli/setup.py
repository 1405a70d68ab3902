"""The commands that help to connect things."""

from pathlib import Path
from typing import Annotated

import typer

from vitto.cli.options import DEFAULT_URL, Json, Url, remote

commands = typer.Typer()


@commands.command()
def doctor(url: Url = DEFAULT_URL, json: Json = False) -> None:
    """Check the settings, Kafka, Qdrant, Redis, the model and the server. Exits with 1 if anything is broken.

    Run it with the worker's environment. If that worker runs, its judge gets one small call, within the budget.
    """
    from vitto.cli import show
    from vitto.cli.doctor import examine

    findings = list(examine(remote(url)))
    is_well = all(finding.status != "failed" for finding in findings)
    if json:
        show.as_json({"ok": is_well, "checks": [finding._asdict() for finding in findings]})
    else:
        for finding in findings:
            style = {"failed": "red", "warning": "yellow"}.get(finding.status)
            show.line(f"{finding.status:<9}{finding.name:<10}{finding.detail}", style)
    raise typer.Exit(0 if is_well else 1)


@commands.command()
def schemas(folder: Annotated[Path, typer.Argument(help="It is created if it is missing.")]) -> None:
    """Write each topic's JSON Schema, and the AsyncAPI document."""
    import json
    from importlib.metadata import version

    from vitto.errors import InvalidError
    from vitto.schemas import catalogue

    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, document in catalogue.documents(version("vitto")).items():
            (folder / name).write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
            print(folder / name)
    except OSError as error:
        raise InvalidError(f"{folder} can't be written: {error.strerror}.") from None

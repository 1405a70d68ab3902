"""The commands that work on the history: replay, explain, erase, verify, export and restore."""

import time
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

from vitto.cli.options import DEFAULT_URL, AnyAgent, Json, Scope, Url, remote

if TYPE_CHECKING:
    from vitto.cli.remote import Remote

commands = typer.Typer()

_POLL_SECONDS = 0.3


class Form(StrEnum):
    openai = "openai"
    skills = "skills"
    csv = "csv"
    archive = "archive"


@commands.command()
def replay(
    agents: Annotated[list[str] | None, typer.Option("--agent", help="Only this agent; may be repeated.")] = None,
    policy: Annotated[list[str] | None, typer.Option(help="KEY=VALUE, or a JSON object; may be repeated.")] = None,
    since: Annotated[str | None, typer.Option(help="Only events from this time on, as in 2027-01-31.")] = None,
    judge: Annotated[str | None, typer.Option(help="A model to score with, instead of the judge.")] = None,
    plugins: Annotated[str | None, typer.Option(help="The installed plugins to run, with commas; '' for none.")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Switch to the result.")] = False,
    rollback: Annotated[str | None, typer.Option(metavar="REPLAY", help="Undo a replay that was applied.")] = None,
    follow: Annotated[str | None, typer.Option(metavar="REPLAY", help="Show a replay that was started.")] = None,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Learn from the whole history again. Without --apply it only shows the difference, and spends nothing."""
    from vitto.cli import show, show_history

    vitto, path = remote(url), "/vitto-api/training/replay"
    asked = {"agentIds": agents, "policy": _policy(policy) if policy else None, "since": since, "judge": judge}
    asked |= {"plugins": None if plugins is None else plugins.replace(",", " ").split()}
    if (rollback or follow) and (apply or (rollback and follow) or any(v is not None for v in asked.values())):
        raise typer.BadParameter("--rollback and --follow go with no other option of a replay.")
    if rollback:
        follow = vitto.call("POST", f"{path}/{quote(rollback, safe='')}/rollback", params={"wait": False})["replayId"]
    follow = follow or vitto.call("POST", path, params={"wait": False}, json=asked | {"apply": apply})["replayId"]
    result = _ended(vitto, str(follow))
    (show.as_json if json else show_history.replay)(result)
    raise typer.Exit(1 if result["status"] == "failed" else 0)


@commands.command()
def explain(
    name: Annotated[str, typer.Argument(metavar="ITEM | AGENT", help="An item's id, or with TASK an agent's.")],
    task: Annotated[str | None, typer.Argument(help="The task's id.")] = None,
    scope: Scope = None,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Tell the story of a task or an item: its checks, its verdict, its reviewer, and where it was served."""
    from vitto.cli import show, show_history

    path = (
        f"agents/{quote(name, safe='')}/tasks/{quote(task, safe='')}"
        if task
        else f"training/examples/{quote(name, safe='')}"
    )
    story = remote(url).call("GET", f"/ai-api/platform/{path}/story", params={"scope": scope} if scope else {})
    (show.as_json if json else show_history.story)(story)


@commands.command()
def erase(
    subject: Annotated[str | None, typer.Option(help="All of this person's data, as events name them.")] = None,
    agent: AnyAgent = None,
    task: Annotated[str | None, typer.Option(help="With --agent, this task.")] = None,
    scope: Scope = None,
    item: Annotated[str | None, typer.Option(help="This item.")] = None,
    delete_agent: Annotated[str | None, typer.Option(metavar="AGENT", help="This agent, with all that it has.")] = None,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Erase a person's data, a task, an item or an agent. It can't be undone."""
    from vitto.cli import show

    what = {"subject": subject, "agentId": agent, "taskId": task, "scope": scope, "itemId": item}
    if sum(map(bool, (subject, agent or task or scope, item, delete_agent))) != 1 or bool(agent) != bool(task):
        raise typer.BadParameter("Give one of --subject, --item, --delete-agent, and --agent with --task.")
    if delete_agent:
        reply = remote(url).call("DELETE", f"/vitto-api/training/agents/{quote(delete_agent, safe='')}")
    else:
        reply = remote(url).call("POST", "/vitto-api/training/erase", json=what)
    if json:
        show.as_json(reply)
    else:
        show.line(f"Items erased: {reply['erased']:,}. Their bytes leave Vitto's disks within an hour.")
        show.line("The input topics are yours, and keep their events for as long as their retention says.")


@commands.command()
def verify(
    repair: Annotated[bool, typer.Option("--repair", help="Make the worker's state the ledger's.")] = False,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Compare a worker's tables and index with a fresh fold of the ledger. Exits with 1 if a difference is left."""
    from vitto.cli import show, show_history
    from vitto.cli.remote import PATIENT

    reply = remote(url).call("POST", "/vitto-api/verify", json={"repair": repair}, timeout=PATIENT)
    (show.as_json if json else show_history.verified)(reply)
    raise typer.Exit(0 if reply["ok"] or reply["repaired"] else 1)


@commands.command()
def export(
    target: Annotated[Path, typer.Argument(help="A file, or for skills a folder; - is standard output.")],
    form: Annotated[Form | None, typer.Option("--format", help="By default, .jsonl, .csv or .gz tells.")] = None,
    agent: AnyAgent = None,
    scope: Scope = None,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Write what is served as fine-tuning data, SKILL.md folders or CSV, or everything as an archive."""
    from vitto.cli import show
    from vitto.cli.export import Exporter

    exporter = Exporter(remote(url), agent, scope)
    exporter.export(target, form)
    if str(target) == "-":
        return
    if json:
        show.as_json({"items": exporter.written, "leftOut": exporter.left_out})
        return
    show.line(f"Wrote {target}" + (f", from {exporter.written:,} items." if exporter.written else "."))
    if exporter.left_out:
        show.line(f"Left out, because they are a tenant's: {exporter.left_out:,}. --scope takes one tenant's too.")


@commands.command()
def restore(archive: Annotated[Path, typer.Argument(help="What `vitto export --format archive` wrote.")]) -> None:
    """Put an archive into an empty install. Run it with the settings of `vitto serve`, before that."""
    from vitto import server, settings
    from vitto.cli import show

    server.restore(settings.load(), archive)
    show.line("Restored. Start `vitto serve`.")


def _policy(given: list[str]) -> Any:
    import json

    policy: dict[str, Any] = {}
    for each in given:
        key, is_pair, value = each.partition("=")
        try:
            policy |= (
                json.loads(each)
                if each.lstrip().startswith("{") or not is_pair
                else {key.strip(): json.loads(value.lower())}
            )
        except ValueError, TypeError:
            raise typer.BadParameter(
                f"Write --policy as acceptScore=8, or as a JSON object, and not as {each!r}."
            ) from None
    return policy


def _ended(vitto: Remote, replay_id: str) -> Any:
    """The replay goes on if this command, or the worker, is stopped."""
    from vitto.cli import show_history

    with show_history.progress(replay_id) as update:
        while True:
            replay = vitto.call("GET", f"/ai-api/platform/training/replays/{quote(replay_id, safe='')}")
            if replay["status"] in ("done", "failed", "rolled-back"):
                return replay
            update(replay)
            time.sleep(_POLL_SECONDS)

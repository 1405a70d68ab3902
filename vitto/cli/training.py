"""The built-in tools, review and the judge's test, as commands with plain arguments and output for people."""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from vitto.cli.options import DEFAULT_URL, Agent, AnyAgent, Json, Scope, Url, remote, text_or_stdin

commands = typer.Typer()


@commands.command()
def teach(
    words: Annotated[list[str] | None, typer.Argument(help="[AGENT] INSTRUCTION; - reads standard input.")] = None,
    agent: AnyAgent = None,
    prompt: Annotated[str | None, typer.Option(help="With --output, an example as it stands.")] = None,
    output: str | None = None,
    kind: Annotated[str | None, typer.Option("--type", help="example or knowledge.")] = None,
    topic: str | None = None,
    scope: Scope = None,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Teach a rule, a fact or an example, as in: vitto teach angular-agent always use OnPush

    With no agent named, the one that fits best is taught.
    """
    from vitto.cli import show

    words = list(words or [])
    is_quoted = len(words) == 2 and (words[1] == "-" or " " in words[1]) and " " not in words[0]
    if agent is None and words and words[0] != "/teach" and (is_quoted or (prompt and len(words) == 1)):
        agent = words.pop(0)
    instruction = " ".join(map(text_or_stdin, words))
    if agent is None and len(words) > 1 and words[0] != "/teach":
        instruction = f"/teach {instruction}"  # the server knows whether the first word is an agent
    lesson = {"instruction": instruction or None, "prompt": prompt, "output": output, "type": kind}
    reply = _tool(url, "teach_agent", agentId=agent, topic=topic, scope=scope, **lesson)
    show.as_json(reply) if json else show.line(reply["summary"])


@commands.command()
def train(agent: Agent, url: Url = DEFAULT_URL, json: Json = False) -> None:
    """Choose from an agent's waiting candidates now, then judge and validate its examples."""
    from vitto.cli import show

    reply = _tool(url, "train_agent", agentId=agent)
    (show.as_json if json else show.trained)(reply)
    raise typer.Exit(0 if reply["success"] else 1)


@commands.command()
def evaluate(
    agent: Agent,
    prompt: Annotated[str, typer.Argument(help="The task; - reads it from standard input.")],
    expected: Annotated[str | None, typer.Option(help="What a good output does.")] = None,
    timeout: Annotated[float | None, typer.Option(help="Seconds to wait for the agent; 120 by default.")] = None,
    scope: Scope = None,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Have an agent do a task, and have a model score its output from 0 to 10."""
    from vitto.cli import show

    task = {"prompt": text_or_stdin(prompt), "expectedBehavior": expected, "scope": scope}
    (show.as_json if json else show.evaluation)(_tool(url, "evaluate_agent", agentId=agent, timeout=timeout, **task))


@commands.command()
def patterns(
    agent: Annotated[str | None, typer.Argument(help="By default, every agent.")] = None,
    task_count: Annotated[int | None, typer.Option(help="How many of the latest successes; 50 by default.")] = None,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Draw new patterns from recent successes."""
    from vitto.cli import show

    (show.as_json if json else show.patterns)(_tool(url, "extract_patterns", agentId=agent, taskCount=task_count))


@commands.command()
def review(
    approve: Annotated[list[str] | None, typer.Option(metavar="ITEM", help="Serve this item.")] = None,
    reject: Annotated[list[str] | None, typer.Option(metavar="ITEM", help="Reject or retire this item.")] = None,
    undo: Annotated[list[str] | None, typer.Option(metavar="ITEM", help="Take back the last decision on it.")] = None,
    output: Annotated[str | None, typer.Option(help="With one --approve, a better output.")] = None,
    reviewer: Annotated[
        str | None, typer.Option(envvar=["VITTO_REVIEWER", "USER"], help="Who decides; your login by default.")
    ] = None,
    agent: AnyAgent = None,
    scope: Scope = None,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """List the items and the conflicts that wait for a person, or decide some. Each option may be repeated."""
    from vitto.cli import show

    vitto, decisions = remote(url), {"approve": approve or [], "reject": reject or [], "undo": undo or []}
    ids = [item_id for named in decisions.values() for item_id in dict.fromkeys(named)]
    if len(set(ids)) < len(ids):
        raise typer.BadParameter("Give each item one of --approve, --reject and --undo.")
    if output is not None and (len(ids) != 1 or not approve):
        raise typer.BadParameter("--output goes with one --approve.")
    if len(ids) == 1:
        decision = {"decision": next(name for name, named in decisions.items() if named), "reviewer": reviewer}
        item = vitto.call(
            "POST", f"/vitto-api/training/review/{quote(ids[0], safe='')}", json=decision | {"output": output}
        )
        show.as_json(item) if json else show.line(f"The item is {item['status']}.")
    elif ids:
        requests = (
            {"ids": named, "decision": name, "reviewer": reviewer} for name, named in decisions.items() if named
        )
        replies = [vitto.call("POST", "/vitto-api/training/review", json=request) for request in requests]
        result = {field: [each for reply in replies for each in reply[field]] for field in ("items", "refused")}
        (show.as_json if json else show.reviewed)(result)
        raise typer.Exit(1 if result["refused"] else 0)
    else:
        whose = {name: value for name, value in {"agentId": agent, "scope": scope}.items() if value}
        queue = vitto.call("GET", "/ai-api/platform/training/review", params=whose)
        conflicts = vitto.call("GET", "/ai-api/platform/training/conflicts", params=whose)
        show.as_json(queue | {"conflicts": conflicts}) if json else show.review(queue, conflicts)


@commands.command()
def resume(agent: Agent, url: Url = DEFAULT_URL, json: Json = False) -> None:
    """Let an agent learn again, after the regression guard or a person has paused it."""
    from vitto.cli import show

    vitto, name = remote(url), quote(agent, safe="")
    vitto.call("GET", f"/ai-api/platform/agents/{name}")  # a misspelled name must make no agent
    reply = vitto.call("PUT", f"/vitto-api/training/agents/{name}", json={"selfLearningEnabled": True})
    if json:
        show.as_json(reply)
    else:
        show.line(" ".join([f"{agent} is resumed.", *(blocker["detail"] for blocker in reply["blockedBy"])]))


@commands.command()
def judge_accuracy(
    files: Annotated[list[Path], typer.Argument(help="LLMBar's JSON files, or folders that hold them.")],
    model: Annotated[str | None, typer.Option(help="A LiteLLM name; the server's judge by default.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="The most pairs of each file.")] = None,
    url: Url = DEFAULT_URL,
    json: Json = False,
) -> None:
    """Measure how often the judge scores the better of two outputs higher. It spends from the daily budget."""
    from vitto.cli import accuracy, show

    result = accuracy.measure(remote(url), accuracy.read(files), model, limit)
    (show.as_json if json else show.accuracy)(result)
    raise typer.Exit(1 if result["error"] else 0)


def _tool(url: str, name: str, **arguments: Any) -> Any:
    return remote(url).tool(name, {field: value for field, value in arguments.items() if value is not None})

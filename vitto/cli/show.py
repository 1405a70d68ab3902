"""Replies, laid out for people. What came from an event is printed as text, never as markup or escapes."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Column, Table

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_out = Console(markup=False, emoji=False, highlight=False)
errors = Console(markup=False, emoji=False, highlight=False, stderr=True)


def line(text: str = "", style: str | None = None) -> None:
    _out.print(_printable(text), style=style, soft_wrap=True)


def complaint(text: str) -> None:
    errors.print(_printable(text), style="red", soft_wrap=True)


def as_json(reply: Any) -> None:
    print(json.dumps(reply, indent=2))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    laid_out = Table(*(Column(name, overflow="fold") for name in columns), box=None, pad_edge=False)
    for row in rows:
        laid_out.add_row(*(_printable(str(cell)) for cell in row))
    _out.print(laid_out)


def stats(platform: Any, learning: Any, agreement: Any, agents: Any) -> None:
    events, corpus = platform["events"], platform["corpus"]
    line(f"Events    {events['received']:,} received, {events['repeated']:,} repeated, {events['invalid']:,} invalid")
    if (spans := platform["spans"])["received"]:
        line(
            "Spans     {received:,} received, {rejected:,} rejected, {withoutContent:,} without content".format(**spans)
        )
    line(f"Items     {corpus['active']:,} served, {corpus['review']:,} in review, {corpus['candidates']:,} waiting")
    line(
        f"Learned   {learning['totalLearned']:,} in all, {learning['todayCount']:,} today; "
        f"{learning['rejectedToday']:,} rejected today"
    )
    if judge := platform["learning"]["judge"]:
        calls, spent, budget = platform["callsToday"], platform["spentTodayUsd"], platform["dailyBudgetUsd"]
        line(f"Judge     {judge}")
        line(f"Today     {calls['made']:,} calls, {calls['failed']:,} failed, ${spent:,.4f} of ${budget:,.2f} spent")
    if known := [
        f"{each['agreement']:.0%} of {each['compared']:,} with {whom}"
        for whom, each in agreement.items()
        if each["compared"]
    ]:
        line(f"Agrees    {', '.join(known)}")
    line(f"Backlog   lag {platform['lag']:,}, {platform['pendingJobs']:,} pending jobs")
    for notice in platform["learning"]["notices"]:
        line(notice, "yellow")
    if agents["items"]:
        line()
        table(
            ["Agent", "Tasks", "Success", "Lift", "Served", "Self-learned", "Held by"],
            map(_agent_row, agents["items"]),
        )
    if agents["nextCursor"]:
        line(f"… and {agents['total'] - len(agents['items']):,} more agents.")


def context(reply: Any) -> None:
    if not reply["messages"]:
        line("No example is relevant and fits. `vitto stats` lists the agents and what they have.")
        return
    for item in reply["knowledge"] + reply["patterns"] + reply["memories"]:
        line(f"{item['kind'].capitalize()} ({item['source']})", "bold")
        line(item["content"] + "\n")
    for number, example in enumerate(reply["examples"], 1):
        line(f"Example {number} ({example['source']})", "bold")
        line(f"> {example['prompt']}".replace("\n", "\n> "), "cyan")
        line(example["output"] + "\n")
    line(f"About {reply['tokens']:,} tokens.")


def trained(reply: Any) -> None:
    average = "" if reply["avgQuality"] is None else f" Their average quality is {reply['avgQuality']:g}."
    line(f"Validated {reply['validatedCount']:,} of {reply['totalCount']:,} examples.{average}")
    if reply["unjudgedCount"]:
        complaint(f"{reply['unjudgedCount']:,} got no score, and stay as they were. `vitto stats` says why.")


def evaluation(reply: Any) -> None:
    line(reply["output"] + "\n")
    line(f"Quality   {reply['quality']:g} of 10. {reply['reason']}", "bold")
    line("Code      " + {None: "none", True: "parses", False: "does not parse"}[reply["compilable"]])
    for error in reply["errors"]:
        line(f"          {error}", "yellow")
    line(f"Took      {reply['duration']:,} ms")


def patterns(reply: Any) -> None:
    for item in reply["patterns"]:
        line(f"{item['agentId']}, from {len(item['taskIds']):,} tasks ({item['status']})", "bold")
        line(f"{item['content'] or ''}\n")
    line(f"New patterns: {len(reply['patterns']):,}.")
    if reply["failed"]:
        complaint(f"The model gave {reply['failed']:,} clusters no usable pattern. The next run tries them again.")


def review(queue: Any, conflicts: Any) -> None:
    line(f"In review: {queue['total']:,}. Possible conflicts: {conflicts['total']:,}.")
    for item in queue["items"]:
        remark = "suspect, and under test" if item["suspect"] else item["reason"]
        _item(item, remark or ("" if item["score"] is None else f"score {item['score']:g}"))
    for conflict in conflicts["items"]:
        _item(conflict["newer"], "the newer of a conflict")
        _item(conflict["older"], "the older")
    if conflicts["items"]:
        line("\nOf a conflict, --reject the one that doesn't hold. Approving either keeps both.")


def reviewed(result: Any) -> None:
    for item in result["items"]:
        line(f"{item['id']} is {item['status']}.")
    for refusal in result["refused"]:
        complaint(f"{refusal['id']}: {refusal['error']}")


def accuracy(result: Any) -> None:
    counts = ["pairs", "right", "wrong", "tied", "unscored"]
    rows = [row for row in [*result["sets"], result["total"]] if row["pairs"]]
    if rows:
        table(
            ["File", *map(str.capitalize, counts), "Accuracy"],
            ([row["name"], *(row[count] for count in counts), f"{row['accuracy']:.1%}"] for row in rows),
        )
        line("A tie, or a pair with no score, counts as half. Guessing gets 50%.")
    if result["error"]:
        complaint(f"It stopped early: {result['error']}")


def letters(page: Any) -> None:
    for letter in page["items"]:
        where = f"{letter['topic']}/{letter['partition']}/{letter['offset']}"
        line(f"{letter['id']}  {where}  {letter['plugin'] or 'unreadable'}", "bold")
        line(f"  {letter['error']}")
    line(f"Dead letters: {page['total']:,}.")


def _item(item: Any, remark: str) -> None:
    line(f"\n{item['id']}  {item['agentId'] or 'a skill'}  {remark}", "bold")
    if item["prompt"]:
        line(f"> {item['prompt']}".replace("\n", "\n> "), "cyan")
    line(item["output"] or item["content"] or "")


def _agent_row(agent: Any) -> list[object]:
    rate, corpus = agent["successRate"], agent["corpus"]
    held_by = ", ".join(blocker["reason"] for blocker in agent["blockedBy"])
    success = "-" if rate is None else f"{rate:.0%}"
    return [
        agent["agentId"],
        agent["tasks"],
        success,
        _lift(agent["lift"]),
        corpus["active"],
        corpus["selfLearned"],
        held_by,
    ]


def _lift(lift: Any) -> str:
    if lift["estimate"] is not None:
        return f"{100 * lift['estimate']:+.0f} ({100 * lift['low']:+.0f} to {100 * lift['high']:+.0f})"
    is_measuring = lift["outcomesNeeded"] and (lift["served"]["outcomes"] or lift["holdout"]["outcomes"])
    return f"needs {lift['outcomesNeeded']:,} more" if is_measuring else "-"


def _printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))

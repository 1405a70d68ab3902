"""Replies, laid out for people. What came from an event is printed as text, never as markup or escapes."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Column, Table

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_out = Console(markup=False, emoji=False, highlight=False)
_err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def line(text: str = "", style: str | None = None) -> None:
    _out.print(_printable(text), style=style, soft_wrap=True)


def complaint(text: str) -> None:
    _err.print(_printable(text), style="red", soft_wrap=True)


def as_json(reply: Any) -> None:
    print(json.dumps(reply, indent=2))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    laid_out = Table(*(Column(name, overflow="fold") for name in columns), box=None, pad_edge=False)
    for row in rows:
        laid_out.add_row(*(_printable(str(cell)) for cell in row))
    _out.print(laid_out)


def stats(platform: Any, learning: Any, agents: Any) -> None:
    events, corpus = platform["events"], platform["corpus"]
    line(f"Events    {events['received']:,} received, {events['repeated']:,} repeated, {events['invalid']:,} invalid")
    line(f"Items     {corpus['active']:,} served, {corpus['review']:,} in review, {corpus['candidates']:,} waiting")
    line(
        f"Learned   {learning['totalLearned']:,} in all, {learning['todayCount']:,} today; "
        f"{learning['rejectedToday']:,} rejected today"
    )
    if judge := platform["learning"]["judge"]:
        calls, spent, budget = platform["callsToday"], platform["spentTodayUsd"], platform["dailyBudgetUsd"]
        line(f"Judge     {judge}")
        line(f"Today     {calls['made']:,} calls, {calls['failed']:,} failed, ${spent:,.4f} of ${budget:,.2f} spent")
    line(f"Backlog   lag {platform['lag']:,}, {platform['pendingJobs']:,} pending jobs")
    for notice in platform["learning"]["notices"]:
        line(notice, "yellow")
    if agents["items"]:
        line()
        table(
            ["Agent", "Tasks", "Success", "Served", "Self-learned", "Held by"],
            map(_agent_row, agents["items"]),
        )
    if agents["nextCursor"]:
        line(f"… and {agents['total'] - len(agents['items']):,} more agents.")


def context(reply: Any) -> None:
    if not reply["messages"]:
        line("No example is relevant and fits. `vitto stats` lists the agents and what they have.")
        return
    for item in reply["knowledge"]:
        line(f"Knowledge ({item['source']})", "bold")
        line(item["content"] + "\n")
    for number, example in enumerate(reply["examples"], 1):
        line(f"Example {number} ({example['source']})", "bold")
        line(f"> {example['prompt']}".replace("\n", "\n> "), "cyan")
        line(example["output"] + "\n")
    line(f"About {reply['tokens']:,} tokens.")


def _agent_row(agent: Any) -> list[object]:
    rate, corpus = agent["successRate"], agent["corpus"]
    held_by = ", ".join(blocker["reason"] for blocker in agent["blockedBy"])
    success = "-" if rate is None else f"{rate:.0%}"
    return [agent["agentId"], agent["tasks"], success, corpus["active"], corpus["selfLearned"], held_by]


def _printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))

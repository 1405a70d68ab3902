"""Replays, stories and differences, laid out for people."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from vitto.cli.show import complaint, errors, line, table
from vitto.errors import UnavailableError

_MOST_ROWS = 20


@contextmanager
def progress(replay_id: str) -> Iterator[Callable[[Any], None]]:
    def update(replay: Any) -> None:
        done = "{recordsRead:,} of {records:,} records read, {agentsDone:,} of {agents:,} agents done"
        status.update(f"Replay {replay_id} is {replay['status']}: {done.format(**replay['progress'])}")

    try:
        with errors.status(f"Replay {replay_id}") as status:
            yield update
    except KeyboardInterrupt, UnavailableError:
        complaint(f"The replay goes on. To see it: vitto replay --follow {replay_id}")
        raise


def replay(result: Any) -> None:
    changes, name, is_applied = result["changes"], result["replayId"], result["request"]["apply"]
    if changes:
        rows = (
            [c["change"], c["agentId"] or "", c["taskId"] or c["kind"], c["itemId"], c["reason"] or ""] for c in changes
        )
        table(["Change", "Agent", "Task", "Item", "Reason"], list(rows)[:_MOST_ROWS])
    total = result["added"] + result["removed"] + result["review"]
    if changes and total > _MOST_ROWS:
        line(f"… and {total - _MOST_ROWS:,} more.")
    what = {"failed": "Failed", "rolled-back": "Rolled back"}.get(
        result["status"], "Applied" if is_applied else "Preview"
    )
    line("{what}: {added:,} added, {removed:,} removed, {review:,} sent to review.".format(what=what, **result), "bold")
    if result["missingVerdicts"]:
        line(
            "{missingVerdicts:,} verdicts are missing, which would cost about ${estimatedCostUsd:,.4f}.".format(
                **result
            )
        )
    if result["spentUsd"]:
        line(f"It spent ${result['spentUsd']:,.4f}.")
    for notice in result["notices"]:
        line(notice, "yellow")
    if result["status"] == "done" and total:
        line(f"To undo it: vitto replay --rollback {name}" if is_applied else "Nothing has changed. --apply does it.")


def story(told: Any) -> None:
    fate, item = told["fate"], told["item"]
    reason = f" ({fate['reason']})" if fate["reason"] else ""
    line(f"{fate['status'].capitalize()}{reason}. {fate['detail']}", "bold")
    if item:
        line(f"Item       {item['id']}, {item['source']}")
        if item["prompt"]:
            line(f"> {item['prompt']}".replace("\n", "\n> "), "cyan")
        line(item["output"] or item["content"] or "(Its text is not kept.)")
    if told["success"] is not None or told["reportedScore"]:
        said = [
            {True: "a success", False: "a failure"}.get(told["success"]),
            told["reportedScore"] and f"a score of {told['reportedScore']:g}",
        ]
        line(f"Reported   {', '.join(filter(None, said))}")
    if told["holdout"] is not None:
        line(f"Context    {', '.join(told['contextItemIds']) or 'nothing'}{' (in the holdout)' * told['holdout']}")
    if told["checks"]:
        line("Checks     " + ", ".join(f"{check['name']} {check['result']}" for check in told["checks"]))
    if near := told["neighbour"]:
        line(
            f"Closest    {near['itemId']}, at a similarity of {near['similarity']:.2f}: {(near['prompt'] or '')[:200]}"
        )
    for verdict in told["verdicts"]:
        line("Verdict    {score:g} by {model}, for ${costUsd:.4f}. ".format(**verdict) + (verdict["reason"] or ""))
    for step in told["history"]:
        line(f"{step['time'][:19].replace('T', ' ')}  {step['detail']}")
    if item and item["usage"]["served"]:
        line("Served to {served:,} tasks: {successes:,} succeeded, and {failures:,} failed.".format(**item["usage"]))
        results = {True: "success", False: "failure", None: ""}
        rows = [
            [task["time"][:19].replace("T", " "), task["taskId"], results[task["success"]]] for task in told["servedTo"]
        ]
        table(["When", "Task", "Outcome"], rows[:_MOST_ROWS])


def verified(reply: Any) -> None:
    for difference in reply["differences"]:
        line(f"{difference['where']}, {difference['count']:,}: {difference['detail']}", "yellow")
        line(f"  {', '.join(difference['examples'])}")
    if reply["ok"]:
        line(f"The tables and the index agree with the ledger's {reply['commits']:,} commits.")
    else:
        line("Repaired." if reply["repaired"] else "`vitto verify --repair` mends that.", "bold")

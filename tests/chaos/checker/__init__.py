"""Judges a run from its evidence alone. Nothing in this package imports `vitto`."""

from collections import Counter
from dataclasses import dataclass, field

from tests.chaos.checker import delivery, endings, limits
from tests.chaos.checker.answers import Answers, compare
from tests.chaos.checker.ledger import Fold
from tests.chaos.checker.sent import Sent

KINDS = {
    "lost": "something acknowledged had no effect",
    "doubled": "something took effect twice",
    "phantom": "something aborted or never sent took effect",
    "twin": "two twins were admitted together",
    "limit": "a rate, a cap or a pool's size was passed",
    "wrong": "an item contradicts its task or its outcome",
    "undone": "work that could run was left",
    "disagreement": "a worker's answer differs from the ledger",
    "crash": "a worker exited by itself, or answered with an error",
    "stall": "a worker did not come back, or come to rest",
    "vacuous": "the run never met something that it is meant to test",
}


@dataclass
class Evidence:
    sent: Sent
    now: int  # in the UTC hour in which the rest was taken
    ledger: list[list[dict]] = field(default_factory=list)  # each partition's records
    content: dict[str, dict | None] = field(default_factory=dict)  # each key's last body
    letters: list[tuple[bytes, dict]] = field(default_factory=list)
    answers: dict[str, Answers] = field(default_factory=dict)
    crashes: list[str] = field(default_factory=list)
    stalls: list[str] = field(default_factory=list)


def check(evidence, fenced=True):
    """The findings, each a kind and a sentence, and the run's figures.

    With `fenced` off, the ledger is folded as workers without the parent check fold it. A stale commit is
    no finding in either case: only the harm that it does is.
    """
    sent, content, fold, findings = evidence.sent, evidence.content, Fold(fenced), []
    records = {record.position: record for record in sent.committed}
    for partition in evidence.ledger:
        for time, agent in fold.commits(partition):
            findings += limits.passed(agent, sent.policy(agent.id), time)
            findings += limits.twins(agent, records)
    ended = endings.endings(sent, fold, records, evidence.now)
    findings += delivery.events(sent, fold, records)
    findings += delivery.dead_letters(sent, evidence.letters)
    findings += delivery.lessons(sent, fold, content)
    findings += fold.findings
    findings += endings.tasks(sent, ended, content)
    findings += endings.items(sent, fold, content)
    for worker, its_answers in evidence.answers.items():
        findings += compare(worker, its_answers, evidence, fold, ended)
    findings = list(dict.fromkeys(findings))
    findings += [("crash", detail) for detail in evidence.crashes + sent.errors]
    findings += [("stall", detail) for detail in evidence.stalls]

    met = _met(evidence, fold, ended, fenced)
    findings += [("vacuous", f"no {name}") for name, count in met.items() if not count]
    waits = (time / 1000 - records[position].time for position, time in fold.receipts if position in records)
    slowest = round(max(waits, default=0), 1)
    return findings, met | {"seconds from Kafka to the ledger for the slowest event, takeover included": slowest}


def _met(evidence, fold, ended, fenced):
    """How often the run met each thing that it must meet to prove anything."""
    sent, counts, reasons = evidence.sent, evidence.sent.counts(), Counter(e.reason for e in ended.values())
    return {
        "distinct events": counts["received"],
        "repeats": counts["repeated"],
        "unreadable records": counts["invalid"],
        "aborted records": len(sent.aborted),
        "lessons confirmed": sum(item_id is not None for _, item_id in sent.lessons),
        "commits accepted": fold.tally["accepted"],
        "commits refused by the fence" if fenced else "commits accepted without their parent": fold.tally["stale"],
        "items admitted": fold.tally["admitted"],
        "items retired by a late outcome": fold.tally["retired"],
        "texts fetched again": fold.tally["fetched"],
        **{f"tasks ended as {why}": reasons[why] for why in ("duplicate", "pool-full", "rate", "cap", "topic-cap")},
        "fates asked of the workers": sum(len(given.fates) for given in evidence.answers.values()),
    }

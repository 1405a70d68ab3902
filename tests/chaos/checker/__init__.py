"""Judges a run from its evidence alone. Nothing in this package imports `vitto`."""

from collections import Counter
from dataclasses import dataclass, field, replace

from tests.chaos.checker import delivery, endings, limits, money, people, statements, timing
from tests.chaos.checker.answers import Answers, compare
from tests.chaos.checker.ledger import Fold
from tests.chaos.checker.sent import INPUTS, Record, Sent

KINDS = {
    "lost": "something acknowledged had no effect",
    "doubled": "something took effect twice",
    "phantom": "something aborted or never sent took effect",
    "twin": "two twins were admitted together",
    "limit": "a rate, a cap or a pool's size was passed",
    "overspent": "the budget was passed, or a call was made outside it",
    "leak": "erased text is still there",
    "slow": "a takeover or a stop took too long",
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
    relayed: list[Record] = field(default_factory=list)  # the tasks that workers published
    answers: dict[str, Answers] = field(default_factory=dict)
    bill: money.Bill | None = None  # if a model was set
    takeovers: list[tuple[str, float]] = field(default_factory=list)  # in seconds, each with its fault's kind
    stops: list[float] = field(default_factory=list)
    crashes: list[str] = field(default_factory=list)
    stalls: list[str] = field(default_factory=list)


def check(evidence, fenced=True):
    """The findings, each a kind and a sentence, and the run's figures.

    With `fenced` off, the ledger is folded as workers without the parent check fold it. A stale commit is
    no finding in either case: only the harm that it does is.
    """
    findings = list(delivery.relayed(evidence.sent, evidence.relayed))
    evidence = _with_relayed(evidence)
    sent, content, fold, has_judge = evidence.sent, evidence.content, Fold(fenced), evidence.bill is not None
    records = {record.position: record for record in sent.committed}
    for partition in evidence.ledger:
        for time, agent in fold.commits(partition):
            findings += limits.passed(agent, sent.policy(agent.id), time)
            findings += limits.twins(agent, records)
    ended = endings.endings(sent, fold, records, has_judge, evidence.now)
    families = endings.kin(fold, records)
    findings += delivery.events(sent, fold, records)
    findings += delivery.dead_letters(sent, evidence.letters)
    findings += delivery.lessons(sent, fold, content)
    findings += fold.findings
    findings += endings.tasks(sent, ended, families, content, has_judge)
    findings += endings.items(sent, fold, content, evidence.now)
    findings += statements.decisions(sent, fold, content)
    findings += statements.skills(sent, fold, content)
    findings += people.corrections(sent, ended, families, content)
    findings += people.reviews(sent, fold)
    findings += people.replays(sent, fold)
    findings += people.erasures(sent, fold, content, evidence.answers)
    findings += money.overspent(evidence.bill, fold.spending, evidence.answers) if has_judge else ()
    findings += timing.slow(evidence.takeovers, evidence.stops)
    for worker, its_answers in evidence.answers.items():
        findings += compare(worker, its_answers, evidence, fold, ended)
    findings = list(dict.fromkeys(findings))
    findings += [("crash", detail) for detail in evidence.crashes + sent.errors]
    findings += [("stall", detail) for detail in evidence.stalls]

    met = _met(evidence, fold, ended, fenced)
    findings += [("vacuous", f"no {name}") for name, count in met.items() if not count]
    spent = money.figures(evidence.bill, fold.spending) if has_judge else {}
    return findings, met | spent | timing.figures(evidence.takeovers, evidence.stops, fold.receipts, records)


def _with_relayed(evidence):
    """What workers published counts like any other input, with the payload that its caller meant."""
    sent, meant = evidence.sent, evidence.sent.posted | evidence.sent.traced
    relayed = [record._replace(value=meant[record.task]) for record in evidence.relayed if record.task in meant]
    return replace(evidence, sent=replace(sent, committed=sent.committed + relayed))


def _met(evidence, fold, ended, fenced):
    """How often the run met each thing that it must meet to prove anything."""
    sent, counts, reasons = evidence.sent, evidence.sent.counts(), Counter(e.reason for e in ended.values())
    events = sent.events().values()
    topics, budget = Counter(record.topic for record in events), Counter(fact["type"] for fact in fold.spending)
    judging = {"verdicts": fold.tally["judged"], "grants refused for lack of budget": budget["GrantRefused"]}
    return {
        "distinct events": counts["received"],
        **{f"of them {topic}": topics[topic] for topic in INPUTS},
        "of them corrections": sum("correction" in record.value for record in events),
        "of them posted over HTTP": len(sent.posted),
        "of them traces": len(sent.traced),
        "repeats": counts["repeated"],
        "unreadable records": counts["invalid"],
        "aborted records": len(sent.aborted),
        "lessons confirmed": sum(item_id is not None for _, item_id in sent.lessons),
        "agents configured": len(sent.configured),
        "contexts served": sent.contexts,
        "reviews confirmed": len(sent.confirmed_reviews),
        "erasures and deletions confirmed": len(sent.erased),
        "items erased": fold.tally["erased"],
        "replays applied": len(sent.replays),
        **(judging if evidence.bill else {}),
        "commits accepted": fold.tally["accepted"],
        "commits refused by the fence" if fenced else "commits accepted without their parent": fold.tally["stale"],
        "items admitted": fold.tally["admitted"],
        "items retired by a late outcome": fold.tally["retired"],
        "texts fetched again": fold.tally["fetched"],
        **{f"tasks ended as {why}": reasons[why] for why in ("duplicate", "pool-full", "rate", "cap", "topic-cap")},
        "fates asked of the workers": sum(len(given.fates) for given in evidence.answers.values()),
    }

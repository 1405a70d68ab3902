"""Exactly once: each acknowledged record and lesson against what the ledger and the dead letters hold."""

from collections import Counter, defaultdict

from tests.chaos.checker.ledger import SELF_LEARNED


def events(sent, fold, records):
    first, taken = sent.events(), Counter()
    for position, _ in fold.receipts:
        record = records.get(position)
        if record is None or not record.readable:
            yield "phantom", f"{position} took effect, and is no committed event"
            continue
        taken[record.identity] += 1
        if record.value != first[record.identity].value:
            yield "wrong", f"{record.identity} took effect with a later payload"
    for identity in first:
        if taken[identity] != 1:
            yield "doubled" if taken[identity] else "lost", f"{identity} took effect {taken[identity]} times"
    yield from compare_counts(
        "the ledger", {"repeated": fold.tally["repeated"], "invalid": fold.refusals.total()}, sent
    )
    for identity, times in fold.refusals.items():
        if times > 1:
            yield "doubled", f"the unreadable record {identity} was refused {times} times"


def compare_counts(who, counts, sent):
    expected = sent.counts()
    for name, count in counts.items():
        if count != expected[name]:
            yield "lost" if count < expected[name] else "doubled", f"{who} counts {count} {name} of {expected[name]}"


def dead_letters(sent, letters):
    """A letter may be written twice, but then under the same key."""
    unreadable, keys = {record.position for record in sent.committed if not record.readable}, defaultdict(set)
    for key, letter in letters:
        keys[letter["topic"], letter["partition"], letter["offset"]].add(key)
    for position in sorted(unreadable | keys.keys()):
        if position not in keys:
            yield "lost", f"the unreadable record at {position} has no dead letter"
        elif position not in unreadable:
            yield "phantom", f"{position} has a dead letter, and is no unreadable record"
        elif len(keys[position]) > 1:
            yield "doubled", f"the dead letters of {position} have different keys"


def lessons(sent, fold, content):
    """A lesson that was never confirmed may have taken effect or not, but never twice."""
    taught, asked = defaultdict(list), set()
    for agent in fold.agents.values():
        for item in agent.having("active"):
            if item["source"] != SELF_LEARNED:
                text = content.get(item["text"]) or {}
                taught[agent.id, item["scope"], text.get("prompt"), text.get("output")].append(item["id"])
    for lesson, item_id in sent.lessons:
        asked.add(key := (lesson["agentId"], lesson.get("scope"), lesson["prompt"], lesson["output"]))
        if item_id and item_id not in taught.get(key, ()):
            yield "lost", f"the lesson {key} was confirmed as {item_id}, which is not served"
    for key, ids in taught.items():
        if key not in asked:
            yield "phantom", f"nobody taught {key}"
        elif len(ids) > 1:
            yield "doubled", f"the lesson {key} has {len(ids)} items"

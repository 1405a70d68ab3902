"""Exactly once: each acknowledged record and lesson against what the ledger and the dead letters hold."""

from collections import Counter, defaultdict

from tests.chaos.checker.sent import task_of

_WHOLE = ["user", "assistant", "tool", "assistant"]


def relayed(sent, records):
    """The tasks that workers published for their callers. They may come twice, and must be whole each time."""
    acknowledged = sent.posted | sent.traced
    for record in records:
        task, messages = acknowledged.get(record.task), record.value.get("messages")
        if task is None:
            yield "phantom", f"{record.task} was published, and nobody sent it"
        elif record.task in sent.posted and any(record.value[name] != task[name] for name in ("prompt", "output")):
            yield "wrong", f"{record.task} was published with another payload"
        elif record.task in sent.traced:
            texts = [messages[0]["content"], messages[-1]["content"], record.value["status"]]
            if [m["role"] for m in messages] != _WHOLE or texts != [task["prompt"], task["output"], "completed"]:
                yield "lost", f"the trace {record.task} became a task that is not whole: {messages}"
    for task in acknowledged.keys() - {task_of(record.value) for record in records}:
        yield "lost", f"{task} was acknowledged, and never became a task"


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
            if item["source"] == "taught":
                text = content.get(item["text"]) or {}
                taught[agent.id, item["scope"], text.get("prompt"), text.get("output")].append(item["id"])
    for lesson, item_id in sent.lessons:
        texts = lesson.get("instruction") or lesson["prompt"], lesson.get("output", "")
        asked.add(key := (lesson["agentId"], lesson.get("scope"), *texts))
        if item_id and item_id not in taught.get(key, ()):
            yield "lost", f"the lesson {key} was confirmed as {item_id}, which is not served"
    for key, ids in taught.items():
        if key not in asked:
            yield "phantom", f"nobody taught {key}"
        elif len(ids) > 1:
            yield "doubled", f"the lesson {key} has {len(ids)} items"

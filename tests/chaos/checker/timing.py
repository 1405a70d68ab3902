"""How long the cluster took to go on after each fault, and a worker to stop."""

from statistics import median

TAKEOVER_SECONDS = 15
STOP_SECONDS = 10  # the grace that Docker gives


def slow(takeovers, stops):
    for kind, seconds in takeovers:
        if seconds > TAKEOVER_SECONDS:
            yield "slow", f"after '{kind}', it took {seconds:.1f} s until every partition took events"
    for seconds in stops:
        if seconds > STOP_SECONDS:
            yield "slow", f"a worker took {seconds:.1f} s to stop"


def figures(takeovers, stops, receipts, records):
    found = {}
    for kind in sorted({kind for kind, _ in takeovers}):
        times = [seconds for its, seconds in takeovers if its == kind]
        found[f"seconds at most to go on after '{kind}', and {median(times):.1f} at the median"] = max(times)
    waits = (time / 1000 - records[position].time for position, time in receipts if position in records)
    return found | {
        "seconds for the slowest stop": max(stops, default=0),
        "seconds from Kafka to the ledger for the slowest event, outages included": max(waits, default=0),
    }

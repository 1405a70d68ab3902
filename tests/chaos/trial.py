"""One run: the services, the workers, the load and the faults."""

import sys
import time
from contextlib import ExitStack
from random import Random

from tests.chaos.checker.money import Bill
from tests.chaos.cluster import WORKERS, BrokenError, Cluster
from tests.chaos.evidence import gather
from tests.chaos.faults import Faults, schedule
from tests.chaos.provider import TIMEOUT_SECONDS, Provider
from tests.chaos.services import Broker, Redis
from tests.chaos.spending import spend_the_rest
from tests.chaos.takeover import Probe
from tests.chaos.traffic import Traffic
from tests.harness import VITTO
from tests.model_server import ModelServer

DOLLARS_A_FAULT = 0.18  # so that the judge has used up its share towards the end
CALLS_A_MINUTE, CALLS_AT_ONCE = 240, 4

_PATIENCE_SECONDS = 120
_MOST_FREEZES_MORE = 5


def run(folder, options):
    """The evidence, and the figures that only the one who did the faults knows."""
    random, budget = Random(f"faults {options.seed}"), round(DOLLARS_A_FAULT * max(options.faults, 10), 2)
    command = (sys.executable, "-m", "tests.chaos.sabotage", ",".join(options.without)) if options.without else VITTO
    with ExitStack() as stack:
        broker, provider = stack.enter_context(Broker(folder / "kafka")), Provider(options.seed)
        model, redis, settings = None, None, {}
        if options.model:
            _await_one_utc_day(120 + 20 * options.faults)
            model, redis = stack.enter_context(ModelServer(provider)), stack.enter_context(Redis(folder))
            settings = _settings(model, redis, budget)
        cluster = stack.enter_context(Cluster(folder, broker.servers, command, settings, options.mount))
        for _ in range(WORKERS):
            cluster.grow()
        cluster.revive()

        with Traffic(options.seed, options.rate, broker.servers, cluster.workers) as traffic:
            probe = Probe(broker.servers, traffic.sent)
            try:
                with Faults(random, cluster, broker, probe, redis, provider, traffic.sent) as faults:
                    _inflict(faults, schedule(random, options.faults, options.model), model, options.minutes)
                cluster.revive()
                provider.mood = "answers"
                stalls = traffic.finish(_PATIENCE_SECONDS)
                if model:
                    spend_the_rest(cluster.workers, lambda: model.bill > budget)
            except BrokenError as error:
                stalls = [str(error), *traffic.finish(patience=0)]
        print(f"{time.strftime('%X')} gathering the evidence")
        evidence = gather(broker.servers, cluster.workers, traffic.sent, random)

    evidence.crashes += cluster.crashes
    evidence.stalls += stalls
    evidence.takeovers, evidence.stops = probe.seconds, cluster.stops
    if model:
        calls = [(time, call.body["model"]) for time, call in provider.calls]
        most = CALLS_A_MINUTE + (WORKERS + 1) * CALLS_AT_ONCE  # a call is counted some time before it is made
        evidence.bill = Bill(budget, model.bill, calls, most, faults.without_redis)
    return evidence, {
        **{f"faults: {kind}": times for kind, times in sorted(faults.done.items())},
        f"disks that fill up with {' or '.join({disk.error for disk in cluster.disks.values()})}": len(cluster.disks),
        **{f"exits on a full disk with status {status}": times for status, times in faults.statuses.items()},
        "records whose transaction the broker ended otherwise than asked": traffic.sent.overruled,
        "freezes that caught a commit under way": faults.caught,
        **{f"calls on which the model {mood}": times for mood, times in sorted(provider.did.items())},
    }


def _inflict(faults, kinds, model, minutes):
    """A run proves little of the fence until a freeze has caught a commit, so more follow if none has."""
    deadline = time.monotonic() + 60 * minutes
    time.sleep(3)  # the first fault needs work to interrupt
    for number, kind in enumerate([*kinds, *["freeze"] * _MOST_FREEZES_MORE], 1):
        if (number > len(kinds) or time.monotonic() > deadline) and faults.caught:
            return
        print(f"{time.strftime('%X')} fault {number}: {kind}" + (f", with ${model.bill:.2f} billed" if model else ""))
        faults.inflict(kind)


def _settings(model, redis, budget):
    return model.environment | {
        "VITTO_MODELS": "judge,spare",
        "VITTO_DAILY_BUDGET_USD": budget,
        "VITTO_MODEL_TIMEOUT": TIMEOUT_SECONDS,
        "VITTO_MODEL_CONCURRENCY": CALLS_AT_ONCE,
        "VITTO_MODEL_RPM": CALLS_A_MINUTE,
        "VITTO_REDIS_URL": redis.url,
    }


def _await_one_utc_day(seconds):
    if (left := -time.time() % 86_400) < seconds:
        print(f"Waiting {left:.0f} s for midnight UTC, which would bring a new budget.")
        time.sleep(left + 1)

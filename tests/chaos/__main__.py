"""Runs three workers under load and faults, and exits with 0 only if the checker finds nothing."""

import argparse
import secrets
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from tests.chaos.checker import KINDS, check
from tests.chaos.cluster import BrokenError, Cluster, schedule
from tests.chaos.evidence import gather
from tests.chaos.traffic import Traffic
from vitto.streams.broker import built_in_broker
from vitto.streams.ports import free_port_pair

_SHOWN = 3  # findings of each kind


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--faults", type=int, default=20, help="how many faults to inflict (20)")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="fixes the load and the faults")
    parser.add_argument("--without-parent-check", action="store_true", help="take the fence out, which must fail")
    options = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=True)

    fenced, started, passed = not options.without_parent_check, time.monotonic(), False
    folder = Path(tempfile.mkdtemp(prefix="vitto-chaos-"))
    print(f"Seed {options.seed}, {options.faults} faults, {'with' if fenced else 'WITHOUT'} the parent check.")
    try:
        evidence, figures = run(folder, options.seed, options.faults, fenced)
        findings, counted = check(evidence, fenced)
        report(figures | counted | {"seconds in all": round(time.monotonic() - started)}, findings)
        (folder / "findings.txt").write_text("".join(f"{kind}: {detail}\n" for kind, detail in findings))
        passed = not findings
    except KeyboardInterrupt:
        return 130
    finally:
        if passed:
            shutil.rmtree(folder)
        print("\nPassed: nothing was found." if passed else f"\nFAILED. The logs are in {folder}")
    return 0 if passed else 1


def run(folder, seed, faults, fenced):
    """The evidence, and the figures that only the one who did the faults knows."""
    random, broken = Random(f"faults {seed}"), []
    with built_in_broker(folder / "kafka", free_port_pair()) as kafka, Cluster(folder, kafka, fenced) as cluster:
        cluster.revive()
        with Traffic(seed, kafka, cluster.workers) as traffic:
            try:
                time.sleep(3)  # the first fault needs work to interrupt
                for number, (kind, victim) in enumerate(schedule(random, faults), 1):
                    print(f"{time.strftime('%X')} fault {number}: {kind}, worker-{victim}")
                    cluster.inflict(kind, victim, random)
                traffic.finish(patience=30)
                cluster.revive()
            except BrokenError as error:
                broken.append(str(error))
                traffic.finish(patience=0)
        evidence = gather(kafka, cluster.workers, traffic.sent, random)
    evidence.crashes += cluster.crashes
    evidence.stalls += broken
    return evidence, {
        **{f"faults: {kind}": times for kind, times in sorted(cluster.faults.items())},
        "freezes that caught a commit under way": cluster.caught,
        "workers that exited by themselves": len(cluster.crashes),
    }


def report(figures, findings):
    print()
    for name, value in figures.items():
        print(f"{value:>9,}  {name}")
    print("\nFindings")
    for kind, meaning in KINDS.items():
        details = [detail for found, detail in findings if found == kind]
        print(f"{len(details):>9,}  {kind}: {meaning}")
        for detail in details[:_SHOWN]:
            print(f"{'':13}{detail[:240]}")


if __name__ == "__main__":
    sys.exit(main())

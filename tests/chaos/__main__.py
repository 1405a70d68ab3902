"""Runs three workers under load and faults, and exits with 0 only if the checker finds nothing."""

import argparse
import math
import os
import pickle
import secrets
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.chaos.checker import KINDS, check
from tests.chaos.sabotage import SAFEGUARDS
from tests.chaos.trial import run

_SHOWN = 3  # findings of each kind


def main():
    options = _options()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=True)

    started, passed, folder = time.monotonic(), False, Path(tempfile.mkdtemp(prefix="vitto-chaos-"))
    print(
        f"Seed {options.seed}, {options.faults} faults", *(f"WITHOUT the {name}" for name in options.without), sep=", "
    )
    try:
        evidence, figures = run(folder, options)
        (folder / "evidence.pickle").write_bytes(pickle.dumps(evidence))
        findings, counted = check(evidence, fenced="parent-check" not in options.without)
        ending = {"seconds in all": round(time.monotonic() - started), "load average, 5 minutes": os.getloadavg()[1]}
        report(figures | counted | ending, findings)
        (folder / "findings.txt").write_text("".join(f"{kind}: {detail}\n" for kind, detail in findings))
        passed = all(kind == "slow" and options.untimed for kind, _ in findings)
    except KeyboardInterrupt:
        return 130
    finally:
        if passed:
            shutil.rmtree(folder)
        print("\nPassed." if passed else f"\nFAILED. The logs and the evidence are in {folder}")
    return 0 if passed else 1


def report(figures, findings):
    print()
    for name, value in figures.items():
        print(f"{value:>9,{'.2f' if isinstance(value, float) else ''}}  {name}")
    print("\nFindings")
    for kind, meaning in KINDS.items():
        details = [detail for found, detail in findings if found == kind]
        print(f"{len(details):>9,}  {kind}: {meaning}")
        for detail in details[:_SHOWN]:
            print(f"{'':13}{detail[:240]}")


def _options():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--faults", type=int, default=30, help="how many faults to inflict (30)")
    parser.add_argument("--minutes", type=float, default=math.inf, help="begin no fault after this long")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="fixes the load and the faults")
    parser.add_argument(
        "--rate", type=float, default=15, help="tasks a second, which the rest of the load follows (15)"
    )
    parser.add_argument("--no-model", dest="model", action="store_false", help="set no model, and use no Redis")
    parser.add_argument("--no-mount", dest="mount", action="store_false", help="limit file sizes instead of mounting")
    parser.add_argument(
        "--untimed", action="store_true", help="on a shared machine: report slowness, and don't fail on it"
    )
    for name in SAFEGUARDS:
        taking = {"dest": "without", "action": "append_const", "const": name, "default": []}
        parser.add_argument(f"--without-{name}", **taking, help="take that safeguard out, which must fail")
    return parser.parse_args()


if __name__ == "__main__":
    sys.exit(main())

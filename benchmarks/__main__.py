"""Runs the benchmarks of speed and cost, one after another. Each is a module with options of its own."""

import argparse
import subprocess
import sys
from pathlib import Path

ARGUMENTS = {
    "intake": ["{data}"],
    "learning_cost": ["{data}"],
    "retrieval": ["{data}", "--large", "100000"],
    "waiting": ["{data}"],
    "dashboard": ["build/dashboard"],
    "starting": ["{data}"],
    "features": ["{data}"],
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="the folder with the data sets that docs/measurements.md names")
parser.add_argument("names", nargs="*", choices=ARGUMENTS, help="by default, all")
options = parser.parse_args()
for name in options.names or ARGUMENTS:
    print(f"\n== {name}", flush=True)
    arguments = [argument.format(data=options.data) for argument in ARGUMENTS[name]]
    if code := subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
        sys.exit(code)

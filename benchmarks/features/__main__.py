import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import features
from benchmarks.features.inputs import Inputs
from benchmarks.features.stopwatch import Timing, compare
from benchmarks.features.tour import Tour
from tests.harness import Server


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.features", description=features.__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds banking77/, gsm8k/, paws/ and tau-bench/")
    parser.add_argument("--sizes", type=int, nargs=2, default=[500, 5000], help="each from 300 to 8,000")
    parser.add_argument("--seed", type=int, default=2, help="another draws other rows")
    options = parser.parse_args()
    inputs = Inputs(options.data, options.seed)
    compare(*(_timings(inputs, size) for size in options.sizes))


def _timings(inputs: Inputs, size: int) -> dict[str, Timing]:
    print(f"Timing the features at size {size:,}", file=sys.stderr)
    with TemporaryDirectory() as folder, Server(folder) as server:
        (tour := Tour(server, inputs, size)).take()
        return tour.watch.timings


main()

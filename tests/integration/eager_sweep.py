"""The command line, with a sweep that doesn't keep a test waiting."""

from vitto.agents import housekeeping
from vitto.cli.main import main

if __name__ == "__main__":
    housekeeping.SWEEP_SECONDS = 0.3
    main()

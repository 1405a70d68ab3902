"""The command line, with a sweep that doesn't keep a test waiting."""

from vitto.agents import schedule
from vitto.cli.main import main

if __name__ == "__main__":
    schedule.SWEEP_SECONDS = 0.3
    main()

"""The command line with safeguards taken out, to show that the checker misses them.

usage: sabotage.py SAFEGUARD,SAFEGUARD ARGUMENT...
"""

import pkgutil
import sys

from vitto.cli.main import main

SAFEGUARDS = {
    "parent-check": ("vitto.projections.fold:follows", lambda record, head: True),
    "budget": ("vitto.schemas.costs:DayCosts.spent", property(lambda day: sum(day.by_hour.values()) // 2)),
    "erasure": ("vitto.agents.decisions:erase", lambda *_: None),
    "trace-wait": ("vitto.agents.assembly:_Partition.due", lambda partition, now: dict(partition.open)),
}

if __name__ == "__main__":
    for safeguard in sys.argv.pop(1).split(","):
        path, stand_in = SAFEGUARDS[safeguard]
        holder, _, name = path.replace(":", ".").rpartition(".")
        pkgutil.resolve_name(path)  # were it renamed, the next line would take nothing out
        setattr(pkgutil.resolve_name(holder), name, stand_in)
    main()

"""How long the dashboard's queries and pages take with 200 agents and over 100,000 items, and with a tenth of that.

The first run fills the folder, by publishing two weeks of made-up events while the worker's clock is set back. That
takes about ten minutes. Later runs on the same folder skip it.
"""

import argparse
import random
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from tests.browser.chromium import chromium, loaded
from tests.harness import LIFTED, Server, produce

DAYS, DAY, ROUNDS = 14, 86_400, 31
TEAMS = [
    f"{team}-{region}"
    for team in ("billing", "checkout", "growth", "identity", "logistics", "payments", "search", "store")
    for region in ("eu", "us", "apac", "latam", "uk")
]
THINGS = "orders invoices refunds coupons shipments returns reviews accounts sessions tickets products payouts carts"
THINGS += " plans disputes"
WHEN = ("today", "this week", "this month", "last month", "this quarter")
WHEN += ("last year", "since the launch", "over the holidays", "before the migration", "at the weekend")
TRADES = {
    "sql": {
        "Count the {0} created {1}.": "SELECT count(*)\nFROM {0}\nWHERE created_at >= :start AND created_at < :end;",
        "Which customers had most {0} {1}?": "SELECT customer, count(*) AS n\nFROM {0}\nGROUP BY 1\nORDER BY n DESC;",
        "Find duplicate {0} from {1}.": "SELECT reference\nFROM {0}\nGROUP BY reference\nHAVING count(*) > 1;",
        "Show the daily value of {0} {1}.": "SELECT created_at::date AS day, sum(total)\nFROM {0}\nGROUP BY day;",
        "Archive the {0} closed {1}.": "INSERT INTO {0}_archive\nSELECT * FROM {0} WHERE status = 'closed';",
    },
    "support": {
        "I can't see my {0} from {1}.": "Your {0} are under Account, History. Set the dates, and they will show.",
        "Can you export my {0} from {1}?": "Yes. Open Settings, Export, and choose {0}. The file comes by e-mail.",
        "Why were my {0} cancelled {1}?": "The payment was declined, so we put your {0} on hold. Update your card.",
        "Please delete my {0} from {1}.": "I have deleted those {0}. The backups drop them within 30 days.",
        "Who changed our {0} {1}?": "The audit log names each person. An admin can filter it by {0}.",
    },
    "api": {
        "Add an endpoint for the {0} of {1}.": '```python\n@app.get("/{0}")\ndef list_{0}(since: date):\n'
        "    return store.{0}(since)\n```",
        "Cache the {0} report for {1}.": "```python\n@cached(seconds=300)\ndef {0}_report(period):\n    ...\n```",
        "Paginate the {0} changed {1}.": "Order by `(updated_at, id)`, and return the last pair as the cursor.",
        "Retry the {0} webhooks that failed {1}.": "Queue each again with its idempotency key, and back off.",
        "Rate-limit the {0} imports from {1}.": "Use a token bucket for each tenant, and answer 429 when it is empty.",
    },
    "ui": {
        "Chart the {0} for {1}.": '```tsx\n<BarChart data={{{0}}} x="day" y="count" />\n```',
        "Add a filter for {0} made {1}.": "Keep the dates in the URL, so that the list of {0} survives a reload.",
        "The table of {0} is slow for {1}.": "Render only the visible rows, and memoize each row by its id.",
        "Write an empty state for no {0} {1}.": "Say that there are no {0} in this period, and offer a wider one.",
        "Make the {0} summary for {1} accessible.": "Give the table a caption, and each figure a text label.",
    },
    "ops": {
        "Alert when {0} fall below those of {1}.": "```yaml\nalert: Few_{0}\nexpr: rate({0}_total[1h]) < 0.5\n```",
        "Restore the {0} lost {1}.": "Restore the snapshot beside production, and copy only the missing {0}.",
        "Why did the {0} job time out {1}?": "It waited for a lock on {0}. Run it in batches of 1,000.",
        "Scale the {0} workers as we did {1}.": "```sh\nkubectl scale deployment {0} --replicas 12\n```",
        "Rotate the {0} keys issued {1}.": "Issue the new keys first, accept both for a day, and revoke the old.",
    },
}
AGENTS = {f"{team}-{trade}": trade for team in TEAMS for trade in TRADES}
MEASURED, LIMITED = list(AGENTS)[:2], list(AGENTS)[2:8]  # these ask for context; those keep the default policy
BUSY = MEASURED[0]

QUERIES = [
    *("stats", "hindrances", "funnel", "activity?count=90", "happenings?limit=30", "agents?limit=1000"),
    *(f"agents/{BUSY}", f"training/composition?agentId={BUSY}", f"training/helpfulness?agentId={BUSY}&limit=5"),
    *("training/review?limit=50", "training/quarantine?limit=50", "training/conflicts?limit=50"),
    *("training/examples?status=active&limit=50", f"training/examples?agentId={BUSY}&limit=50"),
    *("training/examples?status=candidate&limit=50", "training/examples?limit=50", "memories?status=active&limit=50"),
    *("training/search?q=lost+refunds&limit=50", f"training/search?q=lost+refunds&agentId={BUSY}&limit=50"),
]
PAGES = [
    *("/", "/agents", f"/agents/{BUSY}", "/review", "/corpus", "/corpus?q=lost+refunds", "/patterns", "/memories"),
    *(f"/playground?agentId={BUSY}&prompt=How+many+orders", "/replay", "/dead-letters"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the data is kept between runs")
    parser.add_argument("--pages", action="store_true", help="also time the pages at the large size, in Chromium")
    options = parser.parse_args()
    with _filled(options.folder, len(AGENTS) // 10) as small, _filled(options.folder, len(AGENTS)) as large:
        _measure_queries(small, large)
        if options.pages:
            _measure_pages(large)


@contextmanager
def _filled(parent: Path, agents: int) -> Iterator[Server]:
    folder, root = parent.resolve() / f"{agents}-agents", Path(__file__).parents[1]
    if not (is_filled := (folder / "filled").exists()):
        shutil.rmtree(folder, ignore_errors=True)  # a fill that broke off
    with Server(folder, command=(sys.executable, "-m", "benchmarks.dashboard"), PYTHONPATH=root) as server:
        if not is_filled:
            _fill(server, list(AGENTS)[:agents])
            (folder / "filled").touch()
        stats = server.settle(seconds=900, pause=1)
        # A search waits for the index, which has all to catch up on after a rebuild.
        server.http.get("/ai-api/platform/training/search?q=orders", timeout=None).raise_for_status()
        print(f"{stats['agents']} agents, {stats['corpus']}", flush=True)
        yield server


def _measure_queries(small: Server, large: Server) -> None:
    """The two sizes take turns, so that a busy spell falls on both."""
    print(f"{'median ms':70}{'small':>7}{'large':>7}{'ratio':>7}{'of the replies':>16}")
    for query in QUERIES:
        rounds = [(*_ask(small, query), *_ask(large, query)) for _ in range(ROUNDS)]
        short, few, long, many = map(median, zip(*rounds, strict=True))
        print(f"{query:70}{short:7.1f}{long:7.1f}{long / short:6.1f}x{many / few:15.1f}x", flush=True)


def _ask(server: Server, query: str) -> tuple[float, int]:
    """The wait in milliseconds, and the reply's size."""
    began = time.perf_counter()
    reply = server.http.get(f"/ai-api/platform/{query}").raise_for_status()
    return 1000 * (time.perf_counter() - began), len(reply.content)


def _fill(server: Server, agents: list[str]) -> None:
    rng, plans = random.Random(1), {}
    for agent in agents:
        trade = AGENTS[agent]
        policy = {} if agent in LIMITED else LIFTED | {"duplicateThreshold": 1}
        server.configure(agent, specializations=[trade], policy=policy)
        plans[agent] = rng.sample(all_tasks := list(product(TRADES[trade], THINGS.split(), WHEN)), len(all_tasks))
    weights = [rng.uniform(0.8, 1.2) * (1 + day / DAYS) * (0.5 if day % 7 in (4, 5) else 1) for day in range(DAYS)]
    for day in range(DAYS):
        (server.folder / "next").write_text(str(DAYS - 1 - day))
        (server.folder / "next").rename(server.folder / "days-back")
        time.sleep(1)
        began, now = time.monotonic(), time.time() - (DAYS - 1 - day) * DAY
        first, last = (round(len(all_tasks) * sum(weights[:end]) / sum(weights)) for end in (day, day + 1))
        tasks = [_task(rng, a, n, plans[a][n], day) | {"time": now} for a in agents for n in range(first, last)]
        produce(server.kafka, "task.completed", tasks)
        _other_events(server, agents, rng, day)
        server.settle(seconds=1800, pause=1)
        for agent in MEASURED:
            served = [_served(server, rng, agent, f"{day}-{n}", rng.choice(plans[agent]), day) for n in range(150)]
            produce(server.kafka, "task.completed", [task | {"time": now} for task in served])
        server.settle(seconds=1800, pause=1)
        print(f"Day {day + 1} of {DAYS}: {len(tasks):,} tasks in {time.monotonic() - began:.0f} s", flush=True)


def _task(rng: random.Random, agent: str, task_id: object, about: tuple[str, ...], day: int) -> dict[str, Any]:
    template, *words = about
    output, luck = TRADES[AGENTS[agent]][template].format(*words), rng.random()
    task = {"agentId": agent, "taskId": task_id, "prompt": template.format(*words), "output": output, "topic": words[0]}
    if luck < 0.01:
        return task | {"status": "timeout"}
    if luck < 0.04:
        return task | {"outcome": {"score": rng.choice([2, 3, 4, 6])}}
    if luck < 0.05:
        return task
    success = rng.random() < 0.76 + day / 150
    return task | {"outcome": {"success": success, "score": rng.choice([7.5, 8, 9, 9.5]) if success else None}}


def _served(server: Server, rng: random.Random, agent: str, task_id: str, about: tuple[str, ...], day: int) -> Any:
    """A task that asks for context first, and succeeds more often if it gets an example."""
    task = _task(rng, agent, task_id, about, day)
    examples = server.context(agent, task["prompt"], taskId=task_id)["examples"]
    return task | {"outcome": {"success": rng.random() < 0.66 + (0.1 + day / 120) * bool(examples)}}


def _other_events(server: Server, agents: list[str], rng: random.Random, day: int) -> None:
    thing = THINGS.split()[day]
    choice = {"question": f"How long do we keep {thing}?", "reasoning": "Finance needs them for the audit."}
    decisions = [
        choice | {"agentId": agent, "decisionId": day, "chosen": f"{rng.randint(2, 10)} years."} for agent in agents
    ]
    produce(server.kafka, "decision.created", rng.sample(decisions, len(agents) // 2))
    skill = {"skillId": day, "name": f"Checking {thing}", "content": f"Compare the {thing} with the ledger first."}
    produce(server.kafka, "skill.extracted", [skill | {"tags": list(TRADES)}])
    produce(server.kafka, "task.completed", [{"taskId": f"orphan-{day}", "prompt": f"Count the {thing}."}])
    for agent in [*MEASURED, *LIMITED]:
        server.teach(agentId=agent, instruction=f"Leave test accounts out of any figure on {thing}.")


def _measure_pages(server: Server) -> None:
    """Each is opened in a new browser context, so with an empty cache, until nothing on it is loading."""
    waits: dict[str, list[float]] = {path: [] for path in PAGES}
    with chromium() as browser:
        for path in PAGES * 5:  # in rounds, so that a busy spell doesn't fall on one page
            with browser.new_context() as context:
                (page := context.new_page()).goto(f"{server.url}/healthz")  # or it would time Chromium's start
                _await_calm()
                page.goto(server.url + path, wait_until="commit")
                waits[path].append(loaded(page))
    print(f"\n{'ms':70}{'least':>7}{'median':>7}{'most':>7}")
    for path, its in waits.items():
        print(f"{path:70}{min(its):7.0f}{median(its):7.0f}{max(its):7.0f}")


def _await_calm() -> None:
    while psutil.cpu_percent(0.5) > 30:
        pass


def _serve() -> None:
    """`vitto serve`, as many days in the past as the file `days-back` says."""
    from vitto.cli.main import main as vitto
    from vitto.streams.kafka import KafkaLog

    @lru_cache(1)
    def days_back(_second: int) -> int:
        return int(file.read_text()) if (file := Path("days-back")).exists() else DAYS - 1

    now = KafkaLog.now
    KafkaLog.now = lambda log: now(log) - 1000 * DAY * days_back(int(time.monotonic()))
    vitto()


if __name__ == "__main__":
    _serve() if sys.argv[1:2] == ["serve"] else main()

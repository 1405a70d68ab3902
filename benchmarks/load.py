"""Tasks made from GSM8K's model solutions (OpenAI, MIT licence)."""

import json
import random
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from tests.harness import producer

GSM8K = Path("gsm8k/example_model_solutions.jsonl")
SYSTEMS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")


def questions(data: Path) -> list[dict[str, Any]]:
    path = data / GSM8K
    if not path.exists():
        raise SystemExit(f"{path} is missing. It is in grade_school_math/data of github.com/openai/grade-school-math.")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def stream(rows: list[dict[str, Any]], agents: int, seed: int = 1) -> Iterator[bytes]:
    """Endless tasks of about 1 KB, no two alike. Two in three succeed; one in fifty holds an e-mail address."""
    rng = random.Random(seed)
    while True:
        row, task_id = rng.choice(rows), str(uuid.UUID(int=rng.getrandbits(128)))
        output = f"{row['ground_truth']}\n{row[rng.choice(SYSTEMS)]['solution']}\nRun {task_id[:8]}."
        event = {
            "taskId": task_id,
            "agentId": f"agent-{rng.randrange(agents)}",
            "prompt": row["question"],
            "output": output + (" Questions go to kim@example.com." if rng.random() < 1 / 50 else ""),
            "outcome": {"success": rng.random() < 2 / 3},
        }
        yield json.dumps(event).encode()


def backlog(servers: str, tasks: Iterable[bytes]) -> tuple[int, Callable[[], None]]:
    """Publishes them in one transaction. Returns their number, and the function that makes them all appear at once."""
    client = producer(servers, **{"transactional.id": "benchmark", "transaction.timeout.ms": 900_000})
    client.init_transactions(60)
    client.begin_transaction()
    for events, task in enumerate(tasks, 1):
        client.produce("task.completed", task)
        if events % 20_000 == 0:
            client.flush(60)
    client.flush(60)
    return events, lambda: client.commit_transaction(60)


def runs(rows: list[dict[str, Any]], agent_id: str) -> list[dict[str, Any]]:
    """Each system's run on each question as a task. The check of its final answer is its outcome."""
    return [
        {
            "taskId": f"{number}-{system}",
            "agentId": agent_id,
            "prompt": row["question"],
            "output": row[system]["solution"],
            "outcome": {"success": row[system]["is_correct"]},
        }
        for number, row in enumerate(rows)
        for system in SYSTEMS
    ]

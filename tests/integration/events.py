"""Events for the integration tests."""

PROMPTS = [
    "Which five products brought in the most revenue last month?",
    "How do I reset my password?",
    "Write a haiku about the autumn wind.",
    "What is the boiling point of water on a mountain?",
    "Explain how a B-tree splits a full node.",
    "Translate 'good morning' into French.",
    "Who painted the ceiling of the Sistine Chapel?",
    "Give me a recipe for lentil soup.",
]


def task(agent, number=0, **fields):
    """A verified success with the id `t<number>`. Tasks with different numbers are no duplicates."""
    return {
        "agentId": agent,
        "taskId": f"t{number}",
        "prompt": PROMPTS[number],
        "output": f"This is answer {number}.",
        "outcome": {"success": True},
        **fields,
    }


def failed_task(agent, number=0, **fields):
    return task(agent, number, outcome={"success": False}, **fields)


def outcome(agent, number=0, **fields):
    return {"agentId": agent, "taskId": f"t{number}", "success": True, **fields}


def decision(agent, **fields):
    return {"agentId": agent, "decisionId": "d", "question": "Which database?", "chosen": "Postgres", **fields}


def skill(agent, **fields):
    return {"agentId": agent, "skillId": "s", "name": "Paging", "content": "Page by key, not by offset.", **fields}

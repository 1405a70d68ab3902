"""An agent on the plain OpenAI SDK.

pip install openai
python openai_agent.py "Count the open tickets."    # does one task
python openai_agent.py                              # answers `vitto evaluate sql …`
"""

import os
import sys

from openai import OpenAI

from vitto.client import Task, Vitto

INSTRUCTIONS = {"role": "system", "content": "Answer with one SQL query."}

openai, vitto = OpenAI(), Vitto("sql")


def answer(task: Task) -> str | None:
    model = os.environ.get("MODEL", "gpt-4o-mini")
    return (
        openai.chat.completions.create(model=model, messages=[INSTRUCTIONS, *task.messages]).choices[0].message.content
    )


if len(sys.argv) > 1:
    task = vitto.start(sys.argv[1])
    output = answer(task)
    task.report(output)
    print(f"{output}\n\nTask {task.id} had {len(task.context.examples)} examples.")
else:
    vitto.serve_evaluations(answer)

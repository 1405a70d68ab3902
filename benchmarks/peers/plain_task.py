"""The least that a program which only counts tasks would validate."""

import pydantic


class Task(pydantic.BaseModel):
    taskId: str
    agentId: str
    prompt: str
    output: str

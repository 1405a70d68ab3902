"""Proposes the tasks that are worth a place in an agent's examples."""

import re

from vitto.plugins import AgentInfo, Learn, Plugin, Proposal, Skip, Task

# What stands in a text when a tool hid the real one, or when the model stopped after its opening
# words. Judges are known to score these as right, so they must never reach one.
_NOTHING_SAID = re.compile(
    r"""(?:\[(?:secret|email|card|phone|image|audio|file)\]
      | [\W_]
      | (?:redacted|masked)(?:[-_ ]by[-_ ][a-z]+)?
      | (?:sure|okay|ok)[,.!]\s(?=let)
      | let(?:['’]s|\ us|\ me)\ (?:solve|think|work)(?:\ (?:about|through|this|it|the|problem|out))*
        (?:\ step[- ]by[- ]step)?
      | (?:thought\ process|solution|(?:final\ )?answer|output|response)\s*:
      | thought\ process
    )*+""",
    re.IGNORECASE | re.VERBOSE,
)


class SelfLearning(Plugin):
    id = "self-learning"
    isolated = False

    async def on_task_completed(self, task: Task, agent: AgentInfo) -> Proposal:
        if task.status != "completed":
            return Skip("not-completed")
        if task.duration_ms == 0:
            return Skip("zero-duration")
        if task.type == "training-eval":
            return Skip("training-eval")
        if task.outcome is not None and task.outcome.success is False:
            return Skip("failed")
        if _NOTHING_SAID.fullmatch(task.prompt) or _NOTHING_SAID.fullmatch(task.output):
            return Skip("empty")
        if not agent.self_learning:
            return Skip("disabled")
        return Learn()

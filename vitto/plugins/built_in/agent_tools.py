"""The two things that an agent does for every task, as tools."""

from vitto.plugins import Context, ContextRequest, InvalidError, Plugin, Published, TaskCompleted, tool


class AgentTools(Plugin):
    id = "agent-tools"
    isolated = False

    @tool(role="agent")
    async def get_context(self, request: ContextRequest) -> Context:
        """Get what an agent has learned that bears on a task: examples, knowledge, patterns and past decisions."""
        return await self.vitto.read.context(request)

    @tool(role="agent")
    async def report_task(self, task: TaskCompleted) -> Published:
        """Report a finished task, so that its agent can learn from it.

        Give `outcome.success` only if something other than the agent checked the result.
        """
        published = await self.vitto.write.publish("task.completed", task.model_dump(mode="json"))
        if published.rejected:
            raise InvalidError(published.rejected[0].error)
        return published

"""The plugin API. A plugin needs nothing from Vitto but the names here."""

from vitto.plugins.api import AgentInfo, Learn, Plugin, Proposal, Skip
from vitto.schemas.inbox import Decision, Skill, Task
from vitto.schemas.items import Outcome

__all__ = ["AgentInfo", "Decision", "Learn", "Outcome", "Plugin", "Proposal", "Skill", "Skip", "Task"]
